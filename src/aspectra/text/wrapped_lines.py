"""Tell a line that was broken in mid-sentence from one that ends."""

import re
from collections.abc import Iterator

from aspectra.text.markup import Edit

# A line as long as this was wrapped by a program, and not ended by its writer.
WRAPPED_LINE = 60

_CANNOT_END = frozenset(
    """a an the my our your their its every and but or nor because although if whether unless than
    of to from at by into onto not never no very really extremely quite rather is are was were am
    be been being has have had will would could should i we they he she which whose""".split()
)
# "Easy to deal with" is whole, so these go on only into the start of a noun phrase.
_PREPOSITIONS = frozenset("with without for in on about as like after before over".split())
_DETERMINERS = frozenset("a an the my our your their its his her this these any".split())
_BREAK = re.compile(r"\n *+(?![a-zA-Z][.)] |[ivx]{1,4}[.)] |[ox] )(?=([^\W\d_]++)(?!:))")
_LAST_WORD = re.compile(r"(?<![\w'-])[A-Za-z']++\Z")


def join_wrapped_lines(text: str) -> Iterator[Edit]:
    """A space for each line break inside a sentence. A list item or a heading is never joined."""
    for match in _BREAK.finditer(text):
        line = text[text.rfind("\n", 0, match.start()) + 1 : match.start()].strip()
        if _goes_on(line, match[1]):
            yield Edit(match.start(), match.start() + 1, " ")


def _goes_on(line: str, following: str) -> bool:
    last = match[0] if (match := _LAST_WORD.search(line[-20:])) else ""
    if last != "I" and " " in line and last[:1].isupper():  # "Plan A", "a big NO"
        last = ""
    last = last.lower()
    unfinished = last in _CANNOT_END or last.endswith("n't")
    if len(line) >= WRAPPED_LINE:
        return unfinished or (following.islower() and (line[-1].isalnum() or line[-1] in ",;"))
    if not following.islower() or last == "no":  # "Would I return? no"
        return False
    return unfinished or (last in _PREPOSITIONS and following in _DETERMINERS)
