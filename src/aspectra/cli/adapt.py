"""`aspectra adapt`."""

from typing import Annotated

import typer

from aspectra.cli.console import ConsoleMonitor, resumable


def adapt(
    reviews: Annotated[
        list[str], typer.Argument(metavar="REVIEWS...", help="Files of unlabelled reviews.")
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", help="The encoder folder to write.")
    ],
    encoder: Annotated[
        str, typer.Option(metavar="HUB_ID", help="An encoder with a masked-word head.")
    ] = "google-bert/bert-base-uncased",
    text_column: Annotated[
        str | None, typer.Option(metavar="C", help="The column of reviews. Default: detected.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="Take N of the reviews, at random.")
    ] = None,
    epochs: Annotated[int, typer.Option(metavar="N", help="Passes over the reviews.")] = 1,
    seed: Annotated[int, typer.Option(metavar="N", help="For the order and the masks.")] = 0,
) -> None:
    """Teach an encoder your reviews' language, for `train --encoder`. The same command resumes."""
    from aspectra.training import api

    with resumable():
        api.adapt(
            reviews,
            output,
            encoder=encoder,
            text_column=text_column,
            limit=limit,
            epochs=epochs,
            seed=seed,
            monitor=ConsoleMonitor(),
        )
