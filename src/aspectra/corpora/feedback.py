"""The model-labelled feedback corpora. They are unpublished, so they are read from a folder."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from aspectra.errors import InputError

# The files of the schemes apps, services, shops, airlines, healthcare, workplaces and clothing.
_POOLED = (
    "airlines apps banks clothing healthcare insurers saas shoes shops telecoms workplaces"
).split()
_OTHERS = "beauty courses electronics games hotels made-up products restaurants".split()


@dataclass(frozen=True)
class Feedback:
    name: str
    files: tuple[str, ...]
    labelled_by: str = "a language model (model-labelled)"
    licence: str = "none stated"

    def paths(self) -> list[Path]:
        """Its files, in the folder `feedback` beside the one that ASPECTRA_DATA names."""
        if not (folder := os.environ.get("ASPECTRA_DATA")):
            raise InputError(
                f"{self.name} is unpublished, so it cannot be downloaded. Set ASPECTRA_DATA to a "
                "folder that has the folder 'feedback' beside it."
            )
        beside = Path(os.path.abspath(folder)).parent / "feedback"
        paths = [beside / f"{file}.jsonl.gz" for file in self.files]
        if missing := next((path for path in paths if not path.is_file()), None):
            raise InputError(
                f"{missing} is missing. {self.name} is unpublished, so it cannot be downloaded: "
                "put the file there."
            )
        return paths


@cache
def feedback_corpora() -> dict[str, Feedback]:
    each = [Feedback(f"feedback-{file}", (file,)) for file in sorted(_POOLED + _OTHERS)]
    return {corpus.name: corpus for corpus in (Feedback("feedback", tuple(_POOLED)), *each)}
