"""Tell an answer from what stands in the place of one."""

import re

# What people and programs write in place of an answer.
_NO_ANSWER = re.compile(r"\s*+(?:#?n/?a|nan|null|none|nil|-+|\\n)?\s*+", re.IGNORECASE)


def is_blank(text: str) -> bool:
    return _NO_ANSWER.fullmatch(text) is not None
