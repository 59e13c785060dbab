"""Fetch a model folder from the Hugging Face Hub, but never for a name that looks like a path."""

import difflib
import json
import os
import re
from pathlib import Path

from aspectra.errors import ModelError
from aspectra.model.manifest import FORMAT, MANIFEST
from aspectra.monitor import Monitor
from aspectra.system.cache import store
from aspectra.system.checksums import sha256
from aspectra.system.paths import StrPath

_PREFIX = "hf://"
_ID = re.compile(r"[A-Za-z0-9][\w-]*/\w[\w.-]*(@[\w.-]+(/\w[\w.-]*)*)?", re.ASCII)
# A repository may also hold checkpoints, which are never needed.
_FILES = [MANIFEST, "tokenizer.json", "*.onnx", "*.npz"]
_WAIT_SECONDS = 5


def hub_id(location: StrPath) -> str | None:
    """OWNER/NAME[@REVISION], unless a folder here is that owner, or is that but for a slip."""
    if not isinstance(location, str):
        return None
    if location.startswith(_PREFIX):
        return location.removeprefix(_PREFIX)
    if not _ID.fullmatch(location):
        return None
    owner, _, name = location.partition("/")
    alike = difflib.get_close_matches(owner, os.listdir(), cutoff=0.75)
    local = os.path.exists(owner) or any(os.path.isdir(Path(each, name)) for each in alike)
    return None if local else location


def download_model(identifier: str) -> Path:
    """The folder in Hugging Face's cache, which also serves when the Hub or an update fails."""
    from huggingface_hub import constants, model_info, snapshot_download

    name, _, revision = identifier.partition("@")
    home = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    reference = home / "refs" / (revision or "main")
    cached = _cached(home, reference)
    try:
        # The library would ask this itself, but would wait for the answer without end.
        latest = model_info(name, revision=revision or None, timeout=_WAIT_SECONDS)
        if cached and cached.name == latest.sha:
            return cached
        # Another kind of model has no manifest, and is refused before its weights are fetched.
        if MANIFEST not in (file.rfilename for file in latest.siblings or ()):
            raise ModelError(f"it has no {MANIFEST}")
        # Asked for by its commit, the download leaves the reference on the copy that works.
        folder = Path(
            snapshot_download(
                name, revision=latest.sha, allow_patterns=_FILES, ignore_patterns="*/*"
            )
        )
        if _is_whole(folder, checked=True):
            store(reference, folder.name.encode())
        elif cached:
            raise ModelError("its new version is damaged, or needs a newer Aspectra")
        return folder
    except Exception as error:  # its releases differ in their HTTP library, and so in errors
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        if cached is None:
            raise ModelError(
                f"There is no model folder {identifier}, and Hugging Face gave no Aspectra model "
                f"of that name ({cause}). Check the path or the id. A private model needs HF_TOKEN."
            ) from None
        if not constants.HF_HUB_OFFLINE:
            Monitor().warn(f"Could not update {identifier} ({cause}), so the cached copy is used.")
        return cached


def _cached(home: Path, reference: Path) -> Path | None:
    """The cached copy of a branch, tag or commit, if it has all its files."""
    commit = reference.read_text().strip() if os.path.isfile(reference) else reference.name
    folder = home / "snapshots" / commit
    return folder if _is_whole(folder, checked=False) else None


def _is_whole(folder: Path, *, checked: bool) -> bool:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return manifest["format"] <= FORMAT and all(
            sha256(folder / name) == checksum if checked else (folder / name).is_file()
            for name, checksum in manifest["checksums"].items()
            if Path(name).suffix in (".json", ".onnx", ".npz")
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
