"""Put words in the place of emoji, emoticons and stars, which an encoder does not know."""

import re
from collections.abc import Iterable, Iterator

from aspectra.text.markup import Edit

# Not all that Unicode calls emoji: "™", "©" and arrows say nothing as words.
_PICTURE = "\u231a-\u23ff\u2600-\u27bf\u2b1b-\u2b55\U0001f000-\U0001faff"
_MODIFIED = f"[{_PICTURE}][\ufe0e\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]{{0,8}}"
# A flag, or a few joined pictures. The library takes quadratic time over an endless chain.
_PICTURES = re.compile(f"[\U0001f1e6-\U0001f1ff]{{2}}|{_MODIFIED}(?:\u200d{_MODIFIED}){{0,4}}")
_STRAY_GLUE = re.compile("[\ufe0e\ufe0f]++|(?<=[ \ufe0f])\u200d")
_NO_SKIN_TONES = dict.fromkeys(range(0x1F3FB, 0x1F400))
_MOST_REPEATS = 2

_UNITS = "sec|min|h(?:ou)?r|day|w(?:ee)?k|month|y(?:ea)?r|star|mile|inch|[kmg]b"
_EMOTICONS = {
    "angry face": r">:-?\(++",
    "crying face": r":'-?\(++",
    "frowning face": r"[:=]-?\(++",
    "smiling face": r"[:=]-?\)++|\^_\^",
    "winking face": r";-?\)++",
    "grinning face": r"(?<!\S):-?D++",
    "face with tongue": r"(?<!\S)[:;]-?[Pp]",
    "confused face": r"(?<!\S):-?[/\\]",
    "expressionless face": r"-_++-",
    "broken heart": r"</3++",
    "red heart": rf"(?<!\d)<3++(?![.,]\d|%| ?(?:{_UNITS}))",
}
_EMOTICON = re.compile(
    rf"(?=[-:;=<>^])(?:{'|'.join(f'({shape})' for shape in _EMOTICONS.values())})(?![\w/\\$£€\"])"
)

_FULL, _HOLLOW = "★⭐🌟", "☆✩"
_STARS = re.compile(rf"[{_FULL}{_HOLLOW}]\ufe0f?(?: ?[{_FULL}{_HOLLOW}]\ufe0f?)*+")
_ASTERISK = re.compile(r"(?<![\w*.])[0-5]\*(?![*\w]| ?[\d(])")
_NUMBER_BEFORE = re.compile(r"(?<![\w/.])(\d0?(?:\.\d)?) ?\Z")
_MOST_STARS = 10


def name_emoji(text: str) -> Iterator[Edit]:
    return _spaced(text, (each for run in _PICTURES.finditer(text) for each in _emoji_in(run)))


def drop_stray_modifiers(text: str) -> Iterator[Edit]:
    return (Edit(*match.span(), "") for match in _STRAY_GLUE.finditer(text))


def name_emoticons(text: str) -> Iterator[Edit]:
    names = list(_EMOTICONS)
    found = _EMOTICON.finditer(text)
    return _spaced(text, (Edit(*m.span(), names[(m.lastindex or 0) - 1]) for m in found))


def count_stars(text: str) -> Iterator[Edit]:
    """Runs of stars as "4 stars" or "2 out of 5 stars". One in passing is an ornament."""
    runs = list(_STARS.finditer(text))
    for run in runs:
        full, hollow = (sum(map(run[0].count, kind)) for kind in (_FULL, _HOLLOW))
        before = text[max(0, run.start() - 6) : run.start()]
        rated = full + hollow > 1 or len(runs) > 1 or before.strip()[-1:] in ("", ":", "-")
        if number := _NUMBER_BEFORE.search(before):
            yield Edit(*run.span(), f" {_stars(number[1])} ")
        elif rated and full and full + hollow <= _MOST_STARS:
            scale = f"out of {full + hollow} stars" if hollow else _stars(str(full))
            yield Edit(*run.span(), f" {full} {scale} ")


def spell_asterisks(text: str) -> Iterator[Edit]:
    """The asterisk of "5* service"."""
    for match in _ASTERISK.finditer(text):
        yield Edit(match.end() - 1, match.end(), f" {_stars(match[0][0])}")


def _stars(number: str) -> str:
    return "star" if number == "1" else "stars"


def _emoji_in(run: re.Match[str]) -> Iterator[Edit]:
    import emoji

    for found in emoji.emoji_list(run[0]):
        name = emoji.demojize(found["emoji"].translate(_NO_SKIN_TONES), delimiters=(" ", " "))
        words = " ".join(re.findall(r"[^\W_]+", name)).lower()
        yield Edit(run.start() + found["match_start"], run.start() + found["match_end"], words)


def _spaced(text: str, names: Iterable[Edit]) -> Iterator[Edit]:
    """Each name between spaces, less those that only go on repeating the one before."""
    last, repeats = Edit(0, 0, ""), 0
    for name in names:
        again = name.text == last.text and not text[last.end : name.start].strip(" ")
        last, repeats = name, repeats + 1 if again else 1
        yield name._replace(text=f" {name.text} " if name.text and repeats <= _MOST_REPEATS else "")
