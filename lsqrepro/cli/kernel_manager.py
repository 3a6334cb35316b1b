"""The kernel manager that worker processes give to papermill."""

import os
import sys
from pathlib import Path
from typing import Any

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager

_MAX_SOCKET_PATH_BYTES = 90  # macOS allows 104, and the kernel appends a channel number


class IsolatedKernelManager(AsyncKernelManager):
    """Start a kernel on this interpreter, whatever kernelspecs the user has installed."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        # Unix sockets in a private directory cannot collide as TCP ports can.
        socket_path = Path(f"s{os.getpid()}").absolute()
        if sys.platform != "win32" and len(os.fsencode(socket_path)) < _MAX_SOCKET_PATH_BYTES:
            self.transport = "ipc"
            self.ip = str(socket_path)
        else:
            self.transport_encryption = "auto"  # a kernel warns about unencrypted TCP
