"""Readable names for categories. A results file has only their names and their scheme's."""

from collections.abc import Iterable

from aspectra.model.guess_scheme import DEFAULT_SCHEME
from aspectra.model.packaged_schemes import packaged_schemes
from aspectra.opinions import OVERALL


def packaged_labels(schemes: Iterable[str | None]) -> dict[str, str]:
    """The categories of those schemes that are built in, whatever weights are bundled today."""
    known = packaged_schemes()
    listed = (known[name] for name in schemes if name in known)
    return {category.name: category.label for scheme in listed for category in scheme.categories}


def is_verdict(category: str) -> bool:
    """Whether it is about the thing as a whole. "Never again" names nothing to fix."""
    general = packaged_schemes()[DEFAULT_SCHEME]
    return category.lower() in (OVERALL, "general") or general.name_for(category) == OVERALL
