"""What the heads make of a passage: probabilities, with nothing decided."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aspectra.arrays import Floats
from aspectra.opinions import Entity
from aspectra.text.passages import Passage

Offsets = tuple[int, int]
# The columns of the opinion head's logits, after those of the three polarities.
LINK, REQUEST, NO_CATEGORY = 3, 4, 5


class Question(NamedTuple):
    """A passage, and the aspects to classify in it; None means find them."""

    passage: Passage
    named: Sequence[Offsets] | None = None


class Stretch(NamedTuple):
    """Words that a tagger marks. `presence` is the probability of exactly these, and `support`
    that of something here, which is what a threshold is compared with."""

    start: int
    end: int
    presence: float = 1.0
    support: float = 1.0


@dataclass(frozen=True, slots=True)
class Term:
    """A term, with the probability of each polarity, and of standing for each category."""

    start: int
    end: int
    presence: float
    support: float
    polarity: Floats
    match: Floats | None = None
    entity: Entity | None = None
    row: int | None = None


class Vectors(NamedTuple):
    """An opinion in the shared space, each (D,). All but `place` have length one.

    `aspect` and `expression` say what those words mean by themselves, and are zero without them.
    """

    topic: Floats
    place: Floats
    aspect: Floats
    expression: Floats


@dataclass(frozen=True, slots=True)
class Candidates:
    """Every opinion that a passage may hold: an expression or none, with a term or none.

    `rows` gives each pair of their positions its row in the rest. `link` is the probability that
    the expression is about that term, or about none; with no expression, that the term is judged.
    `vectors` is (k, 4, D), in the order of `Vectors`.
    """

    expressions: Sequence[Stretch]
    rows: Mapping[tuple[int | None, int | None], int]
    polarity: Floats
    link: Sequence[float]
    request: Sequence[float]
    no_category: Floats
    vectors: Floats


@dataclass(frozen=True, slots=True)
class Reading:
    """`presence` (m,) and `polarity` (m, 3) are Hier-GCN's; `states` (1, n, d) are the pass's."""

    passage: Passage
    named: bool
    terms: Sequence[Term]
    presence: Floats | None = None
    polarity: Floats | None = None
    candidates: Candidates | None = None
    states: Floats | None = None
