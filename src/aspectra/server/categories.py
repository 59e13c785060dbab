"""The categories that a client gives. A string is never a file: that would be the server's."""

from collections.abc import Mapping
from pathlib import Path

from aspectra.codebook.codebook import FORMAT, Codebook
from aspectra.errors import InputError
from aspectra.model.category_files import Pairs, as_categories, read_categories
from aspectra.model.model import Model, Scheme
from aspectra.model.schemes import typed_names
from aspectra.monitor import Monitor
from aspectra.server.limits import MAX_CATEGORIES, MAX_TEXTS

# A scheme's name or "auto", or else a list of names, a mapping of them, or a codebook.
Given = str | list[str] | dict[str, str] | Codebook


def understood(model: Model, given: Given, monitor: Monitor) -> Given:
    """The same categories, in a form that the library does not take for a file's name."""
    if isinstance(given, str):
        if given.strip().lower() in ("auto", *model.schemes):
            return given.strip().lower()
        given = typed_names(model, given, monitor)
    check_size(given)
    return given


def check_size(given: list[str] | dict[str, str] | Codebook) -> None:
    if len(given.categories if isinstance(given, Codebook) else given) > MAX_CATEGORIES:
        raise InputError(f"The service takes at most {MAX_CATEGORIES} categories.")
    if isinstance(given, Codebook) and len(given.examples) > MAX_TEXTS:
        raise InputError(f"The service takes at most {MAX_TEXTS} examples.")


def from_file(path: Path) -> dict[str, str] | Codebook:
    read = read_categories(path)
    return read if isinstance(read, Codebook) else _mapping(read)


def scheme_labels(model: Model) -> dict[str, dict[str, str]]:
    known = model.schemes
    return {name: {c.name: c.label for c in known[name].info.categories} for name in known}


def of_scheme(model: Model, scheme: Scheme | None) -> Given:
    """What gives a scheme again, without the file that it may have come from."""
    if scheme is None:
        return "auto"
    if scheme.rules:
        return scheme.rules.codebook
    if scheme is model.schemes.get(scheme.info.name):
        return scheme.info.name
    return {category.name: category.description for category in scheme.info.categories}


def as_codebook(given: Given, scheme: str | None) -> Codebook:
    """A codebook that decides as `given` did, in a job whose results name `scheme`."""
    if isinstance(given, str):
        return Codebook(format=1, extends=scheme)
    if isinstance(read := as_categories(given), Codebook):
        return (
            read if read.categories or read.extends else read.model_copy(update={"extends": scheme})
        )
    entries: Mapping[str, object] = {name: {"description": words} for name, words in read}
    return Codebook.from_mapping({"format": FORMAT, "categories": entries})


def _mapping(pairs: Pairs) -> dict[str, str]:
    if len(mapping := dict(pairs)) < len(pairs):
        names = [name for name, _ in pairs]
        twice = next(name for name in mapping if names.count(name) > 1)
        raise InputError(f"The category '{twice}' is listed twice. Remove one.")
    return mapping


class Warnings(Monitor):
    def __init__(self) -> None:
        self.heard: list[str] = []

    def warn(self, message: str) -> None:
        self.heard.append(message)
