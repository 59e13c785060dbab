"""Paths as the public calls take them."""

from collections.abc import Sequence
from os import PathLike

from aspectra.errors import InputError

StrPath = str | PathLike[str]


def one_or_many(paths: StrPath | Sequence[StrPath]) -> Sequence[StrPath]:
    return [paths] if isinstance(paths, str | PathLike) else paths


def check_path(file: object) -> None:
    if not isinstance(file, str | PathLike):
        raise InputError(f"A file is given by its path, and this is a {type(file).__name__}.")
