"""`aspectra train`."""

from typing import Annotated

import typer

from aspectra.cli.console import ConsoleMonitor, resumable
from aspectra.cli.options import LinkerOption


def train(
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", help="The model folder to write.")
    ],
    labels: Annotated[
        list[str] | None,
        typer.Argument(metavar="LABELS...", help="Labelled files, or benchmarks' names."),
    ] = None,
    recipe: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="A packaged recipe, or a TOML file. By default, fine-tune the bundled model.",
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="HUB_ID", help="A Hugging Face encoder, or a model to start from."),
    ] = None,
    graph: Annotated[
        str | None, typer.Option(metavar="DIR", help="A folder from `aspectra graph build`.")
    ] = None,
    reviews: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="Keep the entities that these reviews mention. Repeatable."
        ),
    ] = None,
    linker: LinkerOption = None,
    explain: Annotated[bool, typer.Option("--explain", help="Fit the explainers too.")] = False,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="Override the recipe's.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Override the recipe's.")] = None,
    keep_checkpoint: Annotated[
        bool, typer.Option("--keep-checkpoint", help="Keep DIR.checkpoint, to export again.")
    ] = False,
) -> None:
    """Train a model and export it. After an interruption, the same command resumes."""
    from aspectra.training import api

    with resumable():
        api.train(
            labels or (),
            output,
            recipe=recipe,
            encoder=encoder,
            graph=graph,
            reviews=reviews or (),
            linker=linker,
            explain=explain,
            epochs=epochs,
            seed=seed,
            keep_checkpoint=keep_checkpoint,
            monitor=ConsoleMonitor(),
        )
