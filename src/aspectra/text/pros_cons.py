"""Find a review's "Pros" and "Cons" lists: "Battery life" means nothing without its heading."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

Heading = Literal["Pros:", "Cons:", "Suggestions:"]

_PROS = (
    r"pros?|pro's|positives|likes|advantages|upsides|pluses|strengths|the good"
    r"|good (?:points|things)|what (?:i|we) (?:liked?|loved?)"
)
_CONS = (
    r"cons?|con's|negatives|dislikes|disadvantages|drawbacks|downsides|minuses|weaknesses|the bad"
    r"|bad (?:points|things)|what (?:i|we) (?:disliked?|hated?|(?:do|did)(?:n't| not) like)"
)
_HEADING = re.compile(
    rf"[\W_]{{0,8}}(?:the )?(?:(?P<pros>{_PROS})|{_CONS})[*_ ]{{0,4}}"
    r"(?::|[-\u2013\u2014](?!\w)|\.*$)",
    re.IGNORECASE,
)
# Scraped reviews often lose their line breaks. "MacBook Pro:" and "pros and cons:" are no headings.
_RUN_ON = re.compile(r"(?<!and )(?<![&/] )(?<!/)(?<!no )(?<!the )\b(?:pros|cons) ?:", re.IGNORECASE)
_CLOSING = re.compile(
    r"[\W_]{0,8}(?:(?:overall|verdict|summary|conclusion|bottom line|all in all|final|update|edit"
    r"|in (?:short|all|summary|conclusion)|other ?(?:than|wise|thoughts))\b|[\w ]{1,30}:$)",
    re.IGNORECASE,
)
_EMPTY = re.compile(
    r"[\W_]*(?:none(?! of)|nil|n/?a|nothing(?: (?:so far|yet|really|at all|to \w+))?\W*$"
    r"|no \w{0,3}cons)\b",
    re.IGNORECASE,
)
_BULLET = re.compile(r"[-+•\u2013]|\*(?!\*)|\d{1,2}[.)]")
# On a heading's own line, a longer sentence after the first is the review going on. So is one
# that turns, or speaks of the whole.
_LONGEST_ITEM = 6
_GOING_ON = re.compile(r"\b(?:but|though|still|anyway|however|it|this|i)\b", re.IGNORECASE)


def run_on_headings(text: str) -> Iterator[int]:
    """Where a heading starts in the middle of a line."""
    for match in _RUN_ON.finditer(text):
        before = text[max(0, match.start() - 8) : match.start()].rpartition("\n")[2]
        if any(map(str.isalnum, before)):
            yield match.start()


def is_heading(sentence: str) -> bool:
    """Whether a sentence is a heading and nothing more."""
    match = _HEADING.match(sentence)
    return match is not None and not any(map(str.isalnum, sentence[match.end() :]))


def _goes_on(sentence: str) -> bool:
    return len(sentence.split()) > _LONGEST_ITEM or _GOING_ON.search(sentence) is not None


def headings_over(text: str, sentences: Sequence[tuple[int, int]]) -> Iterator[Heading | None]:
    """The heading that each sentence stands under.

    A list ends at another heading, at a word such as "Overall", or at a blank line that no bullet
    follows. One that opens with "none" has no items.
    """
    heading: Heading | None = None
    items, inline, previous_end = 0, False, 0
    for start, end in sentences:
        sentence, breaks = text[start:end], text.count("\n", previous_end, start)
        previous_end, inline = end, inline and not breaks
        if match := _HEADING.match(sentence):
            heading, items, inline = "Pros:" if match["pros"] else "Cons:", 0, True
            sentence = sentence[match.end() :]
        elif not _BULLET.match(sentence) and (
            _CLOSING.match(sentence) or (items and (breaks > 1 or (inline and _goes_on(sentence))))
        ):
            heading = None
        if heading and not items and _EMPTY.match(sentence):
            heading = None
        # A lone bullet or number is not yet the item that it introduces.
        if any(map(str.isalpha, sentence)):
            items += 1
        elif not match:
            items = 0
        yield heading
