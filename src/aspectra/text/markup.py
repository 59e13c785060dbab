"""Hide markup from the model while remembering where each character came from."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_BLOCK_TAGS = (
    "article|blockquote|body|br|center|dd|div|dl|dt|footer|h[1-6]|head|header|hr|html|li|ol|p|"
    "pre|section|table|tbody|td|th|thead|title|tr|ul"
)
_INLINE_TAGS = (
    "a|abbr|b|big|code|del|em|font|i|img|input|ins|label|link|mark|meta|o:p|s|script|small|span|"
    "strike|strong|style|sub|sup|u|video|wbr"
)
# A tag needs a known name and name=value attributes, so "<b and c>" or "<3" stays text. Every
# repeat is bounded or possessive, which keeps the scan linear.
_ATTRIBUTES = r"""(?:\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++)){0,30}+\s*+/?"""
_MARKUP = re.compile(
    rf"(?P<block></?(?:{_BLOCK_TAGS}){_ATTRIBUTES}>|&lt;br\s?/?&gt;)"
    r"|(?P<hidden><!--[^<>]*+>|<(?P<code>script|style)\b[^<>]*+>[^<]*+</(?P=code)>"
    rf"|</?(?:{_INLINE_TAGS}){_ATTRIBUTES}>|\[/?(?:b|i|u|quote|url)(?:=[^\s\[\]]++)?\]"
    r"|[\u00ad\u200b\ufeff])"
    r"|(?P<gap>\bhttps?://[^\s<>\"]*[^\s<>\".,;:!?)]|\[\[(?:ASIN|VIDEOID):\w++|\x1b\[[0-9;]{0,20}m)"
    r"|(?P<entity>&(?:amp;)?(?:[a-z][a-z0-9]{1,30}|#[0-9]{1,7}|#x[0-9a-f]{1,6});)",
    re.IGNORECASE,
)
# One character for one, so offsets hold. The corpora are typed with straight quotes, the
# tokenizer cannot take half a surrogate pair, and it would join words across a control code.
_PLAIN = {
    **dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), *range(0xD800, 0xE000)], " "),
    **dict.fromkeys(map(ord, "\n\r\v\f\x85\u2028\u2029"), "\n"),
    **dict.fromkeys(map(ord, "\u2018\u2019\u02bc\u00b4\x91\x92"), "'"),
    **dict.fromkeys(map(ord, "\u201c\u201d\x93\x94"), '"'),
}


class Edit(NamedTuple):
    """`text` takes the place of `start:end`, and each of its characters stands for all of that."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Cleaned:
    """Text without markup. Its character i stands for the original's `starts[i]:ends[i]`."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]
    original: str

    def to_original(self, start: int, end: int) -> tuple[int, int]:
        """Where a non-empty stretch of the cleaned text lies in the original."""
        return self.starts[start], self.ends[end - 1]

    def from_original(self, start: int, end: int) -> tuple[int, int]:
        """The cleaned characters that overlap a stretch of the original; may be empty."""
        return bisect_right(self.ends, start), bisect_left(self.starts, end)

    def edited(self, edits: Iterable[Edit]) -> "Cleaned":
        """The text after `edits`, which are in order and do not overlap."""
        pieces: list[str] = []
        starts: list[int] = []
        ends: list[int] = []
        done = 0

        def keep(stop: int) -> None:
            pieces.append(self.text[done:stop])
            starts.extend(self.starts[done:stop])
            ends.extend(self.ends[done:stop])

        for start, end, text in edits:
            if text == self.text[start:end]:
                continue
            keep(start)
            pieces.append(text)
            # What is only inserted goes with the character before it.
            left, right = self.to_original(min(start, end - 1), end)
            starts.extend([left] * len(text))
            ends.extend([right] * len(text))
            done = end
        if not pieces:
            return self
        keep(len(self.text))
        return Cleaned("".join(pieces), starts, ends, self.original)


def clean(text: str) -> Cleaned:
    """Drop tags and web addresses, decode entities, and turn block tags into blank lines."""
    whole = Cleaned(text, range(len(text)), range(1, len(text) + 1), text)
    bare = whole.edited(Edit(*match.span(), _replace(match)) for match in _MARKUP.finditer(text))
    return Cleaned(_plain(bare.text), bare.starts, bare.ends, text)


def _replace(match: re.Match[str]) -> str:
    if match["entity"]:
        # Twice, because exports often escape text that was already escaped.
        decoded = html.unescape(html.unescape(match[0]))
        return decoded if len(decoded) <= 2 else match[0]
    return "\n\n" if match["block"] else " " if match["gap"] else ""


def _plain(text: str) -> str:
    return text.replace("\r\n", " \n").translate(_PLAIN)
