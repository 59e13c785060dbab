"""The built-in schemes' names, labels and descriptions, whatever weights are bundled.

A category's `general` key, where it has one, names the general scheme's category that it counts as.
"""

import tomllib
from functools import cache
from importlib import resources
from typing import Any

from aspectra.model.manifest import SchemeInfo


@cache
def packaged_schemes() -> dict[str, SchemeInfo]:
    definitions = {}
    for name, table in _tables().items():
        categories = [
            {"name": key, "label": entry["label"], "description": entry["description"]}
            for key, entry in table["categories"].items()
        ]
        definitions[name] = SchemeInfo.model_validate(
            table | {"name": name, "categories": categories}
        )
    return definitions


def in_general(scheme: str, category: str) -> str | None:
    """What a built-in `scheme`'s `category` counts as in `general`, if that has a place for it."""
    entry = _tables().get(scheme, {}).get("categories", {}).get(category)
    if entry is None:
        return None
    if scheme == "general" or "#" in category:  # its `covers` are patterns for SemEval's names
        return packaged_schemes()["general"].name_for(category)
    counted_as: str | None = entry.get("general")
    return counted_as


@cache
def _tables() -> dict[str, dict[str, Any]]:
    files = sorted(resources.files(__name__).iterdir(), key=lambda file: file.name)
    return {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8"))
        for file in files
        if file.name.endswith(".toml")
    }
