"""Opening a port, and serving on it until a signal."""

import gc
import ipaddress
import logging
import signal
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from gluonqa.errors import InputError
from gluonqa.server.answering import Answerer
from gluonqa.server.app import make_app
from gluonqa.server.connections import LimitedConnection

_GRACE_SECONDS = 30  # for the requests in progress, after a signal


def serve(answerer: Answerer, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in progress and return.

    Args:
        answerer: Answers the requests.
        host: The address to listen on. On loopback, only local names are allowed in Host.
        port: The port, or 0 for any free one.
        announce: Is called with the URL, once the port is open.
    """
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(address).is_loopback
        hosts = {"localhost", "127.0.0.1", "::1", address, host.lower()} if is_local else None
        server = make_server(make_app(answerer, hosts))
        # Uvicorn passes a signal on once it has stopped, which by default would kill the process.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        logging.getLogger("gluonqa").setLevel(logging.WARNING)  # at INFO, a search logs its query
        announce(f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}")
        gc.freeze()  # or each full collection walks all of MXNet's modules, while requests wait
        server.run([listener])


def make_server(app: ASGIApp) -> uvicorn.Server:
    """Configure Uvicorn, with our limits on connections."""
    config = uvicorn.Config(
        app,
        http=LimitedConnection,
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # the second is for a name that can't be encoded
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"Can't listen on {host}, port {port}: {reason}. Change --host or --port."
        ) from None
