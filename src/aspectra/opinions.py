"""The one record for labels and predictions.

Offsets count code points in the text exactly as the user gave it, end exclusive, so
``text[span.start:span.end] == span.text``.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self


class Polarity(StrEnum):
    """How the writer feels. The order is the order of every model's classes."""

    NEGATIVE = "negative"
    NEUTRAL = "neutral"
    POSITIVE = "positive"


POLARITIES = tuple(Polarity)
# The topic of a bare verdict.
OVERALL = "overall"
# Saved results are told to be foreign by these words, so they must stay as they are.
FOREIGN_WARNING = "The text is not in the model's language, so it was not analysed."


class Layer(StrEnum):
    """What an example labels in full, so that the absence of a label means "not there"."""

    TERMS = "terms"
    CATEGORIES = "categories"
    EXPRESSIONS = "expressions"
    TOPICS = "topics"
    REQUESTS = "requests"


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a text."""

    text: str
    start: int
    end: int

    @classmethod
    def of(cls, text: str, start: int, end: int) -> Self:
        return cls(text[start:end], start, end)

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "start": self.start, "end": self.end}


@dataclass(frozen=True, slots=True)
class Entity:
    """What an aspect names in a knowledge graph. Several entities may share a `label`."""

    id: str
    label: str

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "label": self.label}


@dataclass(frozen=True, slots=True)
class ScoredSpan(Span):
    """A word of an explanation, with its share of the words' effect."""

    score: float

    def to_dict(self) -> dict[str, Any]:
        return Span.to_dict(self) | {"score": self.score}


@dataclass(frozen=True, slots=True)
class ScoredEntity(Entity):
    """A related entity, with its share of what the explanation's entities pass on."""

    score: float

    def to_dict(self) -> dict[str, Any]:
        return Entity.to_dict(self) | {"score": self.score}


class Mode(StrEnum):
    """Which part of an explanation changes the opinion when it is removed."""

    TEXT = "text"
    GRAPH = "graph"
    BOTH = "both"
    NONE = "none"

    @classmethod
    def of(cls, *, text: bool, graph: bool) -> "Mode":
        return (cls.BOTH if graph else cls.TEXT) if text else (cls.GRAPH if graph else cls.NONE)


@dataclass(frozen=True, slots=True)
class Explanation:
    """The words and the related entities that an opinion rests on, each best first."""

    words: tuple[ScoredSpan, ...]
    entities: tuple[ScoredEntity, ...]
    mode: Mode

    def to_dict(self) -> dict[str, Any]:
        return {
            "words": [word.to_dict() for word in self.words],
            "entities": [entity.to_dict() for entity in self.entities],
            "mode": self.mode.value,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(
            tuple(ScoredSpan(**word) for word in data["words"]),
            tuple(ScoredEntity(**entity) for entity in data["entities"]),
            Mode(data["mode"]),
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Opinion:
    """A polarity about an aspect in the text, a category, or both.

    `topic` says in a few plain words what it is specifically about, whatever the scheme; it is
    "overall" for a bare verdict, and None from a model without topics. A `request` is a wish or a
    suggestion, and is negative.
    """

    aspect: Span | None = None
    category: str | None = None
    polarity: Polarity
    confidence: float = 1.0
    sentence: Span | None = None
    expression: Span | None = None
    entity: Entity | None = None
    explanation: Explanation | None = None
    topic: str | None = None
    request: bool = False

    def to_dict(self) -> dict[str, Any]:
        return {
            "aspect": self.aspect and self.aspect.to_dict(),
            "category": self.category,
            "polarity": self.polarity.value,
            "confidence": self.confidence,
            "sentence": self.sentence and self.sentence.to_dict(),
            "expression": self.expression and self.expression.to_dict(),
            "entity": self.entity and self.entity.to_dict(),
            "explanation": self.explanation and self.explanation.to_dict(),
            "topic": self.topic,
            "request": self.request,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The inverse of `to_dict`, for trusted data. Labels go through `aspectra.corpora`."""

        def span(key: str) -> Span | None:
            return Span(**data[key]) if data[key] else None

        return cls(
            aspect=span("aspect"),
            category=data["category"],
            polarity=Polarity(data["polarity"]),
            confidence=data["confidence"],
            sentence=span("sentence"),
            expression=span("expression"),
            entity=data["entity"] and Entity(**data["entity"]),
            explanation=data["explanation"] and Explanation.from_dict(data["explanation"]),
            topic=data.get("topic"),
            request=bool(data.get("request")),
        )


@dataclass(frozen=True, slots=True)
class Analysis:
    """What a model found in one text.

    `language` is the text's ISO 639-1 code, or None when it is too short to tell.
    """

    text: str
    opinions: tuple[Opinion, ...] = ()
    warnings: tuple[str, ...] = ()
    language: str | None = None

    @property
    def is_foreign(self) -> bool:
        """Whether the text was left unread, because it is not in the model's language."""
        return any(FOREIGN_WARNING in warning for warning in self.warnings)

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "warnings": list(self.warnings),
            "opinions": [opinion.to_dict() for opinion in self.opinions],
            "language": self.language,
        }


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled text.

    `unrated` holds terms that have no usable polarity, such as SemEval's "conflict". They teach
    the tagger and are left out of every score. `scheme` names the scheme that its categories are
    from, where the labels say so.
    """

    text: str
    opinions: tuple[Opinion, ...]
    layers: frozenset[Layer]
    unrated: tuple[Span, ...] = ()
    scheme: str | None = None
