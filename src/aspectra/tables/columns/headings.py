"""What a column's heading says about its answers: under "Cons", "The breakfast" is a complaint."""

import re
from collections.abc import Sequence

from aspectra.tables.columns.vocabulary import name_words
from aspectra.text.pros_cons import Heading

# The names that a user gives them.
HEADINGS: dict[str, Heading | None] = {
    "pros": "Pros:",
    "cons": "Cons:",
    "suggestions": "Suggestions:",
    "none": None,
}

_LIKE = r"(?:like[ds]?|love[ds]?|enjoy(?:ed)?|appreciated?|values?d?)"
_NOT = r"(?:not|n t|\w+n t|didnt|dont|doesnt|wasnt|isnt)"
_SHORT = r"(?:\w+ ){0,2}"
# Each pattern takes its words out of the heading, so that the later ones do not see them.
_RULES: Sequence[tuple[Heading | None, str]] = (
    (
        "Suggestions:",
        r"(?:suggestions?|recommendations|improvements?|ideas|wish(?:es|list)?|advice"
        r"|feature requests?)(?! score| rating)"
        r"|(?:could|can|should|would|might|needs?|must|(?:things?|areas?|what|anything) to)"
        r"(?: \w+){0,6}? (?:improv\w+|better"
        r"|differently|change[ds]?)|^improve|(?:would|d) (?:you )?(?:most )?(?:like|love)"
        r" (?:us to|to see)|(?:should|could) (?:we|be) (?:add|do|fix|start|stop|offer)\w*"
        r"|features? would you (?:like|love|want)|what is missing|what s missing",
    ),
    # These use the words of the others, and say nothing about the answer.
    (
        None,
        rf"(?:would|d) (?:you )?{_LIKE}|how (?:much |well )?(?:\w+ you {_LIKE}|good|bad|well)"
        rf"|(?:was|is|were|are) (?:\w+ ){{1,3}}like$|feel like|best (?:way|time|describes?)"
        r"|(?:if|as|anything|whatever) you like|^(?:did|do) you (?:like|enjoy|love)",
    ),
    (
        "Cons:",
        r"cons|negatives?|dislike[ds]?|disadvantages?|drawbacks?|downsides?|weakness(?:es)?"
        r"|worst|lowlights?|hated?|pain points?|frustrat\w+|disappoint\w+|annoy\w+|went wrong"
        rf"|dissatisf(?:ied|action) with|unhappy|(?:least|less) {_SHORT}(?:{_LIKE}|favou?rite"
        rf"|useful|helpful|valuable|enjoyable|satisf\w+)|{_LIKE}(?: \w+){{0,6}} least"
        rf"|{_NOT} {_SHORT}(?:{_LIKE}|good|well|happy|satisfied)|bad|poorly|badly",
    ),
    (
        "Pros:",
        r"pros|positives?|advantages?|upsides?|strengths?|highlights?|favou?rite"
        r"|the best|best (?:part|thing|aspect|feature|bit)s?|^(?:the )?good(?! to)"
        r"|(?:was|is|s) (?:\w+ )?good|good (?:things?|points|about|or|and)|(?:or|and) good"
        r"|(?:do|doing|did|done|went|goe?s?|work(?:s|ed|ing)?) (?:\w+ )?(?<!as )well"
        rf"|(?:you|i|most) (?:\w+ )?{_LIKE}|^(?:review |what )?(?:like[ds]?|loved|enjoyed)"
        r"|most (?:useful|helpful|valuable|enjoyable)",
    ),
)
_PATTERNS = [(heading, re.compile(rf"\b(?:{pattern})\b")) for heading, pattern in _RULES]
# "Comments or suggestions" are of every kind.
_MIXED = re.compile(
    r"(?:comments?|feedback|thoughts|questions|remarks) (?:(?:or|and) )+(?:\w+ )?"
    r"(?:sugg|idea|recom)"
    r"|(?:comments?|feedback) (?:\w+ )?suggestions?$"
    r"|(?:suggestions?|ideas) (?:(?:or|and) )*(?:\w+ )?(?:comments?|feedback)"
)


def read_heading(column: str, caption: str = "") -> Heading | None:
    """None when the heading leans no way, or both ways, as "What did you like or dislike?" does."""
    return _read(column) or _read(caption)


def _read(name: str) -> Heading | None:
    words = " ".join(name_words(name))
    if _MIXED.search(words):
        return None
    found = set()
    for heading, pattern in _PATTERNS:
        words, count = pattern.subn("|", words)
        if count and heading:
            found.add(heading)
    if found == {"Cons:", "Suggestions:"}:  # "What went wrong, and what could we improve?"
        return "Cons:"
    return found.pop() if len(found) == 1 else None
