"""Readable names for categories. A results file has only their names and their scheme's."""

from collections.abc import Iterable, Mapping

from aspectra.model.folder import BUNDLED
from aspectra.model.manifest import MANIFEST, Manifest
from aspectra.model.schemes import DEFAULT_SCHEME

_OVERALL = "overall"


class Labels:
    def __init__(self, schemes: Iterable[str | None]) -> None:
        manifest = Manifest.model_validate_json((BUNDLED / MANIFEST).read_bytes())
        known = {scheme.name: scheme for scheme in manifest.schemes}
        self._general = known[DEFAULT_SCHEME]
        self._labels: Mapping[str, str] = {
            category.name: category.label
            for name in schemes
            if name in known
            for category in known[name].categories
        }

    def of(self, category: str) -> str:
        return self._labels.get(category, category)

    def is_verdict(self, category: str) -> bool:
        """Whether it is about the thing as a whole. "Never again" names nothing to fix."""
        return category.lower() in (_OVERALL, "general") or (
            self._general.name_for(category) == _OVERALL
        )
