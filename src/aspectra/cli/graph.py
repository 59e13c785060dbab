"""`aspectra graph`."""

from typing import Annotated

import typer

from aspectra.cli.console import ConsoleMonitor, say
from aspectra.cli.options import Command, ThreadsOption

graph = typer.Typer(help="Work with knowledge graphs.", no_args_is_help=True, rich_markup_mode=None)


@graph.command(cls=Command)
def build(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="Labelled files, benchmarks, DBpedia dumps, WordNet, edge lists or taxonomies.",
        ),
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", help="The graph folder to write.")
    ],
    language: Annotated[
        str, typer.Option(metavar="CODE", help="The language of the labels to take from a dump.")
    ] = "en",
    threads: ThreadsOption = None,
) -> None:
    """Number, cluster and store a knowledge graph."""
    from aspectra.graph.build.api import build_graph

    facts = build_graph(
        sources, output, language=language, threads=threads, monitor=ConsoleMonitor()
    )
    say(
        f"Wrote {output}: {facts.entities:,} entities, {facts.aliases:,} aliases and "
        f"{facts.edges:,} edges. The largest component has {facts.clustered:,} entities in "
        f"{facts.clusters:,} clusters (modularity {facts.modularity:.2f})."
    )
