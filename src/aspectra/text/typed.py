"""Respell text as people type it into the plain words that an encoder knows, keeping offsets."""

import re
from collections.abc import Iterator

from aspectra.text.markup import Cleaned, Edit, clean
from aspectra.text.pictures import (
    count_stars,
    drop_stray_modifiers,
    name_emoji,
    name_emoticons,
    spell_asterisks,
)
from aspectra.text.tick_boxes import keep_ticked
from aspectra.text.wrapped_lines import join_wrapped_lines

# UTF-8 read as Western European: one of these letters, and then more that is not ASCII.
_GARBLED = re.compile(r"[Â-ßâãïð][^\x00-\x7f]++")
_HASHTAGS = re.compile(r"(?<![\w#&/*@$%])(?:#[^\W\d_]\w++)++")
_HASHTAG_GAP = re.compile(
    r"[#_]++|(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=[A-Z][a-z])"
)
_THRICE = re.compile(r"([A-Za-z])\1\1")
_WORD = re.compile("[A-Za-z]{3,}+")
_STRETCH = re.compile(r"(.)(\1{2,}+)", re.IGNORECASE)
# "AAA", "www", "XXXL" and "VIII" are spelt so.
_MEANT = re.compile(r"(.)\1++|x++[ls]|[xv]++iii", re.IGNORECASE)


def respell(cleaned: Cleaned) -> Cleaned:
    """`cleaned`, with plain words for what a model could not otherwise read.

    Mends mojibake and wrapped lines, hides unticked options, names stars, emoji and emoticons,
    splits hashtags and shortens stretched letters. All the words of a name stand for the same
    stretch of the original.
    """
    if not cleaned.original.isascii():
        cleaned = cleaned.edited(_mend_mojibake(cleaned))
    if "\n" in cleaned.text:
        cleaned = cleaned.edited(join_wrapped_lines(cleaned.text))
    if not cleaned.text.isascii() or "[" in cleaned.text or "( )" in cleaned.text:
        cleaned = cleaned.edited(keep_ticked(cleaned.text))
    if not cleaned.text.isascii():
        for step in (count_stars, name_emoji, drop_stray_modifiers):
            cleaned = cleaned.edited(step(cleaned.text))
    for signs, step in ((":;=<_", name_emoticons), ("*", spell_asterisks), ("#", _split_hashtags)):
        if any(sign in cleaned.text for sign in signs):
            cleaned = cleaned.edited(step(cleaned.text))
    if _THRICE.search(cleaned.text):
        cleaned = cleaned.edited(_shorten_stretches(cleaned.text))
    return cleaned


def _mend_mojibake(cleaned: Cleaned) -> Iterator[Edit]:
    """Reads the original, since cleaning changes the quotes and control codes in mojibake."""
    original = cleaned.original
    for match in _GARBLED.finditer(original):
        import ftfy

        # ftfy tells mojibake from real accents by the letters on either side.
        start, end = match.span()
        sides = (original[max(0, start - 1) : start], original[end : end + 1])
        before, after = (side if side.isascii() else "" for side in sides)
        mended = ftfy.fix_encoding(before + match[0] + after)
        mended = mended.removeprefix(before).removesuffix(after)
        start, end = cleaned.from_original(start, end)
        # A web address, say, is already hidden.
        if mended != match[0] and start < end and cleaned.text[start] == match[0][0]:
            yield Edit(start, end, clean(mended).text)


def _split_hashtags(text: str) -> Iterator[Edit]:
    for tags in _HASHTAGS.finditer(text):
        for gap in _HASHTAG_GAP.finditer(text, *tags.span()):
            yield Edit(*gap.span(), "" if gap.start() == tags.start() else " ")


def _shorten_stretches(text: str) -> Iterator[Edit]:
    for word in _WORD.finditer(text):
        if not _MEANT.fullmatch(word[0]):
            for stretch in _STRETCH.finditer(text, *word.span()):
                yield Edit(*stretch.span(2), stretch[2][0])
