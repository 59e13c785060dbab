"""What `manifest.json` says about a model folder. docs/model-folder.md describes the format."""

from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from aspectra.opinions import Example

# The newest that can be read. A model is written in the lowest that can hold it.
FORMAT = 2
MANIFEST = "manifest.json"

PolarityRule = Literal["term", "blend", "category"]
ConfidenceKind = Literal["named", "term", "implied"]


class Settings(BaseModel):
    """Frozen data in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Category(Settings):
    name: str = Field(min_length=1)
    label: str
    description: str


class Operating(Settings):
    """How a scheme's probabilities become categories and confidences.

    A category is detected above `threshold`. With `any_threshold`, a sentence has categories only
    if it is that likely to have some, and then it has at least the likeliest. `calibration` takes
    the place of the model's own for implied opinions.
    """

    threshold: float = Field(default=0.5, gt=0, lt=1)
    any_threshold: float | None = Field(default=None, gt=0, lt=1)
    calibration: tuple[float, float] | None = None


class Filing(Settings):
    """How a model that finds expressions files an opinion under one scheme.

    The first six are added to the opinion's own logits: `none` to that of no category, and the
    others times the likeness of the topic, that of the aspect's words, that of the expression's,
    the words that those share with the category, and Hier-GCN's log probability. Hier-GCN also
    rules out a category below `floor`, adds one that no expression carries above `implied`, and has
    the share `polarity` in the polarity.

    `with_aspect` and `without_aspect` weigh an opinion's evidence into its confidence.
    """

    none: float = 0.0
    topic: float = 0.0
    aspect: float = 0.0
    expression: float = 0.0
    spelling: float = 0.0
    sentence: float = 0.0
    floor: float = 0.0
    implied: float = 1.0
    polarity: float = 0.0
    with_aspect: tuple[float, ...] | None = None
    without_aspect: tuple[float, ...] | None = None

    @property
    def vector_weights(self) -> tuple[float, float, float, float]:
        """Of an opinion's four vectors: its topic, its place, its aspect and its expression."""
        return self.topic, 1.0, self.aspect, self.expression

    @property
    def reads_sentences(self) -> bool:
        return bool(self.sentence or self.floor or self.polarity) or self.implied < 1


class SchemeInfo(Operating):
    """A scheme without its arrays. `cues` are words that give its domain away.

    `covers` maps other schemes' names onto this one's, as (pattern, name) in order.
    """

    name: str
    categories: tuple[Category, ...] = Field(min_length=1)
    cues: tuple[str, ...] = ()
    covers: tuple[tuple[str, str], ...] = ()
    filing: Filing | None = None

    @property
    def names(self) -> list[str]:
        return [category.name for category in self.categories]

    def name_for(self, category: str | None) -> str | None:
        """This scheme's name for a labelled category, if it has a place for it."""
        if category is None or category in self.names:
            return category
        return next((n for pattern, n in self.covers if fnmatchcase(category, pattern)), "") or None

    def row_of(self, category: str | None) -> int | None:
        name = self.name_for(category)
        return None if name is None else self.names.index(name)

    def translate(self, example: Example) -> Example:
        """The example in this scheme's names. A category with no place in it becomes None."""
        opinions = (replace(o, category=self.name_for(o.category)) for o in example.opinions)
        return replace(example, opinions=tuple(opinions))


class Decoding(Settings):
    """How the heads' probabilities become opinions. Training chooses these on validation data."""

    term_threshold: float = Field(default=0.4, gt=0, lt=1)
    match_threshold: float = Field(default=0.5, gt=0, lt=1)
    polarity_rule: PolarityRule = "term"
    # Slope and intercept of a logistic map from a raw probability's logit to the confidence.
    calibration: dict[ConfidenceKind, tuple[float, float]] = {}
    own: Operating = Operating()  # for categories that are known only by their descriptions


class OpinionRules(Settings):
    """The further decisions of a model that finds expressions, chosen on validation data.

    A term that no expression is linked to is neutral, unless it is judged with the probability
    `judged_threshold`. The term's own head has `term_share` in the polarity of an opinion that was
    found, and `named_share` in that of a named aspect. In the choice of a topic, `topic_words`
    weighs what the opinion's words mean, and `topic_spelling` the share of the topic's words that
    are among them. The opinion's own words take the topic's place if it is less likely than
    `topic_doubt` and less like them than `topic_likeness`.
    """

    expression_threshold: float = Field(default=0.5, gt=0, lt=1)
    link_threshold: float = Field(default=0.5, gt=0, lt=1)
    judged_threshold: float = Field(default=0.8, gt=0, le=1)
    request_threshold: float = Field(default=0.5, gt=0, le=1)
    term_share: float = Field(default=0.3, ge=0, le=1)
    named_share: float = Field(default=0.6, ge=0, le=1)
    topic_words: float = 0.0
    topic_spelling: float = 4.0
    topic_doubt: float = 0.25
    topic_likeness: float = 0.55
    own: Filing = Filing()  # for categories that are known only by their descriptions


class Language(Settings):
    """The language of the training text, known by its commonest words."""

    name: str | None = None
    common_words: tuple[str, ...] = ()


class GateRule(Settings):
    """A link is kept if its score, less its best rival sense's if asked, reaches `threshold`."""

    threshold: float
    against_rivals: bool = False


class EntityInfo(Settings):
    """An entity table without its arrays. With no `gate`, every link is kept."""

    gate: GateRule | None = None
    notices: tuple[str, ...] = ()


class Manifest(Settings):
    format: int = 1
    graphs: tuple[str, ...]
    max_tokens: int = Field(ge=8)
    pairs: bool = False
    schemes: tuple[SchemeInfo, ...] = ()
    entities: EntityInfo | None = None
    decoding: Decoding = Decoding()
    language: Language = Language()
    architecture: dict[str, JsonValue] = {}
    checksums: dict[str, str] = {}
    # Format 2.
    opinions: OpinionRules | None = None
    topics: tuple[str, ...] | None = None

    def with_rules(self, **changes: object) -> "Manifest":
        """A copy with other values for some keys of `decoding` and `opinions`."""
        update = {
            key: part.model_copy(
                update={k: v for k, v in changes.items() if k in type(part).model_fields}
            )
            for key, part in (("decoding", self.decoding), ("opinions", self.opinions))
            if part
        }
        return self.model_copy(update=update)


def describe_problems(error: ValidationError) -> str:
    """pydantic's findings on one line, each with the key that it is about."""
    return "; ".join(
        ".".join(map(str, problem["loc"]))
        + ": " * bool(problem["loc"])
        + ("unknown key" if problem["type"] == "extra_forbidden" else problem["msg"])
        for problem in error.errors()
    )
