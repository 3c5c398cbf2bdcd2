"""What the tests of several pages share."""

MARKUP = '<img src=x onerror="window.ran=1"><b id=injected>&amp;</b></pre><script>window.ran=1</script>'
ENDLESS = "import time\nprint('early', flush=True)\ntime.sleep(200)"


def money(micros):
    return f"{micros / 1e6:.6f}"


def run(page, code, status):
    page.write("Code", code)
    page.click("Run")
    page.see(status, ".output [role=status]")
    return page.text(".terminal")
