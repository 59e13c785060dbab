"""Run the three stages, and count what the drafted codebook makes of the same reviews."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from aspectra.analysis.decoding.shared_words import spelling_bonus
from aspectra.analysis.examples import filing_vectors
from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.codebook.codebook import Codebook, Entry
from aspectra.codebook.files import to_toml
from aspectra.codebook.rules import Rules
from aspectra.discovery.choosing import FEWEST_CATEGORIES, best_named, named_apart, true_to_name
from aspectra.discovery.clustering import cluster
from aspectra.discovery.naming import Namer
from aspectra.discovery.quotes import typical_quotes
from aspectra.discovery.subjects import Subjects, find_subjects
from aspectra.discovery.vectors import Gathered, gather, sample
from aspectra.errors import InputError, ModelError
from aspectra.model.schemes import resolve_scheme
from aspectra.monitor import Monitor
from aspectra.opinions import OVERALL, Analysis

_FEWEST_OPINIONS = 30
_ENOUGH_REVIEWS = 100
# A category needs this many reviews, and this share of them.
_SUPPORT, _SUPPORT_SHARE = 3, 0.005
# More groups are made than are kept.
_MOST_GROUPS = 32
_VERDICT = "general verdict, or recommending it"
_HEADER = """\
# Drafted by `aspectra discover` from {reviews:,} reviews. Edit it, and give it to --categories.
# A category takes: description, topics, keywords, unless, examples and replaces.
format = 1

"""


@dataclass(frozen=True)
class Theme:
    """A discovered category, with the number of `reviews` that the codebook files under it."""

    name: str
    description: str
    reviews: int
    topics: tuple[str, ...]
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Discovery:
    """The `categories`, the largest first, that were found in this many `reviews`."""

    categories: tuple[Theme, ...]
    reviews: int

    @property
    def codebook(self) -> Codebook:
        """What `categories=` takes. Its `to_dict()` is the same as a mapping."""
        entries = {
            each.name: Entry(
                description=each.description, topics=each.topics, examples=each.examples
            )
            for each in self.categories
        }
        return Codebook(format=1, categories=entries)

    def to_toml(self) -> str:
        """The text of the codebook's file."""
        counts = {each.name: f"{each.reviews:,} reviews" for each in self.categories}
        return to_toml(self.codebook, over=_HEADER.format(reviews=self.reviews), remarks=counts)


def draft_codebook(pipeline: Pipeline, requests: Iterable[Request], monitor: Monitor) -> Discovery:
    """The pipeline gives the model and the threads; its scheme is not used."""
    if not pipeline.model.finds_expressions or pipeline.model.topics is None:
        raise ModelError(
            f"The model {pipeline.model.name} has no topics, so it cannot discover categories. "
            "Use the bundled model, or one that was trained from it."
        )
    return draft_from(pipeline, gather(pipeline, sample(requests, monitor), monitor), monitor)


def draft_from(pipeline: Pipeline, gathered: Gathered, monitor: Monitor) -> Discovery:
    model = pipeline.model
    foreign = sum(analysis.is_foreign for analysis in gathered.analyses)
    reviews = len(gathered.analyses) - foreign
    if foreign:
        monitor.warn(f"Texts left out, since they are not in the model's language: {foreign:,}.")
    if len(gathered.opinions) < _FEWEST_OPINIONS:
        raise _too_little(gathered, reviews)
    embed = cache(lambda phrase: model.place(model.segmenter.ids(phrase)))
    subjects = find_subjects(gathered, embed)
    if len(subjects.rows) < _FEWEST_OPINIONS // 2:
        raise _too_little(gathered, reviews)
    support = max(_SUPPORT, round(_SUPPORT_SHARE * reviews))
    groups = cluster(
        subjects.points,
        gathered.reviews[subjects.rows],
        fewest=FEWEST_CATEGORIES,
        most=_MOST_GROUPS,
        support=support,
    )
    named = named_apart(Namer(gathered, subjects, embed, set(model.manifest.topics or ())), groups)
    named = best_named(named)
    if len(named) < 2:
        raise _too_little(gathered, reviews)
    themes = []
    for members, (name, description, topics, *_) in named:
        quotes = typical_quotes(gathered, subjects.rows[members], subjects.points[members])
        themes.append(Theme(name, description, 0, topics, quotes))
    overall = _overall(gathered, subjects)
    counted, names = _counted(pipeline, gathered, [*themes, overall])
    enough = {theme.name for theme in counted if theme.reviews >= support}
    taken = {w.name: gathered.vectors[names == w.name] for _, w in named if w.name in enough}
    true = true_to_name([wording for _, wording in named], taken)
    kept = [theme for theme in themes if theme.name in true]
    themes = counted if kept == themes else _counted(pipeline, gathered, [*kept, overall])[0]
    if reviews < _ENOUGH_REVIEWS or len(themes) < FEWEST_CATEGORIES:
        monitor.warn(
            f"There is too little text for a full codebook: {reviews:,} reviews support only these "
            f"{len(themes)} categories. Add more reviews, or the categories that you know of."
        )
    return Discovery(tuple(themes), reviews)


def refile(pipeline: Pipeline, gathered: Gathered, codebook: Codebook) -> list[Analysis]:
    """The analyses as they would be under `codebook`, of which only the examples are read anew.

    A few differ: two opinions that were one without a scheme may fall in two categories.
    """
    scheme = replace(pipeline, scheme=resolve_scheme(pipeline.model, codebook)).scheme
    assert scheme is not None
    assert scheme.places is not None
    vectors, none = filing_vectors(scheme, gathered.vectors, gathered.no_category)
    spans = ((o.aspect, o.expression) for each in gathered.analyses for o in each.opinions)
    bonus = spelling_bonus(scheme, (" ".join(s.text for s in both if s) for both in spans))
    best = np.column_stack([vectors @ scheme.places.T + bonus, none]).argmax(axis=1)
    best[~gathered.judged] = len(scheme.places)
    names = iter(np.array([*scheme.info.names, None])[best].tolist())
    rules = Rules(codebook)
    return [
        rules(
            replace(each, opinions=tuple(replace(o, category=next(names)) for o in each.opinions))
        )
        for each in gathered.analyses
    ]


def _counted(
    pipeline: Pipeline, gathered: Gathered, themes: list[Theme]
) -> tuple[list[Theme], NDArray[np.object_]]:
    """With their numbers of reviews, the largest first; and each opinion's category."""
    filed = refile(pipeline, gathered, Discovery(tuple(themes), 0).codebook)
    counts = Counter(name for each in filed for name in {o.category for o in each.opinions})
    counted = sorted((replace(t, reviews=counts[t.name]) for t in themes), key=lambda t: -t.reviews)
    return counted, np.array([o.category for each in filed for o in each.opinions], dtype=object)


def _overall(gathered: Gathered, subjects: Subjects) -> Theme:
    rows = subjects.verdicts
    counts = Counter(gathered.opinions[row].topic for row in rows.tolist())
    others = {gathered.opinions[row].topic for row in subjects.rows.tolist()}
    topics = (t for t, n in counts.most_common() if t and n > 1 and t not in others)
    quotes = typical_quotes(gathered, rows, gathered.vectors[rows, 0])
    return Theme(OVERALL, _VERDICT, 0, tuple(dict.fromkeys([OVERALL, *topics])), quotes)


def _too_little(gathered: Gathered, reviews: int) -> InputError:
    return InputError(
        f"There is too little text to discover categories in: {len(gathered.opinions):,} opinions "
        f"in {reviews:,} distinct reviews. Give {_ENOUGH_REVIEWS} reviews or more, or name your "
        "own categories with `aspectra analyze --categories`."
    )
