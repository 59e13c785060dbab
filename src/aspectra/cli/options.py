"""Flags that several commands share."""

from typing import Annotated

import typer

ModelOption = Annotated[
    str | None,
    typer.Option(metavar="M", help="A model folder or Hugging Face id. Default: the bundled one."),
]
DeviceOption = Annotated[str, typer.Option(metavar="cpu|cuda", help="Where the encoder runs.")]
ThreadsOption = Annotated[
    int | None, typer.Option(metavar="N", help="Workers. Default: one for each core.")
]
CategoriesOption = Annotated[
    str,
    typer.Option(
        metavar="auto|SCHEME|a,b,c|FILE",
        help="A scheme (general, restaurants, hotels, laptops, phones), your own categories, or a "
        "file of them.",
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
    typer.Option(metavar="C", help="In the report, compare this column's products or branches."),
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
