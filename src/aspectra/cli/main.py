"""The `aspectra` command."""

import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from aspectra import __version__
from aspectra.cli.adapt import adapt
from aspectra.cli.analyze import analyze
from aspectra.cli.console import say
from aspectra.cli.discover import discover
from aspectra.cli.evaluate import evaluate
from aspectra.cli.graph import graph
from aspectra.cli.options import Command
from aspectra.cli.report import report
from aspectra.cli.serve import serve
from aspectra.cli.train import train
from aspectra.errors import AspectraError

# Few of our objects are in cycles, and searching at Python's rate slows the start by a tenth.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (analyze, discover, report, serve, train, evaluate, adapt):
    app.command(cls=Command)(command)
app.add_typer(graph, name="graph")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"aspectra {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find what customers praise and complain about."""


class _Stopped(BaseException):
    """A signal to end, as an exception, so that temporary files with reviews in them go."""


def _stop(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_DFL)  # a second one is obeyed at once
    raise _Stopped(number)


def _prepare_process() -> None:
    for name in ("SIGTERM", "SIGHUP"):  # Windows lacks the second, and `nohup` ignores it
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _stop)
    if sys.stdout is None:
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115 - it lasts as long as the process
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an older terminal has no emoji


def main() -> None:
    _prepare_process()
    gc.freeze()  # what the imports made is never garbage, and need not be searched for it
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        try:
            app(prog_name="aspectra")
        finally:
            sys.stdout.flush()
    except _Stopped as stopped:
        signal.raise_signal(stopped.args[0])
    except AspectraError as error:
        say(f"Error: {error}", style="red")
        sys.exit(2)
    except OSError as error:
        # Nothing more can be written, and Python would try again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            place = f" ({error.filename})" if error.filename else ""
            say(f"Error: {error.strerror or error}{place}. The output is incomplete.", style="red")
        sys.exit(2)
