"""Words: finding a phrase in a text, and telling whether two texts are the same sentence."""

import re
import unicodedata
from functools import lru_cache

from aspectra.text.markup import clean

_LETTERS = re.compile(r"[^\W\d_]+")


def is_word_character(character: str) -> bool:
    """Letters and digits, and the combining marks that belong to them."""
    return character.isalnum() or unicodedata.category(character) in ("Mn", "Mc")


def find_phrase(text: str, phrase: str) -> list[tuple[int, int]]:
    """Every whole-word occurrence of `phrase` outside markup, in any letter case."""
    wanted = clean(phrase).text.strip()
    if not wanted:
        return []
    cleaned = clean(text)
    plain, pattern = cleaned.text, _phrase_pattern(wanted)
    found = []
    position = 0
    while match := pattern.search(plain, position):
        start, end = match.span()
        if _inside_word(plain, start) or _inside_word(plain, end):
            position = start + 1
        else:
            found.append(cleaned.to_original(start, end))
            position = end
    return found


def lower_words(text: str) -> list[str]:
    """The runs of letters in a text, in lower case."""
    return _LETTERS.findall(text.lower())


def sentence_key(text: str) -> str:
    """What copies of a sentence share, whatever their case, spacing and punctuation."""
    return "".join(filter(str.isalnum, clean(text).text.casefold())) or text


@lru_cache(maxsize=1024)
def _phrase_pattern(phrase: str) -> re.Pattern[str]:
    # An accent may be one character or two, in the phrase and in the text.
    spellings = {phrase, unicodedata.normalize("NFC", phrase), unicodedata.normalize("NFD", phrase)}
    patterns = [r"\s+".join(map(re.escape, each.split())) for each in sorted(spellings)]
    return re.compile("|".join(patterns), re.IGNORECASE)


def _inside_word(text: str, position: int) -> bool:
    if not 0 < position < len(text):
        return False
    pair = text[position - 1 : position + 1]
    # Chinese and Japanese, whose characters are wide, put no spaces between words.
    return all(is_word_character(c) and unicodedata.east_asian_width(c) != "W" for c in pair)
