"""Read back a results file, which somebody may have edited or joined to another."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from aspectra.errors import InputError
from aspectra.opinions import Analysis, Opinion
from aspectra.result import RESULTS_FORMAT, Result
from aspectra.tables.source import Source


class Origin(BaseModel):
    """The version of the results format, the model, the scheme and the text's column."""

    format: int
    model: str
    scheme: str | None
    column: str | None


class SavedResult(BaseModel):
    """One text's result."""

    row: int
    fields: dict[str, Any] = {}
    text: str
    warnings: tuple[str, ...] = ()
    error: str | None = None
    source: Origin
    opinions: tuple[Opinion, ...]
    language: str | None = None


class _FromFile(SavedResult):
    """The service describes its answers by `SavedResult`, and never drops a repeat."""

    duplicate_of: int | None = None


def read_results(source: Source) -> Iterator[Result]:
    """JSON Lines, or our JSON array, which has a result on each line too."""
    unclosed = 0
    with source.text() as stream:
        for number, line in enumerate(stream, 1):
            if (line := line.strip("\ufeff \t\r\n").removesuffix(",")) in ("", "[", "]", "[]"):
                unclosed += line.count("[") - line.count("]")
                continue
            try:
                yield parse_result(line)
            except ValidationError as error:
                first = error.errors()[0]
                cause = f"{'.'.join(map(str, first['loc'])) or 'the line'}: {first['msg']}"
                raise _not_results(source, number, cause) from None
            except json.JSONDecodeError:
                raise _not_results(source, number, "not one whole JSON object") from None
            except (ValueError, RecursionError) as error:
                raise _not_results(source, number, str(error)) from None
    if unclosed > 0:
        raise InputError(
            f"{source.name} is cut off: its list of results is never closed. Copy it again, or "
            "analyse the file again."
        )


def parse_result(line: str) -> Result:
    return _result(_parse(line))


def _parse(line: str) -> _FromFile:
    """Pydantic's own parser is twice as quick. Python's takes more, and tells the cause better."""
    with suppress(ValueError):
        saved = _FromFile.model_validate_json(line)
        if saved.source.format <= RESULTS_FORMAT:
            return saved
    data = json.loads(line)
    origin = data.get("source") if isinstance(data, dict) else None
    version = origin.get("format") if isinstance(origin, dict) else None
    if isinstance(version, int) and version > RESULTS_FORMAT:
        raise ValueError(f"format {version} is newer than this Aspectra reads; upgrade it")
    return _FromFile.model_validate(data)


def _result(saved: _FromFile) -> Result:
    if not all(0 <= opinion.confidence <= 1 for opinion in saved.opinions):
        raise ValueError("a confidence is not between 0 and 1")
    return Result(
        row=saved.row,
        fields=saved.fields,
        analysis=Analysis(saved.text, saved.opinions, saved.warnings, saved.language),
        error=saved.error,
        model=saved.source.model,
        scheme=saved.source.scheme,
        column=saved.source.column,
        duplicate_of=saved.duplicate_of,
    )


def _not_results(source: Source, number: int, cause: str) -> InputError:
    return InputError(
        f"{source.name}, line {number:,}, is not one of Aspectra's results ({cause}). "
        "`aspectra analyze FILE -o results.jsonl` writes them, and with --report, the report."
    )
