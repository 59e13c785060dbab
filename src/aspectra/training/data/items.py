"""An item: one encoder pass, and all that the corpora say about it. Schemes go by position."""

from dataclasses import dataclass, field
from typing import NamedTuple

from aspectra.text.passages import Excerpt, Passage
from aspectra.training.augment.made_up_categories import Remark

IGNORED = -100
# What an opinion's label is when none of a scheme's categories fits it.
UNFILED = -1
# What a token is, in `Item.shape`.
NO_WORD, STARTS_WORD, IN_WORD = range(3)


class Tags(NamedTuple):
    tags: list[int]
    weight: float
    output: int  # which of the tagger's


class Categories(NamedTuple):
    """The (row, polarity) pairs that some `tokens` hold. If `anchored`, each has an expression."""

    scheme: int
    present: list[tuple[int, int]]
    weight: float
    variant: bool
    tokens: range
    anchored: bool


class Match(NamedTuple):
    scheme: int
    tokens: range
    own: list[int]  # the term's categories
    present: list[int]  # the sentence's


class Asked(NamedTuple):
    """An opinion whose expression is to be found. `category` is a scheme and a row of it."""

    term: range
    category: tuple[int, int] | None
    polarity: int


class Candidate(NamedTuple):
    """An expression or none, with a term or none. A label that is not known is `IGNORED`.

    `spans` are the first token and the stop of each, and of their sentence. `topic` and `kind` are
    rows of `Subjects`, and `categories` holds (scheme, row, weight).
    """

    spans: tuple[int, int, int, int, int, int]
    link: int
    polarity: int = IGNORED
    request: int = IGNORED
    topic: int = IGNORED
    kind: int = IGNORED
    categories: tuple[tuple[int, int, float], ...] = ()


@dataclass
class Item:
    ids: tuple[int, ...]
    frequency: float = 0.0  # how many times an epoch it is drawn, on average
    tags: list[Tags] = field(default_factory=list)
    polarities: list[tuple[range, int]] = field(default_factory=list)
    links: dict[range, int] = field(default_factory=dict)  # a term's tokens, its entity's row
    categories: list[Categories] = field(default_factory=list)

    # For a model whose units are terms and sentences.
    matches: list[Match] = field(default_factory=list)
    # The first and last token of each right answer, where (0, 0) is "none".
    expressions: dict[Asked, list[tuple[int, int]]] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)

    # For a model whose unit is the opinion.
    shape: bytes = b""
    sentences: list[range] = field(default_factory=list)
    expression_tags: list[Tags] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    schemes: tuple[int, ...] = ()  # those that a teacher is asked about

    def lay_out(self, excerpt: Excerpt) -> None:
        """Note where its words and sentences are."""
        shape = bytearray(len(self.ids))
        for word in (word for passage in excerpt for word in passage.words):
            shape[word.first : word.stop] = [STARTS_WORD] + [IN_WORD] * (word.stop - word.first - 1)
        self.shape, self.sentences = bytes(shape), [passage.tokens for passage in excerpt]


@dataclass(frozen=True, eq=False)
class Mention:
    """A term with a polarity: some `words` of a passage, which `item` encodes."""

    item: Item
    passage: Passage
    words: range

    @property
    def place(self) -> tuple[Passage, range]:
        return self.passage, self.words

    @property
    def tokens(self) -> range:
        return self.passage.tokens_of(self.words)
