"""Run the three stages, and count what the drafted codebook makes of the same reviews."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from aspectra.analysis.examples import filing_vectors
from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.arrays import Ints
from aspectra.codebook.codebook import Codebook, Entry
from aspectra.codebook.files import to_toml
from aspectra.codebook.rules import Rules
from aspectra.codebook.wording import topic_key
from aspectra.discovery.clustering import UNCLUSTERED, cluster
from aspectra.discovery.naming import typical_quotes, word_groups
from aspectra.discovery.subjects import Subjects, find_subjects
from aspectra.discovery.vectors import Gathered, gather, sample
from aspectra.errors import InputError, ModelError
from aspectra.model.schemes import resolve_scheme
from aspectra.monitor import Monitor
from aspectra.opinions import OVERALL, Analysis

FEWEST_CATEGORIES, MOST_CATEGORIES = 5, 25
_FEWEST_OPINIONS = 30
_ENOUGH_REVIEWS = 100
# A category needs this many reviews, and this share of them.
_SUPPORT, _SUPPORT_SHARE = 3, 0.005
# A topic is listed under the category that has this share of its opinions.
_TOPIC_SHARE, _MOST_TOPICS = 0.7, 12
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
    groups = cluster(
        subjects.points,
        gathered.reviews[subjects.rows],
        fewest=FEWEST_CATEGORIES,
        most=MOST_CATEGORIES - 1,
        support=max(_SUPPORT, round(_SUPPORT_SHARE * reviews)),
    )
    if groups.max(initial=UNCLUSTERED) < 1:
        raise _too_little(gathered, reviews)
    topics = _topics_of(gathered, subjects, groups)
    themes = []
    for group, (name, description) in enumerate(word_groups(gathered, subjects, groups, embed)):
        inside = groups == group
        quotes = typical_quotes(gathered, subjects.rows[inside], subjects.points[inside])
        themes.append(Theme(name, description, 0, topics.get(group, ()), tuple(quotes)))
    themes.append(_overall(gathered, subjects))
    drafted = Discovery(tuple(themes), reviews)
    filed = refile(pipeline, gathered, drafted.codebook)
    counts = Counter(c for each in filed for c in {o.category for o in each.opinions})
    themes = sorted((replace(t, reviews=counts[t.name]) for t in themes), key=lambda t: -t.reviews)
    if reviews < _ENOUGH_REVIEWS or len(themes) < FEWEST_CATEGORIES:
        monitor.warn(
            f"There is too little text for a full codebook: {reviews:,} reviews support only these "
            f"{len(themes)} categories. Add more reviews, or the categories that you know of."
        )
    return Discovery(tuple(themes), reviews)


def refile(pipeline: Pipeline, gathered: Gathered, codebook: Codebook) -> list[Analysis]:
    """The analyses as they would be under `codebook`, of which only the examples are read anew."""
    scheme = replace(pipeline, scheme=resolve_scheme(pipeline.model, codebook)).scheme
    assert scheme is not None
    assert scheme.places is not None
    vectors, none = filing_vectors(scheme, gathered.vectors, gathered.no_category)
    best = np.column_stack([vectors @ scheme.places.T, none]).argmax(axis=1)
    names = iter(np.array([*scheme.info.names, None])[best].tolist())
    rules = Rules(codebook)
    return [
        rules(
            replace(each, opinions=tuple(replace(o, category=next(names)) for o in each.opinions))
        )
        for each in gathered.analyses
    ]


def _topics_of(
    gathered: Gathered, subjects: Subjects, groups: Ints
) -> Mapping[int, tuple[str, ...]]:
    topics = [gathered.opinions[row].topic or "" for row in subjects.rows]
    everywhere = Counter(map(topic_key, topics))
    keyed = Counter(zip(map(topic_key, topics), groups.tolist(), strict=True))
    spellings = {topic_key(topic): topic for topic, _ in reversed(Counter(topics).most_common())}
    listed: dict[int, tuple[str, ...]] = {}
    for (key, group), count in keyed.most_common():
        own = listed.get(group, ())
        if key and count >= max(2, _TOPIC_SHARE * everywhere[key]) and len(own) < _MOST_TOPICS:
            listed[group] = (*own, spellings[key])
    return listed


def _overall(gathered: Gathered, subjects: Subjects) -> Theme:
    rows = subjects.verdicts
    spellings = {topic_key(t): t for row in rows if (t := gathered.opinions[row].topic)}
    topics = dict.fromkeys([OVERALL, *spellings.values()])
    quotes = typical_quotes(gathered, rows, gathered.vectors[rows, 0]) if len(rows) else []
    return Theme(OVERALL, _VERDICT, 0, tuple(topics), tuple(quotes))


def _too_little(gathered: Gathered, reviews: int) -> InputError:
    return InputError(
        f"There is too little text to discover categories in: {len(gathered.opinions):,} opinions "
        f"in {reviews:,} distinct reviews. Give {_ENOUGH_REVIEWS} reviews or more, or name your "
        "own categories with `aspectra analyze --categories`."
    )
