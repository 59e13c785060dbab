"""Results as a person reads them in a terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from aspectra.cli.console import shown
from aspectra.files.results import Result
from aspectra.opinions import Polarity
from aspectra.summary.totals import Summary, Tally

# Blue and orange, which readers with the usual kinds of colour blindness can tell apart.
_STYLES = {
    Polarity.POSITIVE: "dodger_blue1",
    Polarity.NEGATIVE: "dark_orange",
    Polarity.NEUTRAL: "",
}
_BAR = 12
_CATEGORIES, _ASPECTS, _QUOTES = 12, 8, 3


def plain_table(*headings: str, left: Sequence[int] = (0,)) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for position, heading in enumerate(headings):
        table.add_column(heading, justify="left" if position in left else "right", overflow="fold")
    return table


def show_opinions(result: Result) -> None:
    table = plain_table("Aspect", "Category", "Polarity", "Confidence", left=(0, 1, 2))
    for opinion in result.analysis.opinions:
        table.add_row(
            shown(opinion.aspect.text) if opinion.aspect else shown("(implied)", "dim"),
            shown(opinion.category or ""),
            shown(opinion.polarity, _STYLES[opinion.polarity]),
            f"{opinion.confidence:.2f}",
        )
    Console().print(table if table.rows else shown(result.error or "No opinions found."))


def show_summary(summary: Summary) -> None:
    console = Console()
    if not summary.opinions:
        console.print("No opinions found.")
        return
    categories, aspects = summary.categories(), summary.aspects()
    if categories:
        console.print(_category_table(categories[:_CATEGORIES], console.options.ascii_only))
    for title, polarity in (("Praise", Polarity.POSITIVE), ("Complaints", Polarity.NEGATIVE)):
        top = [f"{t.label} ({count:,})" for t, count in _most(aspects, polarity)[:_ASPECTS]]
        quoted = _most(categories, polarity)[:_QUOTES]
        if top or quoted:
            console.print(shown(f"{title}: ", f"bold {_STYLES[polarity]}") + shown(", ".join(top)))
            for tally, _ in quoted:
                quote = summary.quote(tally.name, polarity) or ""
                ending = "..." if len(quote) > 200 else ""
                console.print(
                    shown(f"  {tally.label}: ", "dim") + shown(f'"{quote[:200]}{ending}"')
                )
            console.print()


def closing_line(summary: Summary) -> str:
    dropped = " (left out of the totals)" if summary.duplicates_dropped else ""
    warned = f", {summary.warned:,} with warnings" if summary.warned else ""
    rows = ", ".join(map(str, summary.failed_rows))
    more = ", ..." if summary.failed > len(summary.failed_rows) * len(summary.columns) else ""
    failures = f" (row{'s' * (len(summary.failed_rows) > 1)} {rows}{more})" if rows else ""
    return (
        f"{_counted(summary.records, 'record')}: {summary.analysed:,} analysed, "
        f"{summary.blank:,} blank, {summary.failed:,} failed{failures}, "
        f"{_counted(summary.duplicates, 'duplicate')}{dropped}{warned}; "
        f"{_counted(summary.opinions, 'opinion')}."
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _most(tallies: Sequence[Tally], polarity: Polarity) -> list[tuple[Tally, int]]:
    counted = [(tally, getattr(tally, polarity.value)) for tally in tallies]
    return sorted((pair for pair in counted if pair[1]), key=lambda pair: -pair[1])


def _category_table(tallies: Sequence[Tally], ascii_only: bool) -> Table:
    table = plain_table("Texts that mention", "Negative", "", "Positive", "Neutral", left=(0, 2, 3))
    largest = max(max(tally.negative, tally.positive, 1) for tally in tallies)

    def bar(count: int) -> str:
        return ("#" if ascii_only else "█") * -(-count * _BAR // largest)

    for tally in tallies:
        bars = Text.assemble(
            (bar(tally.negative).rjust(_BAR), _STYLES[Polarity.NEGATIVE]),
            ("|", "dim"),
            (bar(tally.positive).ljust(_BAR), _STYLES[Polarity.POSITIVE]),
        )
        counts = (f"{count:,}" for count in (tally.positive, tally.neutral))
        table.add_row(shown(tally.label), f"{tally.negative:,}", bars, *counts)
    return table
