"""`aspectra.write_report`."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from aspectra.codebook.files import read_codebook
from aspectra.errors import InputError, OutputError, check_confidence
from aspectra.monitor import Monitor
from aspectra.report.draft import Draft
from aspectra.report.page import Page
from aspectra.report.wording import listed
from aspectra.result import Result, finish
from aspectra.results.edited import read_any_results
from aspectra.results.recoding import Recoding
from aspectra.summary.dimensions import BY_ORIGIN, ByOrigin
from aspectra.summary.totals import Summary
from aspectra.system.atomic import Destination
from aspectra.system.paths import StrPath, check_path, one_or_many
from aspectra.tables.columns.choose import Columns, ReportOptions, choose_columns
from aspectra.tables.columns.vocabulary import fold
from aspectra.tables.profile import SAMPLE_SIZE, TableProfile, profile_table
from aspectra.tables.source import open_source
from aspectra.tables.table import Record, Table

_SAMPLED = 2 * SAMPLE_SIZE


def write_report(
    results: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    by: str | None = None,
    date_column: str | None = None,
    rating_column: str | None = None,
    date_order: str | None = None,
    min_confidence: float = 0.0,
    categories: StrPath | Mapping[str, Any] | None = None,
    monitor: Monitor | None = None,
) -> Path:
    """Write one self-contained HTML page from saved results.

    Args:
        results: A results file that `analyze_file` wrote, or several. A table may have been
            edited. Several are compared with one another, unless `by` names something else.
        output: The page's path, which ends in .html.
        by: The column whose values are compared. A column of dates compares periods. "file"
            compares the results files and "column" the text columns.
        date_column: The column of dates, or "none". By default it is found.
        rating_column: The column of ratings, or "none". By default it is found.
        date_order: "dmy" or "mdy", for dates such as 3/4/25 when the column does not settle it.
        min_confidence: Opinions that are less sure than this, from 0 to 1, are left out.
        categories: A codebook, as a file or a mapping, whose rules are applied to the results.
        monitor: Is told which columns were taken, and is asked about the order of dates.

    Returns:
        The path of the page.
    """
    files = one_or_many(results) if isinstance(results, Sequence) else [results]
    if not files:
        raise InputError("Name at least one results file.")
    for file in files:
        check_path(file)
    check_confidence(min_confidence)
    options = ReportOptions(
        by=by, date_column=date_column, rating_column=rating_column, date_order=date_order
    )
    page = ReportFile(output, *files)
    monitor = monitor or Monitor()
    recoding = None if categories is None else Recoding(read_codebook(categories))
    sources = {n: _read(file, recoding) for n, file in zip(_short_names(files), files, strict=True)}
    own = [*recoding.codebook.categories] if recoding else []
    page.write_results(sources, options, monitor, min_confidence, own)
    if recoding:
        recoding.tell(monitor)
    return page.name


class Choice(NamedTuple):
    """The user's columns that a report reads, what else it compares, and the rating's question."""

    columns: Columns
    by: ByOrigin | None
    question: str


def choose(
    found: TableProfile, options: ReportOptions, monitor: Monitor, besides: Sequence[str] = ()
) -> Choice:
    """A column of the user's that is called "file" or "column" outranks those words' meaning."""
    wanted = fold(options.by or "")
    is_theirs = wanted in map(fold, found.columns)
    by = next((each for each in BY_ORIGIN if each == wanted and not is_theirs), None)
    options = replace(options, by=None) if by else options
    columns = choose_columns(found, options, monitor, besides=besides)
    ratings = columns.ratings or ""
    return Choice(columns, by, f"{ratings} {found.table.captions.get(ratings, '')}")


class ReportFile(Destination):
    def __init__(self, output: StrPath, *sources: StrPath | None) -> None:
        if Path(output).suffix.lower() not in (".html", ".htm"):
            raise OutputError(f"A report is a web page, so {output} must end in .html.")
        for source in sources or [None]:
            super().__init__(output, source)

    def write_results(
        self,
        sources: Mapping[str, Iterable[Result]],
        options: ReportOptions,
        monitor: Monitor,
        min_confidence: float = 0.0,
        categories: Sequence[str] = (),
    ) -> None:
        """Report on any results, which are read once. `sources` has them by their files' names.

        `categories` are the user's own, which the page lists even if nothing matched them.
        """
        with closing(Draft(Summary())) as draft:
            for file, results in sources.items():
                for result in results:
                    if min_confidence:
                        analysis, _ = finish(result.analysis.text, result.analysis, min_confidence)
                        result = replace(result, analysis=analysis)
                    draft.summary.add(result, file=file)
                    draft.keep(result)
            labels = draft.summary.category_labels()
            draft.summary.labels = {**{name: name for name in categories}, **labels}
            name = listed(list(sources))
            choice = choose(_profile(draft, name), options, monitor)
            if len(sources) > 1 and options.by is None:
                choice = choice._replace(by="file")
            self.write(draft, choice, name)

    def write(self, draft: Draft, choice: Choice, name: str) -> None:
        """`name` is the source's, without its folder."""
        self.write_whole(Page(draft, *choice, name).render().encode())


def _profile(draft: Draft, name: str) -> TableProfile:
    """From enough records to show what each column holds, though its table has them all."""
    filled: Counter[str] = Counter()
    sample, records = [], 0
    for fields in draft.fields():
        records += 1
        wanted = [
            c for c, cell in fields.items() if filled[c] < _SAMPLED and cell not in (None, "")
        ]
        if wanted or not fields.keys() <= filled.keys():
            filled.update(dict.fromkeys(fields, 0) | dict.fromkeys(wanted, 1))
            sample.append(Record(fields))
    found = profile_table(Table(name, lambda: iter(sample)))
    return replace(found, table=Table(name, lambda: map(Record, draft.fields())), records=records)


def _read(file: StrPath, recoding: Recoding | None) -> Iterator[Result]:
    with open_source(file) as source:
        results = read_any_results(source, [*recoding.codebook.categories] if recoding else [])
        yield from recoding.apply(results) if recoding else results


def _short_names(files: Sequence[StrPath]) -> list[str]:
    """The files' own names, with only as many of their folders as tell them apart."""
    paths = [Path(os.path.abspath(os.path.expanduser(file))).parts for file in files]
    if len(set(paths)) < len(paths):
        raise InputError("A results file is named twice, so its reviews would count twice.")
    depth = 1
    while len({parts[-depth:] for parts in paths}) < len(paths):
        depth += 1
    names = ("/".join(parts[-depth:]) for parts in paths)
    return ["standard input" if name == "-" else name for name in names]
