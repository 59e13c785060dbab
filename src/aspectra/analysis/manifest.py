"""What `manifest.json` says about a model folder. docs/model-folder.md describes the format."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

FORMAT = 1

PolarityRule = Literal["term", "blend", "category"]
ConfidenceKind = Literal["named", "term", "implied"]


class Settings(BaseModel):
    """Frozen data in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Category(Settings):
    name: str = Field(min_length=1)
    label: str
    description: str


class SchemeInfo(Settings):
    """A scheme without its arrays. `cues` are words that give its domain away."""

    name: str
    categories: tuple[Category, ...] = Field(min_length=1)
    threshold: float = Field(default=0.5, gt=0, lt=1)
    cues: tuple[str, ...] = ()


class Decoding(Settings):
    """How the heads' probabilities become opinions. Training chooses these on validation data."""

    term_threshold: float = Field(default=0.4, gt=0, lt=1)
    match_threshold: float = Field(default=0.5, gt=0, lt=1)
    polarity_rule: PolarityRule = "term"
    # Slope and intercept of a logistic map from a raw probability's logit to the confidence.
    calibration: dict[ConfidenceKind, tuple[float, float]] = {}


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
