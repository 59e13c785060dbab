"""`aspectra report`."""

from typing import Annotated

import typer

from aspectra.cli.console import ConsoleMonitor, say
from aspectra.cli.options import ByOption, DateColumnOption, DateOrderOption, RatingColumnOption


def report(
    results: Annotated[
        list[str],
        typer.Argument(
            metavar="RESULTS...",
            help="What `aspectra analyze` wrote; a table may be edited. Several are compared.",
        ),
    ],
    output: Annotated[str, typer.Option("--output", "-o", metavar="HTML", help="The page.")],
    by: ByOption = None,
    date_column: DateColumnOption = None,
    rating_column: RatingColumnOption = None,
    date_order: DateOrderOption = None,
    min_confidence: Annotated[
        float, typer.Option(metavar="P", help="Leave out opinions that are less sure than this.")
    ] = 0.0,
    categories: Annotated[
        str | None, typer.Option(metavar="CODEBOOK", help="Apply this codebook's rules first.")
    ] = None,
) -> None:
    """Write a report from saved results, as one HTML file that works offline."""
    from aspectra.report.api import write_report

    write_report(
        results,
        output,
        by=by,
        date_column=date_column,
        rating_column=rating_column,
        date_order=date_order,
        min_confidence=min_confidence,
        categories=categories,
        monitor=ConsoleMonitor(),
    )
    say(f"Wrote {output}.")
