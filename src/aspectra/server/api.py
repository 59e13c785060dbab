"""`aspectra.serve`. No FastAPI is loaded here, so a missing extra gets a clear error."""

import ipaddress
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from aspectra.analysis.pipeline import Pipeline
from aspectra.errors import InputError, require_extra
from aspectra.model.folder import load_model
from aspectra.model.schemes import Categories, resolve_scheme
from aspectra.monitor import Monitor
from aspectra.server.limits import Limits
from aspectra.system.cores import worker_count
from aspectra.system.paths import StrPath

_CONNECTIONS = 512
_FAREWELL_SECONDS = 20


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    model: StrPath | None = None,
    categories: Categories = "auto",
    api_key: str | None = None,
    threads: int | None = None,
    device: str = "cpu",
    monitor: Monitor | None = None,
) -> None:
    """Serve a model over HTTP until Ctrl-C or SIGTERM. Port 0 takes any free one.

    `categories` are for the requests that name none. `api_key` defaults to ASPECTRA_API_KEY.
    """
    require_extra("serve", "The service", "fastapi", "uvicorn")
    import uvicorn

    from aspectra.server.access import LOOPBACK_NAMES
    from aspectra.server.app import make_app

    monitor = monitor or Monitor()
    api_key = os.environ.get("ASPECTRA_API_KEY") if api_key is None else api_key
    if api_key is not None and not (api_key and all("!" <= c <= "~" for c in api_key)):
        raise InputError("An API key is one or more ASCII characters, with no spaces.")
    loaded = load_model(model, device=device)
    pipeline = Pipeline(loaded, resolve_scheme(loaded, categories, monitor), worker_count(threads))
    with _listen(host, port) as listener, _stopping_quietly():
        address, port = listener.getsockname()[:2]
        private = ipaddress.ip_address(address).is_loopback
        if not private and api_key is None:
            monitor.warn("Anyone who can reach this port can use it. Set ASPECTRA_API_KEY.")
        app = make_app(
            pipeline,
            limits=Limits(),
            file_categories=categories,
            api_key=api_key,
            hosts=(*LOOPBACK_NAMES, host.lower()) if private and api_key is None else (),
        )
        # Uvicorn's access log has whole addresses, and `Guard` logs without them.
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            limit_concurrency=_CONNECTIONS,
            timeout_graceful_shutdown=_FAREWELL_SECONDS,
        )
        shown = f"[{address}]" if ":" in address else address
        monitor.note(f"Serving {loaded.name} at http://{shown}:{port}/ until Ctrl-C.")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_CONNECTIONS)
    except (OSError, OverflowError, UnicodeError, TypeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port."
        ) from None
    # Connections inherit this. Without it, a small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _stopping_quietly() -> Iterator[None]:
    """Uvicorn raises a signal again once it has shut down, which would end the caller too."""
    in_main = threading.current_thread() is threading.main_thread()
    stops = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {each: signal.signal(each, lambda *_: None) for each in stops}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
