"""A service behind nginx.conf.sample, with only the sample's paths and port replaced."""

import contextlib
import subprocess

from support.harness import ROOT, Server, wait_until
from support.host import free_port, is_listening, make_certificate, public_directory


@contextlib.contextmanager
def behind_sample(**settings):
    """Gives the Server, the site's URL, and the options with which a request trusts its certificate."""
    with public_directory() as directory:
        port, certificate = free_port(), make_certificate(directory, "tls", "127.0.0.1")
        text = (ROOT / "nginx.conf.sample").read_text().replace("listen 443 ", f"listen 127.0.0.1:{port} ")
        for path in ("/run/proctor/", "/run/", "/var/log/nginx/", "/etc/proctor/tls/"):
            text = text.replace(path, f"{directory}/")
        (directory / "nginx.conf").write_text(text.replace("/cert.pem", "/tls.crt").replace("/key.pem", "/tls.key"))
        nginx = subprocess.Popen(["/usr/sbin/nginx", "-c", directory / "nginx.conf", "-g", "daemon off;"])
        try:
            with Server(listen="", socket=directory / "fcgi.sock", **settings) as server:
                wait_until(lambda: is_listening(port), "nginx")
                yield server, f"https://127.0.0.1:{port}", {"verify": str(certificate)}
        finally:
            nginx.terminate()
            nginx.wait()
