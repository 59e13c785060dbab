"""Results as a person reads them in a terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from aspectra.cli.console import shown
from aspectra.opinions import Explanation, Mode, Opinion, Polarity, Span
from aspectra.result import Result
from aspectra.summary.counts import Tally
from aspectra.summary.findings import leaders
from aspectra.summary.ledger import Feeling
from aspectra.summary.totals import Summary
from aspectra.text.language_names import LANGUAGE_NAMES

# Blue and orange, which readers with the usual kinds of colour blindness can tell apart.
_STYLES = {
    Polarity.POSITIVE: "dodger_blue1",
    Polarity.NEGATIVE: "dark_orange",
    Polarity.NEUTRAL: "",
}
_MODES = {
    Mode.TEXT: "Without them, the opinion changes.",
    Mode.GRAPH: "The opinion holds without them, and changes without the related entities.",
    Mode.BOTH: "Without them, or without the related entities, the opinion changes.",
    Mode.NONE: "The opinion holds without them.",
}
_BAR = 12
_CATEGORIES, _NAMED, _QUOTES, _LANGUAGES = 12, 8, 3, 5
_LISTS = (
    ("Complaints", Feeling.COMPLAINT, _STYLES[Polarity.NEGATIVE]),
    ("Requests", Feeling.REQUEST, ""),
    ("Praise", Feeling.PRAISE, _STYLES[Polarity.POSITIVE]),
)


def plain_table(*headings: str, left: Sequence[int] = (0,)) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for position, heading in enumerate(headings):
        table.add_column(heading, justify="left" if position in left else "right", overflow="fold")
    return table


def show_opinions(result: Result) -> None:
    table = plain_table("Aspect", "Words", "Category", "Polarity", "Confidence", left=range(4))
    for opinion in result.analysis.opinions:
        table.add_row(
            shown(opinion.aspect.text) if opinion.aspect else shown("(implied)", "dim"),
            shown(opinion.expression.text if opinion.expression else ""),
            shown(opinion.category or ""),
            shown(opinion.polarity, _STYLES[opinion.polarity]),
            f"{opinion.confidence:.2f}",
        )
    Console().print(table if table.rows else shown(result.error or "No opinions found."))
    for opinion in result.analysis.opinions:
        if opinion.explanation:
            Console().print(_explained(opinion, opinion.explanation))


def _explained(opinion: Opinion, found: Explanation) -> Text:
    subject = opinion.aspect.text if opinion.aspect else opinion.category
    words = ", ".join(f"{word.text} ({word.score:.2f})" for word in found.words) or "none"
    lines = [
        Text.assemble(shown(f"{subject}, {opinion.polarity}: ", "bold"), highlighted(opinion)),
        shown(f"  Words: {words}. {_MODES[found.mode]}", "dim"),
    ]
    if found.entities and opinion.entity and found.mode in (Mode.GRAPH, Mode.BOTH):
        related = ", ".join(f"{each.label} ({each.score:.2f})" for each in found.entities)
        lines.append(shown(f"  Related to {opinion.entity.label}: {related}.", "dim"))
    return Text("\n").join(lines)


def highlighted(opinion: Opinion) -> Text:
    """The sentence, with the aspect underlined and the explanation's words marked."""
    if opinion.sentence is None:
        return Text()
    line, origin = shown(opinion.sentence.text), opinion.sentence.start
    marked: list[tuple[Span, str]] = [(opinion.aspect, "underline")] if opinion.aspect else []
    for word in opinion.explanation.words if opinion.explanation else ():
        marked.append((word, f"bold reverse {_STYLES[opinion.polarity]}"))
    for span, style in marked:
        line.stylize(style, max(span.start - origin, 0), span.end - origin)
    return line


def show_summary(summary: Summary) -> None:
    console = Console()
    if not summary.opinions:
        console.print("No opinions found.")
        return
    counts = summary.counts()
    if categories := counts.ranked("category")[:_CATEGORIES]:
        console.print(_category_table([*map(counts.tally, categories)], console.options.ascii_only))
    for title, feeling, style in _LISTS:
        if not (found := leaders(counts, feeling, _NAMED)):
            continue
        top = ", ".join(f"{each.heading.label} ({each.reviews:,})" for each in found)
        console.print(shown(f"{title}: ", f"bold {style}") + shown(top))
        quoted = [each.heading for each in found if each.heading.kind == "topic"]
        for heading in (quoted or counts.ranked("category", feeling))[:_QUOTES]:
            if opinion := summary.best_quote(heading, feeling):
                quote = highlighted(opinion)
                ending = '..."' if len(quote) > 200 else '"'
                label = shown(f"  {heading.label}: ", "dim")
                console.print(Text.assemble(label, '"', quote[:200], ending))
        console.print()


def closing_line(summary: Summary) -> str:
    dropped = " (left out of the totals)" if summary.duplicates_dropped else ""
    warned = f", {summary.warned:,} with warnings" if summary.warned else ""
    languages = ", ".join(
        f"{count:,} {LANGUAGE_NAMES.get(code or '', code or 'unknown')}"
        for code, count in summary.foreign.most_common(_LANGUAGES)
    )
    if foreign := summary.foreign.total():
        warned += f", {foreign:,} left out as in another language ({languages})"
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


def _category_table(tallies: Sequence[Tally], ascii_only: bool) -> Table:
    table = plain_table("Reviews about", "Negative", "", "Positive", "Neutral", left=(0, 2, 3))
    if has_requests := any(tally.requests for tally in tallies):
        table.add_column("Requests", justify="right")
    largest = max(max(tally.negative, tally.positive, 1) for tally in tallies)

    def bar(count: int) -> str:
        return ("#" if ascii_only else "█") * -(-count * _BAR // largest)

    for tally in tallies:
        bars = Text.assemble(
            (bar(tally.negative).rjust(_BAR), _STYLES[Polarity.NEGATIVE]),
            ("|", "dim"),
            (bar(tally.positive).ljust(_BAR), _STYLES[Polarity.POSITIVE]),
        )
        counts = [tally.positive, tally.neutral, *([tally.requests] if has_requests else [])]
        table.add_row(shown(tally.label), f"{tally.negative:,}", bars, *map("{:,}".format, counts))
    return table
