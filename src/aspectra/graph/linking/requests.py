"""Post a form to a web service, within bounds on the time, the size and the number of tries."""

import json
import time
import urllib.parse
import urllib.request
from collections.abc import Mapping
from typing import Any

import urllib3
from urllib3.exceptions import HTTPError

from aspectra.errors import ServiceError

TIMEOUT_SECONDS = 20.0
RETRIES = urllib3.Retry(
    total=2,
    allowed_methods=["POST"],
    status_forcelist=(408, 429, 500, 502, 503, 504),
    raise_on_status=False,
    backoff_factor=2,
    retry_after_max=30,
)
_LARGEST_REPLY = 20_000_000
_HEADERS = {"Accept": "application/json", "Content-Type": "application/x-www-form-urlencoded"}


def post_form(address: str, form: Mapping[str, str]) -> Any:
    """The reply's JSON. The error quotes nothing from a reply, which may echo a key."""
    try:
        with (
            _pool(address) as pool,
            pool.request(
                "POST",
                address,
                body=urllib.parse.urlencode(form, errors="replace").encode(),
                headers=_HEADERS,
                timeout=TIMEOUT_SECONDS,
                retries=RETRIES,
                # The user agreed to send their text to one address, and to no other.
                redirect=False,
                preload_content=False,
            ) as reply,
        ):
            if reply.status >= 300:
                raise ServiceError(f"it answered HTTP {reply.status}")
            content = _read(reply)
    except (HTTPError, OSError) as error:
        cause = type(getattr(error, "reason", None) or error).__name__
        raise ServiceError(f"there was no whole answer ({cause})") from None
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        raise ServiceError("its answer is not JSON") from None


def _pool(address: str) -> urllib3.PoolManager:
    """Through the proxy that the environment names, which urllib3 does not look for."""
    target = urllib3.util.parse_url(address)
    proxy = urllib.request.getproxies().get(target.scheme or "")
    if not proxy or urllib.request.proxy_bypass(target.netloc or ""):
        return urllib3.PoolManager()
    url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    login = url.auth and urllib.parse.unquote(url.auth)
    headers = urllib3.make_headers(proxy_basic_auth=login)
    return urllib3.ProxyManager(url.url, proxy_headers=headers)


def _read(reply: urllib3.BaseHTTPResponse) -> bytes:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    content = bytearray()
    # The socket's own time-out starts again with every byte.
    while part := reply.read1(65_536):
        content += part
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(content) > _LARGEST_REPLY:
            raise ServiceError(f"its answer is over {_LARGEST_REPLY:,} bytes")
    return bytes(content)
