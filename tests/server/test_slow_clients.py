import socket
import time
from contextlib import ExitStack, suppress

import httpx
import pytest

from server.support import listening


def connect(stack, port, sent=b""):
    opened = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=30))
    opened.sendall(sent)
    return opened


def head(route, length):
    return f"POST {route} HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n\r\n".encode()


def trickle(connection):
    """Send a byte at a time until the service answers or hangs up. Returns what it said."""
    connection.settimeout(0.02)
    for _ in range(1500):
        try:
            connection.sendall(b"a")
            with suppress(TimeoutError):
                return connection.recv(1000)
        except ConnectionError:
            return b""
    pytest.fail("The service went on waiting.")


@pytest.mark.parametrize("sent", [b"", b"GET /health HTTP/1.1\r\n", head("/v1/analyze", 100)])
def test_silent_clients_give_way_to_one_that_speaks(sent):
    with listening(connections=8, header_seconds=60) as port, ExitStack() as stack:
        for _ in range(12):
            connect(stack, port, sent)
        time.sleep(0.05)
        assert httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).status_code == 200


def test_headers_must_arrive_in_time_also_after_an_answer():
    with listening(header_seconds=0.2) as port, ExitStack() as stack:
        assert connect(stack, port).recv(1) == b""
        assert trickle(connect(stack, port, b"GET /health HTTP/1.1\r\nX: ")) == b""
        again = connect(stack, port, b"DELETE /v1/files/none HTTP/1.1\r\nHost: x\r\n\r\n")
        answer = b""
        while not answer.endswith(b"}"):
            answer += again.recv(1000)
        again.sendall(b"GET /health HTTP/1.1\r\nX: ")
        assert trickle(again) == b""


@pytest.mark.parametrize("route", ["/v1/analyze", "/v1/files"])
def test_a_body_that_trickles_is_refused(route):
    with listening(silent_seconds=0.3) as port, ExitStack() as stack:
        assert trickle(connect(stack, port, head(route, 100_000))).startswith(b"HTTP/1.1 408")


def test_stalled_uploads_hold_no_place():
    with listening(unfinished_files=2) as port, ExitStack() as stack:
        for _ in range(6):
            connect(stack, port, head("/v1/files", 100_000) + b"review")
        time.sleep(0.05)
        sent = httpx.post(f"http://127.0.0.1:{port}/v1/files", content=b"soup", trust_env=False)
        assert sent.status_code == 202
