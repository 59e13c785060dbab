"""`aspectra serve`."""

import logging
from typing import Annotated

import typer

from aspectra.cli.console import ConsoleMonitor
from aspectra.cli.options import CategoriesOption, DeviceOption, ModelOption, ThreadsOption


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="0 takes any free one.")] = 8000,
    model: ModelOption = None,
    categories: CategoriesOption = "auto",
    api_key: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="Require it. ASPECTRA_API_KEY hides it from `ps`."),
    ] = None,
    threads: ThreadsOption = None,
    device: DeviceOption = "cpu",
) -> None:
    """Serve the model over HTTP, with a page to try it on."""
    from aspectra.server import api

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("aspectra.server").setLevel(logging.INFO)
    api.serve(
        host=host,
        port=port,
        model=model,
        categories=categories,
        api_key=api_key,
        threads=threads,
        device=device,
        monitor=ConsoleMonitor(),
    )
