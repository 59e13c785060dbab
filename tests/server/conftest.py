import threading

import pytest

from helpers import TINY_MODEL, serving


@pytest.fixture(scope="module")
def address():
    with serving("--model", TINY_MODEL, "--api-key", "sesame") as (process, address):
        threading.Thread(target=process.stderr.read, daemon=True).start()
        yield address
