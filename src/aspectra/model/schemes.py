"""Choose one of a model's schemes, or make one from the user's own categories."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from aspectra.arrays import Floats, unit
from aspectra.codebook.codebook import MAX_CATEGORIES, Codebook
from aspectra.codebook.rules import Rules
from aspectra.errors import InputError, ModelError, did_you_mean
from aspectra.model.category_files import FILE_ENDINGS, as_categories, read_categories
from aspectra.model.guess_scheme import DEFAULT_SCHEME as DEFAULT_SCHEME
from aspectra.model.guess_scheme import default_scheme, guess_scheme
from aspectra.model.manifest import Category, SchemeInfo
from aspectra.model.model import Model, Scheme
from aspectra.monitor import Monitor
from aspectra.system.paths import StrPath

Categories = StrPath | Sequence[str] | Mapping[str, Any] | Codebook | None

CUSTOM = "custom"


def resolve_scheme(
    model: Model, categories: Categories, monitor: Monitor | None = None, texts: Sequence[str] = ()
) -> Scheme | None:
    """A string is a scheme's name first, then an existing file, and otherwise a list.

    With no text to go by, "auto" is the default scheme. A codebook that has only rules takes the
    scheme that suits `texts`.
    """
    if categories is None or is_auto(categories):
        return default_scheme(model)
    if isinstance(categories, str):
        if categories.lower() in model.schemes:
            return model.schemes[categories.lower()]
        if not _is_file(categories) and not categories.lower().endswith(FILE_ENDINGS):
            categories = typed_names(model, categories, monitor or Monitor())
    if isinstance(categories, str | PathLike):
        given = read_categories(categories)
    else:
        given = as_categories(categories)
    if isinstance(given, Codebook):
        return _from_codebook(model, given, texts, monitor or Monitor())
    return _describe(model, given)


def typed_names(model: Model, typed: str, monitor: Monitor) -> list[str]:
    """The names between commas, semicolons or line ends."""
    parts = re.split(r"[,;\n]", typed)
    if len(parts) == 1:
        monitor.warn(
            f"'{typed}' is not one of the model's schemes ({', '.join(model.schemes)}), so it is "
            f"taken as a single category.{did_you_mean(typed.lower(), model.schemes)}"
        )
    return [part.strip() for part in parts if part.strip()]


def is_auto(categories: Categories) -> bool:
    """An array of names would compare with "auto" name by name."""
    return isinstance(categories, str) and categories == "auto"


def describe_category(name: str, description: str = "") -> Category:
    """A category, described by its own name in plain words if need be."""
    plain = " ".join(re.split(r"[\s#_/]+", name)).strip().lower()
    return Category(name=name, label=name, description=description.strip() or plain or name)


def _is_file(name: str) -> bool:
    try:
        return Path(os.path.expanduser(name)).is_file()
    except OSError:  # a long list is too long for a file's name
        return False


def _from_codebook(
    model: Model, codebook: Codebook, texts: Sequence[str], monitor: Monitor
) -> Scheme:
    base = None if codebook.categories else guess_scheme(model, texts)
    if (name := codebook.extends) is not None:
        if name.lower() not in model.schemes:
            raise InputError(
                f"Cannot use the codebook: 'extends' is '{name}', and the model's schemes are: "
                f"{', '.join(model.schemes) or 'none'}.{did_you_mean(name, model.schemes)}"
            )
        base = model.schemes[name.lower()]
    kept = base.info.names if base else []
    entries = codebook.categories.items()
    # A new name for a category that the model has needs no place of its own.
    known = {*kept, *codebook.categories}
    aliases = {
        name: old
        for name, entry in entries
        for old in reversed(entry.replaces)
        if old in known and name not in kept and not entry.description
    }
    placed = {*kept, *aliases}
    pairs = [(n, entry.description) for n, entry in entries if entry.description or n not in placed]
    scheme = base if base and not pairs else _describe(model, pairs)
    if base and pairs:
        scheme = _extended(base, scheme)
    row = scheme.info.names.index
    examples = tuple((row(aliases.get(name, name)), text) for name, text in codebook.examples)
    if examples and scheme.places is None:
        monitor.warn(
            f"The model {model.name} cannot learn from examples, so it goes by the codebook's "
            "descriptions and rules alone."
        )
        examples = ()
    return replace(scheme, rules=Rules(codebook), examples=examples)


def _extended(base: Scheme, own: Scheme) -> Scheme:
    """`base`'s categories and then `own`'s, of which one with a name of `base`'s replaces it."""
    kept = [row for row, name in enumerate(base.info.names) if name not in own.info.names]
    labels = {category.name: category.label for category in base.info.categories}
    categories = (
        *(base.info.categories[row] for row in kept),
        *(c.model_copy(update={"label": labels.get(c.name, c.label)}) for c in own.info.categories),
    )
    changes = {"name": own.info.name, "categories": categories, "filing": own.info.filing}
    info = base.info.model_copy(update=changes)
    if base.places is not None and own.places is not None:
        return Scheme(info, None, None, np.concatenate([base.places[kept], own.places]))
    assert base.queries is not None
    assert base.adjacency is not None
    assert own.queries is not None
    adjacency = _self_loops(len(categories))
    adjacency[:, : len(kept), : len(kept)] = base.adjacency[:, kept][:, :, kept]
    return Scheme(info, np.concatenate([base.queries[kept], own.queries]), adjacency)


def _self_loops(count: int) -> Floats:
    """The graphs of categories for which nothing has been counted."""
    return np.tile(np.eye(count, dtype=np.float32), (4, 1, 1))


def _describe(model: Model, pairs: Sequence[tuple[str, str]]) -> Scheme:
    names = [name for name, _ in pairs]
    if not model.takes_descriptions:
        raise ModelError(
            f"The model {model.name} cannot take categories that it was not trained on"
            f" ({', '.join(names[:5])}). Its schemes are: {', '.join(model.schemes) or 'none'}."
        )
    if not 0 < len(names) <= MAX_CATEGORIES or not all(name.strip() for name in names):
        raise InputError(f"Give from 1 to {MAX_CATEGORIES:,} categories, each with a name.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The category '{repeated[0]}' is listed twice. Remove one.")
    info = SchemeInfo(
        name=CUSTOM,
        categories=tuple(describe_category(*pair) for pair in pairs),
        **model.manifest.decoding.own.model_dump(),
        filing=rules.own if (rules := model.manifest.opinions) else None,
    )
    if rules:
        rows = [[model.place(ids) for ids in _wordings(model, c)] for c in info.categories]
        places = unit(np.stack([np.mean(each, axis=0) for each in rows]))
        return Scheme(info, None, None, np.pad(places, [(0, 0), (0, 1)]))
    queries = [_query(model, category) for category in info.categories]
    return Scheme(info, np.stack(queries), _self_loops(len(names)))


def wordings(category: Category) -> list[str]:
    """What is averaged for a category. A description alone drifts further than a name does."""
    name, described = describe_category(category.name).description, category.description
    if described == name:
        return [name, f"the {name.removeprefix('the ')}"]
    return [described] if is_code(name) else [name, f"{name}: {described}"]


def is_code(name: str) -> bool:
    """Whether it says nothing, as Q1 does."""
    return not re.search(r"[^\W\d_]{3}", name)


def _wordings(model: Model, category: Category) -> list[tuple[int, ...]]:
    rows = [model.segmenter.ids(wording) for wording in wordings(category)]
    if not all(map(model.segmenter.fits, rows)):
        raise InputError(
            f"The description of '{category.name}' is longer than the model's "
            f"{model.manifest.max_tokens} tokens. A few words work best."
        )
    return rows


def _query(model: Model, category: Category) -> Floats:
    rows = _wordings(model, category)
    each = [model.runner.run("describer", states=model.encode(ids))[0][0] for ids in rows]
    query: Floats = np.mean(each, axis=0)
    return query
