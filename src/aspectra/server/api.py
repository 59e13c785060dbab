"""`aspectra.serve`. No FastAPI is loaded here, so a missing extra gets a clear error."""

import ipaddress
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from aspectra.analysis.pipeline import Pipeline
from aspectra.errors import InputError, require_extra
from aspectra.model.folder import load_model
from aspectra.model.schemes import Categories, is_auto, resolve_scheme
from aspectra.monitor import Monitor
from aspectra.server.limits import Limits
from aspectra.system.cores import worker_count
from aspectra.system.paths import StrPath

if TYPE_CHECKING:
    from uvicorn import Server

_BACKLOG = 2048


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
    """Serve a model over HTTP, with its page, until Ctrl-C, SIGTERM or SIGHUP.

    Args:
        host: The address to listen on.
        port: The port; 0 takes any free one.
        model: "fast", a model folder or a Hugging Face id. By default, the bundled model.
        categories: For the requests that name none.
        api_key: What each request to /v1/ must carry. The default is ASPECTRA_API_KEY.
        threads: How many workers all requests share. The default is one for each core.
        device: "cpu" or "cuda".
        monitor: Is told the address, and of any risk.
    """
    require_extra("serve", "The service", "fastapi", "uvicorn")
    from aspectra.server.access import LOOPBACK_NAMES
    from aspectra.server.app import make_app
    from aspectra.server.connections import make_server

    monitor = monitor or Monitor()
    api_key = os.environ.get("ASPECTRA_API_KEY") if api_key is None else api_key
    if api_key is not None and not (api_key and all("!" <= c <= "~" for c in api_key)):
        raise InputError("An API key is one or more ASCII characters, with no spaces.")
    loaded = load_model(model, device=device)
    pipeline = Pipeline(loaded, resolve_scheme(loaded, categories, monitor), worker_count(threads))
    limits = Limits()
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        private = ipaddress.ip_address(address).is_loopback
        if not private and api_key is None:
            monitor.warn("Anyone who can reach this port can use it. Set ASPECTRA_API_KEY.")
        app = make_app(
            pipeline,
            limits=limits,
            guess=is_auto(categories),
            api_key=api_key,
            hosts=(*LOOPBACK_NAMES, host.lower()) if private and api_key is None else (),
        )
        server = make_server(app, limits)
        shown = f"[{address}]" if ":" in address else address
        with _stopping(server):
            try:
                monitor.note(f"Serving {loaded.name} at http://{shown}:{port}/ until Ctrl-C.")
                server.run([listener])
            finally:
                app.state.close()  # a second Ctrl-C makes Uvicorn skip the app's own ending


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, OverflowError, UnicodeError, TypeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port."
        ) from None
    # Connections inherit this. Without it, a small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _stopping(server: "Server") -> Iterator[None]:
    """Stop in good order on a signal, also on the SIGHUP of a closed terminal, unless under nohup.

    Uvicorn raises a signal again once it has shut down, which would otherwise end the caller too.
    """

    def stop(*_: object) -> None:
        server.should_exit = True

    stops = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        stops.append(signal.SIGHUP)
    in_main = threading.current_thread() is threading.main_thread()
    before = {each: signal.signal(each, stop) for each in stops if in_main}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
