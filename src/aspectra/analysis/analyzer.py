"""The library's front door."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

from aspectra.analysis.named_aspects import Aspect
from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.errors import InputError
from aspectra.model.folder import load_model
from aspectra.model.schemes import Categories, resolve_scheme
from aspectra.opinions import Analysis
from aspectra.system.cores import worker_count
from aspectra.system.paths import StrPath


class Analyzer:
    """Finds opinions in texts. Make one with `Analyzer.load`; threads can share it."""

    def __init__(self, pipeline: Pipeline) -> None:
        if not isinstance(pipeline, Pipeline):
            raise InputError(f"To open a model, call Analyzer.load({pipeline!r}).")
        self._pipeline = pipeline

    @classmethod
    def load(
        cls,
        model: StrPath | None = None,
        *,
        categories: Categories = None,
        linker: str = "offline",
        threads: int | None = None,
        device: str = "cpu",
    ) -> Self:
        """Open the bundled model, a model folder, or a Hugging Face id.

        `categories` is a scheme's name, a list of your own categories, a mapping of them to
        descriptions, a codebook as a mapping, or a file of any of these. The linkers "wikifier" and
        "spotlight" send sentences to those services. `threads` defaults to every core. `device` is
        "cpu" or "cuda".
        """
        loaded = load_model(model, linker=linker, device=device)
        return cls(Pipeline(loaded, resolve_scheme(loaded, categories), worker_count(threads)))

    def with_categories(self, categories: Categories) -> Self:
        """An analyzer for other categories, which shares this one's model."""
        scheme = resolve_scheme(self._pipeline.model, categories)
        return type(self)(replace(self._pipeline, scheme=scheme))

    @property
    def scheme(self) -> str | None:
        """The name of the scheme in use: "custom" for your own categories."""
        return self._pipeline.scheme_name

    @property
    def labels(self) -> dict[str, str]:
        """The names of the categories in use, each with a label for people to read."""
        return self._pipeline.labels

    def analyze(self, text: str, *, explain: bool = False) -> Analysis:
        """The opinions in one text, of any length."""
        [analysis] = self.analyze_many([text], explain=explain)
        return analysis

    def analyze_many(self, texts: Iterable[str], *, explain: bool = False) -> Iterator[Analysis]:
        """One analysis for each text, in order.

        To fill its batches, it reads up to 384 sentences ahead for each thread.
        """
        if isinstance(texts, str | bytes):
            raise InputError("analyze_many takes several texts. For one, call analyze.")
        pipeline = replace(self._pipeline, explain=explain)
        pipeline.check_ability(classify=False)
        return pipeline.analyses(map(Request, texts))

    def classify(self, text: str, aspects: Iterable[Aspect], *, explain: bool = False) -> Analysis:
        """The polarity of aspects that you name, as strings or as (start, end) offsets.

        A string stands for each of its whole-word occurrences, in any letter case. One that the
        text lacks gives a warning and no opinion.
        """
        pipeline = replace(self._pipeline, explain=explain)
        pipeline.check_ability(classify=True)
        if not isinstance(aspects, Iterable):
            raise InputError(f"aspects is a list, not {aspects!r}. To find them, call analyze.")
        named = [aspects] if isinstance(aspects, str) else list(aspects)
        [analysis] = pipeline.analyses([Request(text, named)])
        return analysis

    def __repr__(self) -> str:
        return (
            f"Analyzer(model={self._pipeline.model.name!r}, scheme={self._pipeline.scheme_name!r})"
        )
