"""What `aspectra.evaluate` returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from aspectra.evaluation.comparison import Comparison, Errors
from aspectra.evaluation.faithfulness import Faithfulness
from aspectra.evaluation.feedback import FeedbackScores
from aspectra.evaluation.scores import Classification, Retrieval


@dataclass(frozen=True)
class Share:
    """A percentage of `count` things."""

    percent: float
    count: int

    @classmethod
    def of(cls, answers: Sequence[bool]) -> "Share | None":
        return cls(round(100 * sum(answers) / len(answers), 2), len(answers)) if answers else None


@dataclass(frozen=True)
class Evaluation:
    """A model's scores. One is None where the labels or the model do not cover it.

    `scheme` lists several, with commas, when examples were each analysed under their own.
    """

    model: str
    scheme: str | None
    examples: int
    given_terms: Classification | None
    terms: Retrieval | None
    terms_with_polarity: Retrieval | None
    categories: Retrieval | None
    categories_all_sentences: Retrieval | None
    calibration_error: dict[str, float]
    explanations: Faithfulness | None = None
    complaints_found: Share | None = None
    opinion_free_left_alone: Share | None = None
    expressions_exact: Share | None = None
    expressions_overlapping: Share | None = None
    errors_by_link: dict[str, Errors] | None = None
    comparison: Comparison | None = None
    feedback: FeedbackScores | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1} | asdict(self)
