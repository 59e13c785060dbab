"""English words that hold a sentence together and are never the reason for an opinion."""

# Words that deny, limit or wish, such as "not", "too", "but" and "would", are reasons.
_FILLERS = frozenset(
    """a about also am an and are as at be because been being by did do does for from had has have
    having he her here hers him his i i'd i'll i'm i've in into is it it's its me my of on or our
    ours she so than that that's the their theirs them then there there's these they they're this
    those to us was we we're we've were what when where which while who whom with you you're your
    yours""".split()
)


def is_filler(word: str) -> bool:
    return word.lower() in _FILLERS
