"""What the opinions are about: the vocabulary of topics, and themes to make codebooks of.

A few fixed schemes would be learned by heart, so training also files opinions under codebooks that
it draws from themes. Opinions of one *kind*, with the same scheme, category and topic, belong to
the same themes.
"""

import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from aspectra.errors import InputError
from aspectra.model.manifest import Settings, describe_problems
from aspectra.model.packaged_schemes import packaged_schemes
from aspectra.opinions import OVERALL, Example, Layer, Opinion
from aspectra.tables.source import open_source
from aspectra.training.data.items import IGNORED
from aspectra.training.recipe import OpinionSettings

# Without a file of topics, one that is used this often joins the vocabulary.
_FEWEST_USES = 2
# A topic that is used this often under a scheme is also a theme by itself.
_THEME_USES = 15


class Kind(NamedTuple):
    """`topic` is "" for one that the vocabulary lacks."""

    scheme: str
    category: str
    topic: str


class Theme(NamedTuple):
    """A category that an analyst might make up. The kinds `sure` are in it, and `maybe` may be."""

    scheme: str
    names: tuple[str, ...]
    descriptions: tuple[str, ...]
    is_category: bool  # one of the scheme's own
    sure: list[int]
    maybe: list[int]


class _Entry(Settings):
    names: tuple[str, ...]
    descriptions: tuple[str, ...] = ()
    topics: frozenset[str] = frozenset()
    categories: frozenset[str] = frozenset()


@dataclass
class Subjects:
    """`spellings` and `kinds` give each one's row. `headings` maps a spelling to the vocabulary."""

    vocabulary: list[str]
    headings: dict[str, int]
    spellings: dict[str, int] = field(default_factory=dict)
    kinds: dict[Kind, int] = field(default_factory=dict)
    themes: list[Theme] = field(default_factory=list)

    def rows_of(self, example: Example, opinion: Opinion) -> tuple[int, int]:
        """The rows of an opinion's topic and kind."""
        return (
            self.spellings.get(opinion.topic or "", IGNORED),
            self.kinds.get(self.kind_of(example, opinion), IGNORED),
        )

    def kind_of(self, example: Example, opinion: Opinion) -> Kind:
        heading = self.headings.get(opinion.topic or "")
        topic = "" if heading is None else self.vocabulary[heading]
        return Kind(example.scheme or "", opinion.category or "", topic)


def gather_subjects(
    settings: OpinionSettings, examples: Sequence[Example], inherited: Sequence[str]
) -> Subjects:
    """The vocabulary begins with the `inherited` one."""
    uses = Counter(o.topic for example in examples for o in example.opinions if o.topic)
    listed: dict[str, list[str]] = {topic: [] for topic in uses if uses[topic] >= _FEWEST_USES}
    if settings.topics:
        listed = read_table(settings.topics, dict[str, list[str]])
    vocabulary = list(dict.fromkeys([*inherited, OVERALL, *listed]))
    headings = {name: row for row, name in enumerate(vocabulary)}
    headings |= {other: headings[name] for name in listed for other in listed[name]}
    subjects = Subjects(vocabulary, headings, {topic: row for row, topic in enumerate(uses)})

    entries = [
        (scheme, entry)
        for file in settings.themes
        for scheme, own in read_table(file, dict[str, list[_Entry]]).items()
        for entry in own
    ]
    themed = {scheme for scheme, _ in entries}
    kinds = Counter(
        subjects.kind_of(example, opinion)
        for example in examples
        if example.scheme in themed and {Layer.CATEGORIES, Layer.TOPICS} <= example.layers
        for opinion in example.opinions
    )
    subjects.kinds = {kind: row for row, kind in enumerate(kinds)}
    for scheme in sorted(themed):
        own = {kind: row for kind, row in subjects.kinds.items() if kind.scheme == scheme}
        mine = [entry for name, entry in entries if name == scheme]
        subjects.themes += _themes(scheme, [*mine, *_frequent(own, kinds)], own)
    return subjects


def read_table(file: str, shape: Any) -> Any:
    """A TOML file of the recipe's, which must have that type."""
    with open_source(file) as source, source.text() as stream:
        try:
            return TypeAdapter(shape).validate_python(tomllib.loads(stream.read()))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{source.name} is not valid TOML: {error}.") from None
        except ValidationError as error:
            raise InputError(f"{source.name} has a mistake. {describe_problems(error)}.") from None


def _frequent(kinds: Iterable[Kind], counts: Counter[Kind]) -> Iterator[_Entry]:
    uses: Counter[str] = Counter()
    for kind in kinds:
        uses[kind.topic] += counts[kind]
    for topic in (topic for topic in uses if uses[topic] >= _THEME_USES):
        if topic not in ("", OVERALL):
            yield _Entry(names=(topic,), topics=frozenset([topic]))


def _themes(scheme: str, entries: Sequence[_Entry], kinds: dict[Kind, int]) -> Iterator[Theme]:
    built_in = packaged_schemes().get(scheme)
    described = {c.name: c.description for c in built_in.categories} if built_in else {}
    for entry in entries:
        sure = [k for k in kinds if k.category in entry.categories or k.topic in entry.topics]
        homes = {kind.category for kind in sure}
        # Nobody read the rare topics, nor said which others a lone topic would take in.
        maybe = [k for k in kinds if k.category in homes and not (k.topic and entry.descriptions)]
        is_category = len(entry.categories) == 1 and not entry.topics
        official = [described[name] for name in entry.categories & described.keys() if is_category]
        if sure:
            rows = ([kinds[kind] for kind in each] for each in (sure, maybe))
            yield Theme(scheme, entry.names, (*entry.descriptions, *official), is_category, *rows)
