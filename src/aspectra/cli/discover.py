"""`aspectra discover`."""

import textwrap
from typing import Annotated

import typer
from rich.console import Console

from aspectra.cli.console import ConsoleMonitor, say, shown
from aspectra.cli.options import (
    DeviceOption,
    EncodingOption,
    LimitOption,
    ModelOption,
    SheetOption,
    TextColumnOption,
    ThreadsOption,
)


def discover(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Reviews, or - for standard input.")],
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="TOML", help="The codebook, for --categories."),
    ] = None,
    text_column: TextColumnOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    limit: LimitOption = None,
    model: ModelOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = "cpu",
) -> None:
    """Find the categories that a file's reviews speak of, and draft a codebook."""
    from aspectra.cli.display import plain_table
    from aspectra.jobs.discover import discover

    found = discover(
        file,
        output,
        text_column=text_column or (),
        sheet=sheet,
        encoding=encoding,
        limit=limit,
        model=model,
        threads=threads,
        device=device,
        monitor=ConsoleMonitor(),
    )
    table = plain_table("Category", "Reviews", "For example", left=(0, 2))
    for each in found.categories:
        quote = (
            f'"{textwrap.shorten(each.examples[0], 120, placeholder="...")}"'
            if each.examples
            else ""
        )
        table.add_row(shown(each.name), f"{each.reviews:,}", shown(quote, "dim"))
    Console().print(table)
    then = f"Wrote {output}: edit it, and give it to --categories." if output else "-o saves them."
    say(f"{len(found.categories)} categories in {found.reviews:,} reviews. {then}")
