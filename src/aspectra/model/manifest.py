"""What `manifest.json` says about a model folder. docs/model-folder.md describes the format."""

from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from aspectra.opinions import Example

FORMAT = 1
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


class SchemeInfo(Operating):
    """A scheme without its arrays. `cues` are words that give its domain away.

    `covers` maps other schemes' names onto this one's, as (pattern, name) in order.
    """

    name: str
    categories: tuple[Category, ...] = Field(min_length=1)
    cues: tuple[str, ...] = ()
    covers: tuple[tuple[str, str], ...] = ()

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
    format: int = FORMAT
    graphs: tuple[str, ...]
    max_tokens: int = Field(ge=8)
    pairs: bool = False
    schemes: tuple[SchemeInfo, ...] = ()
    entities: EntityInfo | None = None
    decoding: Decoding = Decoding()
    language: Language = Language()
    architecture: dict[str, JsonValue] = {}
    checksums: dict[str, str] = {}


def describe_problems(error: ValidationError) -> str:
    """pydantic's findings on one line, each with the key that it is about."""
    return "; ".join(
        ".".join(map(str, problem["loc"]))
        + ": " * bool(problem["loc"])
        + ("unknown key" if problem["type"] == "extra_forbidden" else problem["msg"])
        for problem in error.errors()
    )
