"""Fetch a model folder from the Hugging Face Hub, but never for a name that looks like a path."""

import difflib
import os
import re
from pathlib import Path

from aspectra.errors import ModelError
from aspectra.model.manifest import MANIFEST
from aspectra.system.paths import StrPath

_PREFIX = "hf://"
_ID = re.compile(r"[A-Za-z0-9][\w-]*/\w[\w.-]*(@[\w.-]+)?", re.ASCII)
# A repository may also hold checkpoints, which are never needed.
_FILES = [MANIFEST, "tokenizer.json", "*.onnx", "*.npz"]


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
    """The folder in Hugging Face's cache, which also serves when there is no connection."""
    from huggingface_hub import hf_hub_download, snapshot_download

    name, _, revision = identifier.partition("@")
    try:
        # Another kind of model has no manifest, and is refused before its weights are fetched.
        hf_hub_download(name, MANIFEST, revision=revision or None)
        folder = snapshot_download(
            name, revision=revision or None, allow_patterns=_FILES, ignore_patterns="*/*"
        )
    except Exception as error:  # its releases differ in their HTTP library, and so in errors
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"There is no model folder {identifier}, and Hugging Face gave no Aspectra model of "
            f"that name ({cause}). Check the path or the id. A private model needs HF_TOKEN."
        ) from None
    return Path(folder)
