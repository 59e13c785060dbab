"""The one record of what a job was asked to do."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral

from aspectra.errors import InputError, check_confidence
from aspectra.model.model import Model
from aspectra.model.schemes import Categories
from aspectra.monitor import Monitor
from aspectra.system.paths import StrPath, check_path
from aspectra.tables.columns.choose import ReportOptions
from aspectra.tables.columns.headings import HEADINGS

_NAMES = ("by", "date_column", "rating_column", "aspect_column", "encoding")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The names, defaults and meanings are those of `analyze_file`'s parameters.

    `model` may also be one that is loaded already.
    """

    report: StrPath | None = None
    by: str | None = None
    date_column: str | None = None
    rating_column: str | None = None
    date_order: str | None = None
    text_column: str | Sequence[str] | None = ()
    aspect_column: str | None = None
    heading: str | Mapping[str, str] | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    limit: int | None = None
    min_confidence: float = 0.0
    drop_duplicates: bool = False
    model: StrPath | Model | None = None
    categories: Categories = "auto"
    explain: bool = False
    linker: str = "offline"
    threads: int | None = None
    device: str = "cpu"
    monitor: Monitor = field(default_factory=Monitor)

    def __post_init__(self) -> None:
        for name in _NAMES:
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"{name} is a name, such as {str(value)!r}, not {value!r}.")
        if not all(isinstance(column, str) for column in self.text_columns):
            raise InputError(
                f"text_column is a column's name, or a list of names, not {self.text_column!r}."
            )
        if not isinstance(self.sheet, str | Integral | None):
            raise InputError(f"sheet is a name, or a number from 1, not {self.sheet!r}.")
        for kind in self.headings.values():
            if not (isinstance(kind, str) and kind.lower() in HEADINGS):
                raise InputError(f"A --heading is one of {', '.join(HEADINGS)}, not {kind!r}.")
        if self.report is not None:
            check_path(self.report)
        if self.limit is not None and not (isinstance(self.limit, Integral) and self.limit >= 0):
            raise InputError(f"--limit is a number of records, so it cannot be {self.limit!r}.")
        check_confidence(self.min_confidence)
        if self.page != ReportOptions() and self.report is None:
            raise InputError("--by and the date and rating flags shape a report. Add --report.")

    @property
    def text_columns(self) -> list[str]:
        named = self.text_column
        if named is None:
            return []
        return [named] if isinstance(named, str) or not isinstance(named, Iterable) else list(named)

    @property
    def headings(self) -> Mapping[str, str]:
        """By column, where "" stands for every other."""
        if isinstance(self.heading, Mapping):
            return self.heading
        return {} if self.heading is None else {"": self.heading}

    @property
    def page(self) -> ReportOptions:
        return ReportOptions(
            by=self.by,
            date_column=self.date_column,
            rating_column=self.rating_column,
            date_order=self.date_order,
        )
