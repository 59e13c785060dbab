"""The library's front door."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Self

from aspectra.analysis.named_aspects import Aspect
from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.errors import InputError, ModelError
from aspectra.model.folder import load_model, model_folder
from aspectra.model.model import Model
from aspectra.model.schemes import Categories, resolve_scheme
from aspectra.opinions import Analysis
from aspectra.system.cores import worker_count
from aspectra.system.paths import StrPath


@dataclass(frozen=True)
class _Origin:
    """What an analyzer was opened with. `identity` tells it from others in every process."""

    model: StrPath | None
    linker: str
    device: str
    threads: int | None
    checksum: str
    categories: Categories = field(default=None, compare=False)
    identity: str = ""

    def with_categories(self, categories: Categories, model: Model) -> Self:
        is_file = isinstance(categories, str | os.PathLike) and os.path.isfile(categories)
        if is_file and str(categories).lower() not in model.schemes:
            categories = os.path.abspath(str(categories))
        return replace(self, categories=categories, identity=os.urandom(8).hex())


@lru_cache(maxsize=4)
def _reopened(origin: _Origin) -> Pipeline:
    """A pool sends its workers the analyzer anew with each task."""
    model = load_model(origin.model, linker=origin.linker, device=origin.device)
    if model.checksum != origin.checksum:
        raise ModelError(f"The model {model.name} has changed since it was loaded. Load it again.")
    return Pipeline(model, resolve_scheme(model, origin.categories), worker_count(origin.threads))


class Analyzer:
    """Finds opinions in texts. Make one with `Analyzer.load`; threads can share it.

    One that is sent to another process opens its model again there.
    """

    def __init__(self, pipeline: Pipeline, origin: _Origin | None = None) -> None:
        if not isinstance(pipeline, Pipeline):
            raise InputError(f"To open a model, call Analyzer.load({pipeline!r}).")
        self._pipeline = pipeline
        self._origin = origin

    def __getstate__(self) -> dict[str, _Origin | None]:
        return {"_origin": self._origin}

    @cached_property
    def _pipeline(self) -> Pipeline:
        """In another process. This waits for the first use, where an error can be reported."""
        assert self._origin, "Only an analyzer from Analyzer.load can be opened again."
        return _reopened(self._origin)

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
        """Open a bundled model, a model folder, or a Hugging Face id.

        Args:
            model: "fast", a folder or an id. By default, the more accurate bundled model.
            categories: A scheme's name, a list of your own categories, a mapping of them to
                descriptions, a codebook as a mapping, or a file of any of these.
            linker: "offline", or "wikifier" or "spotlight", which send sentences to that service.
            threads: The number of workers. By default, one for each core.
            device: "cpu", "cuda", or one such as "cuda:1".
        """
        loaded = load_model(model, linker=linker, device=device)
        pipeline = Pipeline(loaded, resolve_scheme(loaded, categories), worker_count(threads))
        folder = model_folder(model) if model else None
        origin = _Origin(
            folder.absolute() if folder else model, linker, device, threads, loaded.checksum
        )
        return cls(pipeline, origin.with_categories(categories, loaded))

    def with_categories(self, categories: Categories) -> Self:
        """An analyzer for other `categories`, as for `load`, which shares this one's model."""
        model = self._pipeline.model
        pipeline = replace(self._pipeline, scheme=resolve_scheme(model, categories))
        return type(self)(
            pipeline, self._origin and self._origin.with_categories(categories, model)
        )

    @property
    def scheme(self) -> str | None:
        """The name of the scheme in use: "custom" for your own categories."""
        return self._pipeline.scheme_name

    @property
    def labels(self) -> dict[str, str]:
        """The names of the categories in use, each with a label for people to read."""
        return self._pipeline.labels

    def analyze(self, text: str, *, explain: bool = False) -> Analysis:
        """The opinions in one `text`. `explain` adds the words and entities behind each."""
        [analysis] = self.analyze_many([text], explain=explain)
        return analysis

    def analyze_many(self, texts: Iterable[str], *, explain: bool = False) -> Iterator[Analysis]:
        """One analysis for each of the `texts`, in order. `explain` is as for `analyze`.

        To fill its batches, it reads up to 384 sentences ahead for each thread.
        """
        if isinstance(texts, str | bytes):
            raise InputError("analyze_many takes several texts. For one, call analyze.")
        # A frame or a mapping would give the names of its columns.
        if (
            not isinstance(texts, Iterable)
            or isinstance(texts, Mapping)
            or hasattr(texts, "columns")
        ):
            raise InputError(
                f"analyze_many takes texts, not a {type(texts).__name__}. Give it a list, or one "
                'column, such as frame["review"].'
            )
        pipeline = replace(self._pipeline, explain=explain)
        pipeline.check_ability(classify=False)
        return pipeline.analyses(map(Request, texts))

    def classify(self, text: str, aspects: Iterable[Aspect], *, explain: bool = False) -> Analysis:
        """The polarity of aspects that you name, as strings or as (start, end) offsets.

        A string stands for each of its whole-word occurrences, in any letter case. One that the
        text lacks gives a warning and no opinion. `text` and `explain` are as for `analyze`.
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
