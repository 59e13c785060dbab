"""What the routes for files and jobs take and give."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from aspectra.server.limits import MAX_FILES, MAX_TEXT_COLUMNS
from aspectra.server.schemas import Description, Name, RequestedCategories

# A survey's column is named by its whole question.
ColumnName = Annotated[str, Field(min_length=1, max_length=5000)]
HeadingName = Literal["pros", "cons", "suggestions", "none"]
TableFormat = Literal["xlsx", "csv", "jsonl"]
State = Literal["waiting", "running", "done", "failed"]


class FileSettings(BaseModel):
    """How to read one file. Whatever is left out is found."""

    model_config = ConfigDict(extra="forbid")

    text_column: list[ColumnName] = Field(
        default=[], max_length=MAX_TEXT_COLUMNS, description="The columns to analyse."
    )
    heading: list[HeadingName] = Field(
        default=[],
        max_length=MAX_TEXT_COLUMNS,
        description="What each text column's answers are, in the same order; or one for all.",
    )
    encoding: Name | None = Field(default=None, description="Such as cp1252.")
    sheet: Name | None = Field(default=None, description="A workbook's sheet.")
    by: ColumnName | None = Field(default=None, description="A column whose values are compared.")
    date_column: ColumnName | None = Field(default=None, description='A column, or "none".')
    rating_column: ColumnName | None = Field(default=None, description='A column, or "none".')
    date_order: Literal["dmy", "mdy"] | None = Field(
        default=None, description="Needed only when the dates do not show it."
    )


class FileOptions(FileSettings):
    name: Name = Field(default="reviews", description="The file's name, for the report.")
    categories: Description | None = Field(
        default=None, description='A scheme\'s name, "auto", or your own as "a,b,c".'
    )
    table: TableFormat = Field(default="xlsx", description="The table's format.")
    explain: bool = Field(default=False, description="Add the words and entities behind each.")


class Stored(BaseModel):
    id: str
    name: str
    size: int = Field(description="In bytes.")


class PreviewColumn(BaseModel):
    name: str
    caption: str | None = Field(description="Its cell in a second header row.")
    heading: str = Field(description="What its name says that its answers are.")
    cells: list[str] = Field(description="The start of its first few cells.")


class Preview(BaseModel):
    records: int = 0
    sheets: list[str] = Field(default=[], description="Empty unless it is a workbook.")
    encoding: str | None = Field(default=None, description="Null unless it is a text file.")
    columns: list[PreviewColumn] = []
    settings: FileSettings = Field(description="Those that were given, and those that were found.")
    needs_date_order: bool = Field(default=False, description="The dates do not show their order.")
    notes: list[str] = []
    problem: str | None = Field(default=None, description="Why it cannot be analysed as it is.")


class CategoriesRequest(BaseModel):
    """Give one of the two."""

    model_config = ConfigDict(extra="forbid")

    typed: str | None = Field(
        default=None, max_length=20_000, description="As a person types them."
    )
    upload: Name | None = Field(default=None, description="A codebook, or a file of categories.")


class CategoriesRead(BaseModel):
    categories: str | list[str] | dict[str, Any] = Field(description="To give the other routes.")
    names: list[str] = Field(description="As a person should see them.")
    text: str | None = Field(default=None, description="A codebook's TOML.")
    warning: str | None = None


class RequestedFile(FileSettings):
    upload: Name = Field(description="The id that POST /v1/uploads gave.")


class JobRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    files: list[RequestedFile] = Field(
        min_length=1, max_length=MAX_FILES, description="Several give one report and one table."
    )
    categories: RequestedCategories = Field(default=None, description="As for /v1/analyze.")
    codebook_text: str | None = Field(
        default=None, description="The codebook's TOML, whose comments are then kept in it."
    )
    discover: bool = Field(default=False, description="Find the files' own categories instead.")
    compare_files: bool = Field(default=False, description="Compare the files, not a column.")
    explain: bool = Field(default=False, description="Add the words and entities behind each.")


class FileStatus(BaseModel):
    id: str
    state: State
    done: int = Field(description="Texts analysed so far.")
    total: int | None
    notes: list[str]
    error: str | None
    files: list[str] = Field(description="Their names.")
    step: str = Field(description="What a running job is doing.")
    kept_seconds: int = Field(description="How long a finished job is kept after its last use.")
