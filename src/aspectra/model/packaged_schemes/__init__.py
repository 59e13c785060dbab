"""The built-in schemes' names, labels and descriptions, whatever weights are bundled."""

import tomllib
from functools import cache
from importlib import resources

from aspectra.model.manifest import SchemeInfo


@cache
def packaged_schemes() -> dict[str, SchemeInfo]:
    definitions = {}
    for file in sorted(resources.files(__name__).iterdir(), key=lambda file: file.name):
        if file.name.endswith(".toml"):
            name, table = file.name.removesuffix(".toml"), tomllib.loads(file.read_text("utf-8"))
            categories = [{"name": key, **rest} for key, rest in table["categories"].items()]
            definitions[name] = SchemeInfo.model_validate(
                table | {"name": name, "categories": categories}
            )
    return definitions
