"""What the routes for reviewing a finished job take and give."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, StringConstraints

from aspectra.opinions import Opinion
from aspectra.server.limits import MAX_QUOTES

FeelingName = Literal["negative", "neutral", "positive", "request"]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
OpinionId = Annotated[str, Field(pattern=r"^[0-9]{1,9}-[0-9]{1,9}$", description="A quote's id.")]
_Target = Annotated[Words, Field(description="A category's name or label, or a new one.")]


class _Change(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Move(_Change):
    """Move one opinion. If its sentence has no other, that becomes an example in the codebook."""

    action: Literal["move"]
    opinion: OpinionId
    category: _Target


class Flip(_Change):
    """Give one opinion another polarity."""

    action: Literal["flip"]
    opinion: OpinionId
    polarity: FeelingName


class Dismiss(_Change):
    """Leave one opinion out. With "ignore", the codebook leaves out its sentence everywhere."""

    action: Literal["dismiss", "ignore"]
    opinion: OpinionId


class RenameCategory(_Change):
    """If another category has the name, the two are merged."""

    action: Literal["rename_category"]
    category: Words
    name: Words


class RenameTopic(_Change):
    """If another topic has the name, the two are merged."""

    action: Literal["rename_topic"]
    topic: Words
    name: Words


class MoveTopic(_Change):
    """File every opinion on a topic under a category."""

    action: Literal["move_topic"]
    topic: Words
    category: _Target


class AddKeyword(_Change):
    """File every opinion with a word or phrase in its clause under a category."""

    action: Literal["add_keyword"]
    category: _Target
    keyword: Words


Change = Move | Flip | Dismiss | RenameCategory | RenameTopic | MoveTopic | AddKeyword


class Pile(BaseModel):
    """Numbers of reviews, as in the report. One with two feelings counts under each."""

    name: str
    label: str
    negative: int
    neutral: int
    positive: int
    requests: int
    mentions: int


class CategoryPile(Pile):
    """The one whose name is empty has the opinions without a category."""

    keywords: list[str]
    topics: list[Pile]


class Overview(BaseModel):
    revision: int = Field(description="Grows with each change and each undoing.")
    changes: list[str] = Field(description="What has been changed, the latest last.")
    reviews: int
    opinions: int
    categories: list[CategoryPile] = Field(description="The most mentioned first.")
    topics: list[Pile] = Field(description="From a model without topics, the aspects.")


class QuoteQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    category: str | None = Field(default=None, description="A name; empty for none.")
    topic: str | None = None
    feeling: FeelingName | None = None
    offset: NonNegativeInt = 0
    limit: int = Field(default=20, ge=1, le=MAX_QUOTES)


class Quote(BaseModel):
    id: str
    file: str
    row: int
    text: str = Field(description="The review, or of a long one the part around the opinion.")
    start: int = Field(description="Where that begins in the review.")
    is_whole: bool
    opinion: Opinion


class Quotes(BaseModel):
    total: int
    quotes: list[Quote] = Field(description="The most quotable first.")
