"""What the routes take and give. These are also the OpenAPI description."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    WithJsonSchema,
)
from pydantic_core import PydanticCustomError

from aspectra.codebook.codebook import Codebook, is_codebook
from aspectra.errors import InputError
from aspectra.results.read import SavedResult
from aspectra.server.categories import check_size
from aspectra.server.limits import (
    MAX_ASPECTS,
    MAX_CATEGORIES,
    MAX_CHARACTERS,
    MAX_TEXTS,
)


def _any_string(least: int, most: int) -> tuple[AfterValidator, WithJsonSchema]:
    """pydantic's own check of length refuses half of a surrogate pair, as in a cut emoji."""

    def check(text: str) -> str:
        if not least <= len(text) <= most:
            raise PydanticCustomError("length", f"Give from {least} to {most:,} characters")
        return text

    described = {"type": "string", "minLength": least, "maxLength": most}
    return AfterValidator(check), WithJsonSchema(described)


Text = Annotated[str, *_any_string(0, MAX_CHARACTERS)]
AspectWords = Annotated[str, *_any_string(1, 200)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Description = Annotated[str, Field(max_length=1000)]
# JSON does not tell 4 from 4.0.
_WHOLE = BeforeValidator(lambda x: int(x) if isinstance(x, float) and x.is_integer() else x)
Offsets = Annotated[list[Annotated[NonNegativeInt, _WHOLE]], Field(min_length=2, max_length=2)]
_SOME = Field(min_length=1, max_length=MAX_CATEGORIES)


def _checked_codebook(categories: object) -> object:
    """A codebook's own errors name its keys, which those of a union would not."""
    if not is_codebook(categories):
        return categories
    try:
        codebook = Codebook.from_mapping(categories)
        check_size(codebook)
    except InputError as error:
        said = {"said": str(error).removesuffix(".")}
        raise PydanticCustomError("codebook", "{said}", said) from None
    return codebook


_Flat = Annotated[list[Name], _SOME] | Annotated[dict[Name, Description], _SOME]
RequestedCategories = Annotated[Name | _Flat | Codebook | None, BeforeValidator(_checked_codebook)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    categories: RequestedCategories = Field(
        default=None,
        description='A scheme\'s name, "auto", your own categories as a list or as "a,b,c", a '
        "mapping of them to descriptions, or a codebook. Null is the service's default.",
    )
    explain: bool = Field(default=False, description="Add the words and entities behind each.")
    min_confidence: float = Field(
        default=0.0, ge=0, le=1, description="Leave out opinions that are less sure."
    )


class AnalyzeRequest(_Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"texts": ["Great pizza, rude waiter."], "categories": ["food", "staff"]}]
        }
    )

    texts: list[Text] = Field(min_length=1, max_length=MAX_TEXTS, description="The reviews.")


class Item(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    text: Text
    aspects: list[AspectWords | Offsets] = Field(
        max_length=MAX_ASPECTS, description="Words of the text, or [start, end] in code points."
    )


class ClassifyRequest(_Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"items": [{"text": "Great pizza, rude waiter.", "aspects": ["waiter"]}]}]
        }
    )

    items: list[Item] = Field(
        min_length=1, max_length=MAX_TEXTS, description="The reviews, each with its aspects."
    )


class Results(BaseModel):
    results: list[SavedResult] = Field(
        description="One for each text, in order, as in a JSON Lines file."
    )


class Health(BaseModel):
    status: Literal["ok"]
    version: str
    model: str
    waiting: int = Field(description="Requests in the queue.")


class Schemes(BaseModel):
    default: str | None
    schemes: dict[str, dict[str, str]] = Field(description="Each one's categories and labels.")


class Problem(BaseModel):
    detail: str = Field(description="The cause, and what to do about it.")


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    meanings = {
        400: "The body cannot be read.",
        401: "The API key is missing or wrong.",
        403: "The request comes from another site.",
        404: "There is no such job or file.",
        408: "The body arrived too slowly.",
        409: "The job is not done, or has changed since that revision.",
        413: "The body is too large.",
        422: "The request cannot be used.",
        429: "Too many files are being analysed or kept.",
        503: "The queue is full.",
    }
    return {status: {"model": Problem, "description": meanings[status]} for status in statuses}
