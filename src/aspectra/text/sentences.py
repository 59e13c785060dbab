"""Split cleaned text into sentences, as reviewers type them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import sentencex

from aspectra.text.pros_cons import run_on_headings
from aspectra.text.wrapped_lines import WRAPPED_LINE

# sentencex never ends a sentence inside quotes or brackets. In reviews these are often inch
# marks, or wrap the whole text, so it does not get to see them.
_ENCLOSING = re.compile(r"""["()\[\]«»]|(?<!\w)'|'(?!\w)""")
_OPENERS = "the|it|its|i|my|we|they|this|but|and|very|not|so|also"
_RUN_TOGETHER = re.compile(
    rf"(?<=[^\W\d_]{{2}})(?:[!?][.!?]*+(?=[^\W\d_])|\.++(?=[A-Z][a-z]|(?:{_OPENERS}|I)[ ']))"
)
_ANSWER_NO = re.compile(r"\b[Nn]o\.(?= +[A-Z])")
_LINE_BREAK = re.compile(r"\n\s*+")


def split_sentences(
    text: str, *, unbroken: Sequence[tuple[int, int]] = (), language: str = "en"
) -> list[tuple[int, int]]:
    """The start and end of each sentence. Together they hold all but the white space.

    No sentence ends inside an `unbroken` stretch. `language` is an ISO 639-1 code.
    """
    cuts = {0, len(text), *run_on_headings(text)}
    for start, end in pairwise([0, *_line_ends(text), len(text)]):
        cuts.add(end)
        cuts.update(start + cut for cut in _cuts_in_line(text[start:end], language))
    for start, end in unbroken:
        cuts.difference_update(range(start + 1, end))
    sentences = []
    for start, end in pairwise(sorted(cuts)):
        piece = text[start:end]
        if stripped := piece.strip():
            start += len(piece) - len(piece.lstrip())
            sentences.append((start, start + len(stripped)))
    return sentences


def _line_ends(text: str) -> Iterator[int]:
    """A line break ends a sentence, unless a long line was wrapped in the middle of one."""
    line_start = 0
    for match in _LINE_BREAK.finditer(text):
        wrapped = (
            match[0].count("\n") == 1
            and match.start() - line_start >= WRAPPED_LINE
            and text[match.end() : match.end() + 1].islower()
        )
        if not wrapped:
            yield match.end()
        line_start = match.end()


def _cuts_in_line(line: str, language: str) -> Iterator[int]:
    for pattern in (_RUN_TOGETHER, _ANSWER_NO):
        yield from (match.end() for match in pattern.finditer(line))
    masked = _ENCLOSING.sub(" ", line).replace("\n", " ")
    position = 0
    for piece in sentencex.segment(language, masked)[:-1]:
        found = masked.find(piece, position)
        if found < 0:
            return
        position = cut = found + len(piece)
        # An opening quote or bracket belongs to the next sentence.
        while cut > found and masked[cut - 1] != line[cut - 1] and line[cut - 1] != "\n":
            cut -= 1
        yield cut
