"""The baseline for run_jupyter: one cell in a new kernel, with no sandbox."""

from jupyter_client.manager import start_new_kernel

manager, client = start_new_kernel()
client.execute_interactive("print(42)")
manager.shutdown_kernel(now=True)
