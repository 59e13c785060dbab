"""The folder in which downloads and web services' answers are kept."""

import os
import tempfile
from pathlib import Path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "aspectra")


def store(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, so that another process never reads part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
        partial.write(content)
    os.replace(partial.name, path)
