"""The spaCy component "aspectra", which spaCy finds through the package's entry point."""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from aspectra.analysis.analyzer import Analyzer
from aspectra.opinions import Analysis, Opinion

_STORED = "aspectra.opinions"
_LANGUAGE = "aspectra.language"


class OpinionFinder:
    """Sets `doc._.opinions`, and `doc.spans["aspects"]` with each polarity as the label."""

    def __init__(self, analyzer: Analyzer, *, explain: bool) -> None:
        self._analyzer = analyzer
        self._explain = explain

    def __call__(self, doc: Doc) -> Doc:
        return _annotate(doc, self._analyzer.analyze(doc.text, explain=self._explain))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """The analyzer reads ahead by itself, so `batch_size` is not used."""
        ahead, behind = tee(docs)
        analyses = self._analyzer.analyze_many((doc.text for doc in ahead), explain=self._explain)
        return map(_annotate, behind, analyses)


@Language.factory(
    "aspectra",
    default_config={
        "model": None,
        "categories": None,
        "explain": False,
        "threads": None,
        "device": "cpu",
    },
    assigns=["doc._.opinions", "doc._.opinions_language", "doc.spans"],
)
def make_opinion_finder(
    nlp: Language,
    name: str,
    model: str | None,
    categories: str | list[str] | dict[str, Any] | None,
    explain: bool,
    threads: int | None,
    device: str,
) -> OpinionFinder:
    analyzer = Analyzer.load(model, categories=categories, threads=threads, device=device)
    return OpinionFinder(analyzer, explain=explain)


def _annotate(doc: Doc, analysis: Analysis) -> Doc:
    # Plain data survives DocBin and `Doc.to_bytes`, which our records would not.
    doc.user_data[_STORED] = [opinion.to_dict() for opinion in analysis.opinions]
    doc.user_data[_LANGUAGE] = analysis.language
    aspects = dict.fromkeys((o.aspect, o.polarity.value) for o in analysis.opinions)
    spans = (
        doc.char_span(aspect.start, aspect.end, polarity, alignment_mode="expand")
        for aspect, polarity in aspects
        if aspect
    )
    doc.spans["aspects"] = [span for span in spans if span is not None]
    return doc


def _opinions(doc: Doc) -> tuple[Opinion, ...]:
    return tuple(map(Opinion.from_dict, doc.user_data.get(_STORED, ())))


def _language(doc: Doc) -> str | None:
    return doc.user_data.get(_LANGUAGE)


Doc.set_extension("opinions", getter=_opinions, force=True)
# Other packages set `doc._.language`, so ours has a longer name.
Doc.set_extension("opinions_language", getter=_language, force=True)
