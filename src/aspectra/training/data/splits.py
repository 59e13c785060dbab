"""Read a recipe's corpora, remove test sentences, and hold out validation data."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from aspectra.corpora.benchmarks import Corpus, load_corpus
from aspectra.errors import InputError
from aspectra.evaluation.protocols import gold_category_items
from aspectra.model.manifest import SchemeInfo
from aspectra.opinions import Example, Layer, Opinion
from aspectra.text.sentences import split_sentences
from aspectra.text.words import sentence_key
from aspectra.training.data.schemes import named_scheme, schemes_for
from aspectra.training.recipe import CorpusSettings, Recipe

_BREAK = re.compile(r"[.!?:\n].*\w", re.DOTALL)


@dataclass(frozen=True)
class Split:
    """One corpus, divided. `excluded` counts its examples that are in a test set.

    `tagger` is the output that its terms train, where 0 is the one that users get.
    """

    name: str
    is_benchmark: bool
    settings: CorpusSettings
    schemes: tuple[SchemeInfo, ...]
    training: list[Example]
    validation: list[Example]
    excluded: int
    tagger: int = 0


def split_corpora(
    recipe: Recipe, inherited: Sequence[SchemeInfo] = ()
) -> tuple[list[Split], set[str]]:
    """The splits, and the keys of the sentences that no longer text may bring into training.

    Copies of a sentence fall on the same side, whichever corpora they are in.
    """
    corpora = [_refiled(load_corpus(s.labels, split="train"), s.refile) for s in recipe.corpora]
    tests = {
        key
        for name in recipe.data.exclude
        for example in load_corpus(name, split="test").examples
        for key in sentence_keys(example.text)
    }
    keyed = [[(sentence_key(e.text), e) for e in _usable(c.examples, recipe)] for c in corpora]
    held: set[str] = set()
    for examples, settings in zip(keyed, recipe.corpora, strict=True):
        # The order comes from the text alone, so every seed validates on the same sentences.
        keys = sorted({key for key, _ in examples} - tests, key=_shuffle_key)
        share = max(1, round(len(keys) * recipe.data.validation_share))
        held.update([] if settings.validation else keys[:share][: settings.max_validation])

    stated = [_stated_validation(settings, tests) for settings in recipe.corpora]
    # A review's stock sentences are in many others, so only its whole text is held.
    held.update(sentence_key(example.text) for examples in stated for example in examples)

    taggers = accumulate(settings.own_tagger for settings in recipe.corpora)
    splits = [
        Split(
            corpus.name,
            corpus.benchmark is not None,
            _credited(settings, corpus),
            schemes,
            training=[e for key, e in examples if key not in held and key not in tests],
            validation=(own or [e for key, e in examples if key in held])[
                : settings.max_validation
            ],
            excluded=sum(key in tests for key, _ in examples),
            tagger=tagger * settings.own_tagger,
        )
        for corpus, settings, schemes, examples, own, tagger in zip(
            corpora,
            recipe.corpora,
            _schemes(recipe, corpora, inherited),
            keyed,
            stated,
            taggers,
            strict=True,
        )
    ]
    if not any(example.opinions for split in splits for example in split.training):
        raise InputError(
            "No labelled text is left to train on once validation data is held out. "
            "Label more: a few hundred sentences are a good start."
        )
    return splits, tests | held


def _stated_validation(settings: CorpusSettings, tests: set[str]) -> list[Example]:
    examples = load_corpus(settings.validation, split="dev").examples if settings.validation else []
    keyed = [(sentence_key(example.text), example) for example in examples]
    keyed.sort(key=lambda pair: _shuffle_key(pair[0]))
    return [example for key, example in keyed if key not in tests]


def _credited(settings: CorpusSettings, corpus: Corpus) -> CorpusSettings:
    origin = corpus.benchmark or settings
    return settings.model_copy(
        update={"labelled_by": origin.labelled_by, "licence": origin.licence}
    )


def sentence_keys(text: str) -> set[str]:
    """The key of a text, and of each of its sentences."""
    sentences = split_sentences(text) if _BREAK.search(text) else []
    return {sentence_key(text), *(sentence_key(text[start:end]) for start, end in sentences)}


def _refiled(corpus: Corpus, entities: Mapping[str, str]) -> Corpus:
    """Give a term that holds one of these words that entity, and keep its attribute."""

    def moved(opinion: Opinion) -> Opinion:
        _, mark, attribute = (opinion.category or "").partition("#")
        term = opinion.aspect.text.lower() if opinion.aspect and mark else ""
        entity = next((entities[word] for word in entities if word in term), None)
        return replace(opinion, category=f"{entity}#{attribute}") if entity else opinion

    examples = [replace(e, opinions=tuple(map(moved, e.opinions))) for e in corpus.examples]
    return replace(corpus, examples=examples)


def _shuffle_key(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()


def _usable(examples: Sequence[Example], recipe: Recipe) -> list[Example]:
    if recipe.data.keep_opinion_free:
        return [example for example in examples if example.text.strip()]
    return list(filter(None, map(_by_paper_protocol, examples)))


def _by_paper_protocol(example: Example) -> Example | None:
    if Layer.CATEGORIES in example.layers:
        pairs = gold_category_items(example)
        kept = (o for o in example.opinions if not o.category or (o.category, o.polarity) in pairs)
        return replace(example, opinions=tuple(kept)) if pairs else None
    return example if example.opinions else None


def _schemes(
    recipe: Recipe, corpora: Sequence[Corpus], inherited: Sequence[SchemeInfo]
) -> list[tuple[SchemeInfo, ...]]:
    if not recipe.categories.enabled:
        return [() for _ in corpora]
    unassigned = [
        {o.category for e in corpus.examples for o in e.opinions if o.category}
        if settings.schemes is None
        else set()
        for corpus, settings in zip(corpora, recipe.corpora, strict=True)
    ]
    return [
        (found,) if found else tuple(map(named_scheme, settings.schemes or ()))
        for found, settings in zip(schemes_for(unassigned, inherited), recipe.corpora, strict=True)
    ]
