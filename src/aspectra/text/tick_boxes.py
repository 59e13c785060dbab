"""A filled-in form says only what is ticked."""

import re
from collections.abc import Iterator, Sequence

from aspectra.text.markup import Edit

_TICKED = r"[☑☒🗹🗷]|\[ ?[xX✓✔]\ufe0f? ?\]"
_UNTICKED = r"☐|\[[ _]{1,2}\]"
_PLAIN_BOX = re.compile(rf"(?:(?P<ticked>{_TICKED})|{_UNTICKED})\ufe0f?")
# These are also bullets and ornaments, so they are boxes only in a text that has both kinds.
_ANY_BOX = re.compile(
    rf"(?:(?P<ticked>{_TICKED}|[✅✔✓■🔳]|\([xX]\))|{_UNTICKED}|[□◻⬜🔲]|\( \)|\[\])\ufe0f?"
)
_LINE = re.compile(r"[^\n]++\n?")
_BULLET = " -*•"
# A form that has lost its line breaks runs on into the next heading, or into the review.
_OPTION_END = re.compile(r"(?<=[.!?]) |--|\n|\Z")
_QUESTION = re.compile(r".*[:?.!]")


def keep_ticked(text: str) -> Iterator[Edit]:
    """Hide each unticked box with its option, and each ticked box's mark."""
    both_kinds = len({bool(box["ticked"]) for box in _ANY_BOX.finditer(text)}) == 2
    pattern = _ANY_BOX if both_kinds else _PLAIN_BOX
    count = len(pattern.findall(text))
    for line in _LINE.finditer(text) if count else ():
        if not (boxes := list(pattern.finditer(line[0]))):
            continue
        leading = not line[0][: boxes[0].start()].strip(_BULLET)
        if count == 1 and not leading:  # prose about a box
            continue
        trailing = not leading and not line[0][boxes[-1].end() :].strip()
        options = (_options_before if trailing else _options_after)(line[0], boxes)
        edits = [
            Edit(*(box.span() if box["ticked"] else option), " ")
            for box, option in zip(boxes, options, strict=True)
        ]
        rest = line[0][: edits[0].start] + line[0][edits[-1].end :]
        if not rest.strip(_BULLET + "\n") and not any(box["ticked"] for box in boxes):
            edits = [Edit(0, len(line[0]), "")]
        yield from (Edit(line.start() + e.start, line.start() + e.end, e.text) for e in edits)


def _options_after(line: str, boxes: Sequence[re.Match[str]]) -> Iterator[tuple[int, int]]:
    for box, stop in zip(boxes, [*(box.start() for box in boxes[1:]), len(line)], strict=True):
        end = _OPTION_END.search(line, box.end(), stop)
        yield box.start(), end.start() if end else stop


def _options_before(line: str, boxes: Sequence[re.Match[str]]) -> Iterator[tuple[int, int]]:
    for start, box in zip([0, *(box.end() for box in boxes)], boxes, strict=False):
        question = _QUESTION.match(line, start, box.start())
        yield question.end() if question else start, box.end()
