"""The folder in which downloads and web services' answers are kept."""

import os
from pathlib import Path

from aspectra.system.atomic import replacing


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "aspectra")


def store(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, so that another process never reads part of it."""
    with replacing(path) as partial:
        partial.write_bytes(content)
