"""Runs an application under uvicorn."""

import ctypes
import gc
import logging
import platform
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI

from pipelines.messages.errors import InputError

log = logging.getLogger(__name__)

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_SHUTDOWN_TIMEOUT_SECONDS = 30
_KEEP_ALIVE_SECONDS = 75
"""Above the 60 s after which common load balancers stop reusing an idle connection."""


def run_server(create_application: Callable[[], FastAPI], host: str, port: int) -> None:
    """Serve until SIGTERM or SIGINT, and then finish the open requests.

    Args:
        create_application: Loads the models. Connections are refused until it has returned.
        host: The address to bind.
        port: The port to bind; 0 selects a free one.

    Raises:
        InputError: If the address cannot be bound. This is checked before the models are loaded.
    """
    # uvicorn raises the signal again after its graceful shutdown.
    signal.signal(signal.SIGTERM, lambda *arguments: sys.exit(0))
    # By default, glibc raises both thresholds, and then keeps the memory of the largest requests.
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, 1 << 19)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 1 << 22)
    with _bind_socket(host, port) as listener:
        config = uvicorn.Config(
            create_application(),
            access_log=False,  # A URL may contain the user's text.
            log_level="warning",
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
        )
        gc.collect()
        gc.freeze()  # Later collections skip numba's many objects.
        _call_glibc("malloc_trim", 0)
        listener.listen(config.backlog)
        address, port = listener.getsockname()[:2]
        log.info("Listening on http://%s:%d", f"[{address}]" if ":" in address else address, port)
        uvicorn.Server(config).run([listener])


def _call_glibc(name: str, *arguments: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        getattr(ctypes.CDLL(None), name)(*arguments)


def _bind_socket(host: str, port: int) -> socket.socket:
    try:
        # IPv4 first, so that `localhost` serves 127.0.0.1.
        family, _, protocol, _, address = min(socket.getaddrinfo(host, port, 0, socket.SOCK_STREAM))
        # asyncio sets TCP_NODELAY only if the protocol is explicit.
        listener = socket.socket(family, socket.SOCK_STREAM, protocol)
        # On Windows, this option would share a port that is in use.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot bind --host {host!r} --port {port}: {reason}") from error
    return listener
