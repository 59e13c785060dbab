import random
import subprocess
import sys

import pytest

from aspectra.text.markup import clean
from aspectra.text.sentences import split_sentences
from aspectra.text.typed import respell

LONG = "We ordered the large table in March and were told that delivery"
RESPELT = [
    ("Staff👍🏽 rooms 👎️", "Staff thumbs up rooms thumbs down"),
    ("😡😡 😡😡 wait 😡", "enraged face enraged face wait enraged face"),
    ("❤️ it 🤦🏻‍♀️", "red heart it woman facepalming"),
    ("🇫🇷🇩🇪", "france germany"),
    ("great:) slow :-((( ok", "great smiling face slow frowning face ok"),
    (":( :( :( :(", "frowning face frowning face"),
    ("I &lt;3 it", "I red heart it"),
    ("Bed ★★☆☆☆ view ⭐️⭐️⭐️⭐️ tea ⭐", "Bed 2 out of 5 stars view 4 stars tea 1 star"),
    ("so only 1⭐️", "so only 1 star"),
    ("a 5* stay", "a 5 stars stay"),
    ("It is great⭐️", "It is great star"),
    ("It isnâ€™t a cafÃ©", "It isn't a café"),
    ("It isn’t “hot” 👎👍".encode().decode("latin-1"), 'It isn\'t "hot" thumbs down thumbs up'),
    ("Late — again 👎".encode().decode("cp1252"), "Late — again thumbs down"),
    ("#NeverAgain#BadUX #so_slow #Top10Apps", "Never Again Bad UX so slow Top 10 Apps"),
    ("Sooooo slowww, NOOO", "Soo sloww, NOO"),
    ("Value\n☐ High\n☑ Low\n☐ None\nBye", "Value\nLow\nBye"),
    ("- [ ] Fast\n- [x] Slow", "- Slow"),
    ("Speed: ☐ Fast ☒ Slow ☐ Fine. We left.", "Speed: Slow We left."),
    ("Speed? Fast [ ] Slow [X] Fine [ ]", "Speed? Slow"),
    ("⬜ Fast\n✅ Slow", "Slow"),
    ("The tea was not\r\nhot and I wasn't\nglad", "The tea was not hot and I wasn't glad"),
    ("Unhappy with\nthe tea", "Unhappy with the tea"),
    (f"{LONG}\ntakes a week", f"{LONG} takes a week"),
    (f"{LONG} to\nLeeds is free", f"{LONG} to Leeds is free"),
]
UNCHANGED = [
    "Plain text, at 10:30 (or so); fine.",
    "good price\nfast delivery",
    "easy to deal with\nfast delivery",
    "The faults are\na) noise and\nb) heat and\n- dust",
    "It was not\n\nwhat a day",
    f"{LONG}.\nnever again",
    f"{LONG} would be\nCons: slow",
    "Pros:(none) in <3 days, drive C:/ or D:\\x, 2*3",
    "AAA cells, size XXXL, Henry VIII, 1000 times",
    "order #1234, C# and s*#t",
    "Typing [ ] in a note crashes it",
    "□ cheap\n□ quick",
    "Acme™ não é ruim, größer, château",
]


def respelt(text):
    lines = respell(clean(text)).text.split("\n")
    return "\n".join(" ".join(line.split()) for line in lines)


@pytest.mark.parametrize(("text", "plain"), RESPELT)
def test_respell(text, plain):
    assert respelt(text) == plain


@pytest.mark.parametrize("text", UNCHANGED)
def test_what_only_looks_like_it_is_left(text):
    assert respell(clean(text)).text == text


@pytest.mark.parametrize(
    ("text", "word", "typed"),
    [
        ("<b>Tea</b> 👎🏽!", "thumbs", "👎🏽"),
        ("so #SlowService", "Service", "Service"),
        ("so #SlowService", "Slow", "Slow"),
        ("a cafÃ© here", "café", "cafÃ©"),
        ("too slowwww!", "sloww", "slowwww"),
    ],
)
def test_a_respelt_word_leads_back_to_what_was_typed(text, word, typed):
    found = respell(clean(text))
    at = found.text.index(word)
    assert text[slice(*found.to_original(at, at + len(word)))] == typed


@pytest.mark.parametrize("seed", range(4))
def test_offsets_hold_in_any_mixture(seed):
    chance = random.Random(seed)
    pieces = [text for text, _ in RESPELT] + UNCHANGED + ["<br>", "&amp;", "\n", "\ud83d", "\u200d"]
    for _ in range(150):
        cut = [p[chance.randrange(len(p)) :][:25] for p in chance.choices(pieces, k=6)]
        text = "QZ " + "".join(cut) + "\n\nQZ"
        found = respell(clean(text))
        places = list(zip(found.starts, found.ends, strict=True))
        assert len(places) == len(found.text)
        assert all(0 <= start < end <= len(text) for start, end in places)
        assert (sorted(found.starts), sorted(found.ends)) == ([*found.starts], [*found.ends])
        last = len(found.text) - 2
        assert found.to_original(last, last + 2) == (len(text) - 2, len(text))
        assert found.from_original(len(text) - 2, len(text)) == (last, last + 2)
        for character, (start, end) in zip(found.text, places, strict=True):
            if text[start:end].isascii() and text[start:end].isalpha():
                assert character.lower() in (text[start].lower(), " ")


def test_ordinary_text_loads_neither_library():
    code = (
        "import sys; from aspectra.text.typed import clean, respell; "
        "respell(clean('The caf\\xe9\\u2019s fine :)')); print({'emoji', 'ftfy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_sentences_are_split_by_their_language():
    text = "Das Zimmer war ggf. Teil der Suite. Gut."
    assert split_sentences(text, language="de") == [(0, 35), (36, 40)]
    assert len(split_sentences(text)) == 3
