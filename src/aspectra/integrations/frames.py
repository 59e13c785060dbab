"""`aspectra.analyze_column`: a pandas or Polars column in, and a frame of the same library out."""

from collections.abc import Sequence
from typing import Any

from aspectra.errors import InputError
from aspectra.jobs.options import Options
from aspectra.jobs.plan import analyze_texts, table_of
from aspectra.model.schemes import Categories
from aspectra.monitor import Monitor
from aspectra.results.table_columns import Column, Layout, storable
from aspectra.system.paths import StrPath
from aspectra.tables.profile import profile_table

_Columns = dict[Column, list[Any]]


def analyze_column(
    column: Any,
    *,
    model: StrPath | None = None,
    categories: Categories = None,
    explain: bool = False,
    min_confidence: float = 0.0,
    threads: int | None = None,
    device: str = "cpu",
    heading: str | None = None,
    monitor: Monitor | None = None,
) -> Any:
    """A row for each opinion, and one with no opinion for a text that has none or is missing.

    The columns are those of the CSV output. A pandas result has the column's index, repeated.

    Args:
        column: A pandas or Polars Series of texts. The result is a frame of the same library.
        model: "fast", a model folder or a Hugging Face id. By default, the bundled model.
        categories: As for `Analyzer.load`, or "auto" to pick a scheme by the first texts.
        explain: Add the words and entities behind each opinion.
        min_confidence: Leave out opinions that are less sure than this, from 0 to 1.
        threads: The number of workers. By default, one for each core.
        device: "cpu", "cuda", or one such as "cuda:1".
        heading: "pros", "cons" or "suggestions", if the texts answer such a question.
        monitor: Is given the notes, warnings and progress. By default they are logged.
    """
    library = _library_of(column)
    texts = column.to_list()
    if library == "pandas":
        texts = [None if gone else t for t, gone in zip(texts, column.isna(), strict=True)]
        if not column.index.is_unique:
            (monitor or Monitor()).warn(
                "The column's index repeats, so a join on it would put opinions on the wrong "
                "reviews. Call reset_index() on the frame first, or match by `row`."
            )
    options = Options(
        text_column="text",
        min_confidence=min_confidence,
        heading=heading,
        model=model,
        categories=categories,
        explain=explain,
        threads=threads,
        device=device,
        monitor=monitor or Monitor(),
    )
    layout = Layout(profile_table(table_of([])), ["text"], explained=explain)
    rows: list[list[Any]] = []
    analyze_texts(texts, lambda result: rows.extend(layout.rows(result)), options)
    positions = [row[0] - 1 for row in rows]
    columns: _Columns = {
        each: [storable(row[i]) if isinstance(row[i], str) else row[i] for row in rows]
        for i, each in enumerate(layout.columns)
        if each.name != "text_column"
    }
    text = columns[Column("text")]
    text[:] = [None if texts[at] is None else t for at, t in zip(positions, text, strict=True)]
    return _pandas(columns, column.index, positions) if library == "pandas" else _polars(columns)


def _library_of(column: object) -> str:
    for kind in type(column).__mro__:
        library = kind.__module__.partition(".")[0]
        if kind.__name__ == "Series" and library in ("pandas", "polars"):
            return library
    raise InputError(
        f'analyze_column takes a pandas or Polars Series, such as frame["review"], not a '
        f"{type(column).__name__}. For a list of texts, call Analyzer.analyze_many."
    )


def _pandas(columns: _Columns, index: Any, positions: Sequence[int]) -> Any:
    import pandas

    kinds: dict[type, Any] = {str: "string", int: "Int64", float: "Float64", bool: "boolean"}
    arrays = {c.name: pandas.array(cells, dtype=kinds[c.kind]) for c, cells in columns.items()}
    return pandas.DataFrame(arrays, index=index.take(positions))


def _polars(columns: _Columns) -> Any:
    import polars

    schema: dict[str, Any] = {each.name: each.kind for each in columns}
    return polars.DataFrame({each.name: columns[each] for each in columns}, schema)
