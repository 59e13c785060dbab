"""Post a form to a web service, within bounds on the time, the size and the number of tries."""

import http.client
import json
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping
from typing import Any

from aspectra.errors import ServiceError

TIMEOUT_SECONDS = 20.0
PAUSES_SECONDS = (1.0, 4.0)
_LONGEST_PAUSE_SECONDS = 30
_LARGEST_REPLY = 20_000_000
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The user agreed to send their text to one address, and to no other."""

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


def post_form(address: str, form: Mapping[str, str]) -> Any:
    """The reply's JSON. The error quotes nothing from a reply, which may echo a key."""
    body = urllib.parse.urlencode(form, errors="replace").encode()
    request = urllib.request.Request(address, body, {"Accept": "application/json"})
    for pause in (*PAUSES_SECONDS, None):
        asked = ""
        try:
            return json.loads(_read(request))
        except urllib.error.HTTPError as error:
            error.close()
            cause, asked = f"it answered HTTP {error.code}", error.headers.get("Retry-After", "")
            if error.code not in _WORTH_RETRYING:
                break
        except (OSError, http.client.HTTPException) as error:
            cause = f"there was no whole answer ({type(getattr(error, 'reason', error)).__name__})"
        except (ValueError, RecursionError):
            cause = "its answer is not JSON"
        if pause is not None:
            time.sleep(min(float(asked), _LONGEST_PAUSE_SECONDS) if asked.isdecimal() else pause)
    raise ServiceError(cause)


def _read(request: urllib.request.Request) -> bytes:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    content = bytearray()
    with urllib.request.build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS) as reply:
        # The socket's own time-out starts again with every byte.
        while part := reply.read1(65_536):
            content += part
            if time.monotonic() > deadline:
                raise TimeoutError
            if len(content) > _LARGEST_REPLY:
                raise ServiceError(f"its answer is over {_LARGEST_REPLY:,} bytes")
    return bytes(content)
