"""The library's messages, as someone without a terminal should read them."""

import re
from pathlib import Path

_REWORDED = (
    (
        r"Give --date-order dmy or --date-order mdy, or --date-column none\.",
        "Choose the date order.",
    ),
    (r", or repeat that flag to analyse several", ", or several"),
    (r"give --encoding", "choose another encoding"),
    (r" with `aspectra analyze --categories`", ""),
    (r"Drop --sheet", "Choose no sheet"),
)
_FLAG = re.compile(r"(?<![\w'-])--([a-z]+(?:-[a-z]+)*)")


def plainly(message: str, folder: Path) -> str:
    """With settings for flags, and without the paths of the files under `folder`."""
    message = re.sub(rf"{re.escape(str(folder))}(?:[/\\][\w-]+(?=[/\\]))*[/\\]?", "", message)
    for old, new in _REWORDED:
        message = re.sub(old, new, message)
    message = _FLAG.sub(lambda flag: f"the “{flag[1].replace('-', ' ')}” setting", message)
    return message.encode(errors="replace").decode()


def size_in_words(count: int) -> str:
    return f"{count / 1e6:g} MB" if count >= 1e6 else f"{count:,} bytes"
