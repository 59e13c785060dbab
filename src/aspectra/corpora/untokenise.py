"""Undo a corpus's tokenising, because users' text is not tokenised."""

from collections.abc import Sequence

_CLITICS = frozenset(["s", "t", "m", "d", "re", "ve", "ll"])
_JOINS_LEFT = frozenset([*".,;:!?)]%", "n't", *(f"'{clitic}" for clitic in _CLITICS)])
_JOINS_RIGHT = frozenset("([$£€#")


def untokenise(tokens: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """The text as a person would type it, and where each token lies in it."""
    text = ""
    offsets = []
    join_next, in_quotes = True, False
    for i, token in enumerate(tokens):
        before = tokens[i - 1] if i else ""
        after = tokens[i + 1] if i + 1 < len(tokens) else ""
        infix = (token in ("'", "\u2019") and after.lower() in _CLITICS) or (
            token in (".", ",", ":") and before.isdigit() and after.isdigit()
        )
        in_quotes ^= token == '"'
        joins_left = (
            infix
            or token.lower() in _JOINS_LEFT
            or not token.strip(".!?")
            or (token == '"' and not in_quotes)
        )
        text += "" if join_next or joins_left else " "
        offsets.append((len(text), len(text) + len(token)))
        text += token
        join_next = infix or token in _JOINS_RIGHT or (token == '"' and in_quotes)
    return text, offsets
