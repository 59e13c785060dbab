"""Flags that several commands share."""

from collections import Counter
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from aspectra.errors import InputError

ModelOption = Annotated[
    str | None,
    typer.Option(
        metavar="M", help="fast, a model folder or a Hugging Face id. Default: the bundled model."
    ),
]
DeviceOption = Annotated[str, typer.Option(metavar="cpu|cuda", help="Where the encoder runs.")]
ThreadsOption = Annotated[
    int | None, typer.Option(metavar="N", help="Workers. Default: one for each core.")
]
TextColumnOption = Annotated[
    list[str] | None,
    typer.Option(metavar="C", help="The column of reviews. Repeat it to read several."),
]
SheetOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="A workbook's sheet, by name or number.")
]
EncodingOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The file's encoding. Default: detected.")
]
LimitOption = Annotated[int | None, typer.Option(metavar="N", help="Take the first N records.")]
CategoriesOption = Annotated[
    str,
    typer.Option(
        metavar="auto|SCHEME|a,b,c|FILE",
        help="A scheme (such as general, apps, shops or restaurants), your own categories, a file "
        "of them, or a codebook.",
    ),
]
LinkerOption = Annotated[
    str | None,
    typer.Option(
        metavar="offline|wikifier|spotlight",
        help="What links terms to a model's entities. The last two send sentences to that service.",
    ),
]
ByOption = Annotated[
    str | None,
    typer.Option(
        metavar="C|file|column",
        help="In the report, compare this column's products, branches or periods, or the results "
        "files, or the text columns.",
    ),
]
DateColumnOption = Annotated[
    str | None, typer.Option(metavar="C|none", help="The report's dates. Default: found.")
]
RatingColumnOption = Annotated[
    str | None, typer.Option(metavar="C|none", help="The report's ratings. Default: found.")
]
DateOrderOption = Annotated[
    str | None, typer.Option(metavar="dmy|mdy", help="How to read a date such as 3/4/25.")
]


class Command(TyperCommand):
    """Of a repeated flag only the last counts, which for an output would lose a file unnoticed."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for flag, count in Counter(given).items():
            if count > 1 and flag.name in ("output", "report"):
                raise InputError(f"{flag.opts[0]} is given {count} times. Name one file.")
        return super().parse_args(ctx, args)
