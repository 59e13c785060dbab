"""Tell an answer from what stands in the place of one.

"No problems" and "no complaints" are praise, so they are answers.
"""

import re

_LONGEST = 100
_MARKS_ALONE = re.compile(r"[\s_\u2010-\u2015-]*+|[.,?/\u2026]{1,3}|\\n")
_APOSTROPHES = re.compile("['\u2019`]")
_PUNCTUATION = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2015\u2026]+")

_FURTHER = r"(?:(?:further|other|more|additional|particular|specific|real) )?"
_REMARK = (
    r"(?:comments?|remarks?|answers?|responses?|reply|opinions?|thoughts|ideas?|feedback|notes"
    r"|suggestions?|recommendations?|questions?|review(?: text)?|text|data|reasons?"
    r"|positives?|negatives?|pros?|cons?|likes|dislikes)"
)
_SAY = r"(?:add|say|report|mention|note|suggest|comment(?: on)?|share|declare)"
_ANY = rf"(?:any(?:thing)?|one|a thing|any {_FURTHER}{_REMARK})"
_PHRASES = (
    # What programs write.
    r"n ?a|nan|null|nil|undefined|x{1,3}",
    r"(?:(?:intentionally )?left )?(?:blank|empty)(?: on purpose)?|missing value",
    r"not (?:applicable|answered|stated|provided|given|specified|asked|relevant)|does not apply",
    r"(?:respondent |question )?skipped(?: (?:this )?question)?|unanswered",
    r"(?:did not|didnt|(?:declined?|refused?) to|(?:prefer|chose) not to|(?:would )?rather not)"
    r" (?:answer|say|comment)",
    r"(?:this |the )?(?:guest|user|customer|reviewer) (?:did not|didnt) (?:leave|write) a"
    r" (?:comment|review)(?: and has left just a rating)?",
    rf"(?:(?:i have|there (?:is|are)) )?no {_FURTHER}{_REMARK}"
    r"(?: (?:given|provided|entered|left|available))?(?: for this review)?",
    # What people write.
    r"no|nope|not really|not sure|unsure|idk|dunno|(?:do not|dont) know|thats (?:all|it)",
    r"(?:i have |there is )?(?:none|nothing|nowt)(?: (?:else|more|further|much))?",
    rf"(?:cant|cannot|can not|couldnt) think of {_ANY}(?: else)?|not that i can think of",
    rf"(?:do not|dont) have {_ANY}",
    r"(?:(?:please )?see|same as|as(?: per)?) (?:above|below|(?:my |the )?(?:previous|last)"
    r"(?: (?:answer|question|comment|response)s?)?)",
)
_AFTER = (
    rf"to {_SAY}|(?:that )?(?:comes?|springs?) to mind|(?:that )?i can think of|really|at all"
    r"|in particular|specific|(?:at|for) (?:this time|the moment|present|this point|now)|right now"
    r"|so far|yet|to me|from me|here|sorry|thanks|thank you"
)
_NO_ANSWER = re.compile(rf"(?:(?:no|sorry|i|id) )*(?:{'|'.join(_PHRASES)})(?: (?:{_AFTER}))*")


def is_blank(text: str) -> bool:
    """Whether a text is empty, or only says that there is no answer."""
    text = text.strip()
    if len(text) > _LONGEST:
        return _MARKS_ALONE.fullmatch(text) is not None
    text = text.lower()
    words = _PUNCTUATION.sub(" ", _APOSTROPHES.sub("", text)).strip()
    return bool(_MARKS_ALONE.fullmatch(text) or _NO_ANSWER.fullmatch(words))
