"""Which scheme a corpus trains, and under which of its names."""

import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache

from aspectra.analysis.manifest import SchemeInfo
from aspectra.analysis.schemes import describe_category
from aspectra.errors import InputError, did_you_mean
from aspectra.opinions import Example
from aspectra.training.recipe import packaged

OWN_SCHEME = "custom"


@dataclass(frozen=True)
class SchemeDefinition:
    """`covers` maps other schemes' names onto this one's, as (pattern, name) in order."""

    info: SchemeInfo
    covers: tuple[tuple[str, str], ...] = ()

    @property
    def names(self) -> list[str]:
        return [category.name for category in self.info.categories]

    def translate(self, example: Example) -> Example:
        """The example in this scheme's names. A category with no place in it becomes None."""
        opinions = (replace(o, category=self._name_for(o.category)) for o in example.opinions)
        return replace(example, opinions=tuple(opinions))

    def _name_for(self, category: str | None) -> str | None:
        if category is None or category in self.names:
            return category
        return next((n for pattern, n in self.covers if fnmatchcase(category, pattern)), "") or None


@cache
def packaged_schemes() -> dict[str, SchemeDefinition]:
    definitions = {}
    for name, content in packaged("schemes").items():
        table = tomllib.loads(content)
        info = SchemeInfo.model_validate(
            {
                "name": name,
                "categories": [{"name": key, **rest} for key, rest in table["categories"].items()],
                "cues": table.get("cues", ()),
            }
        )
        definitions[name] = SchemeDefinition(info, tuple(map(tuple, table.get("covers", ()))))
    return definitions


def named_scheme(name: str) -> SchemeDefinition:
    known = packaged_schemes()
    if name not in known:
        raise InputError(
            f"There is no scheme '{name}'.{did_you_mean(name, known)} The schemes are: "
            f"{', '.join(known)}. Leave `schemes` out to use the labels' own categories."
        )
    return known[name]


def schemes_for(category_sets: Sequence[set[str]]) -> list[SchemeDefinition | None]:
    """A scheme for each corpus's categories: a packaged one, or one that the rest share."""
    fitting = [_packaged_fit(names) for names in category_sets]
    own = {n for names, fit in zip(category_sets, fitting, strict=True) if not fit for n in names}
    shared = _own_scheme(own) if own else None
    return [
        (fit or shared) if names else None
        for names, fit in zip(category_sets, fitting, strict=True)
    ]


def _packaged_fit(names: set[str]) -> SchemeDefinition | None:
    # Labels that use a small part of a scheme would teach the model that the rest never occurs.
    return next(
        (
            scheme
            for scheme in packaged_schemes().values()
            if names <= set(scheme.names) and len(names) >= 0.75 * len(scheme.names)
        ),
        None,
    )


def _own_scheme(names: Iterable[str]) -> SchemeDefinition:
    categories = tuple(describe_category(name) for name in sorted(names))
    return SchemeDefinition(SchemeInfo(name=OWN_SCHEME, categories=categories))
