"""The languages that are told apart, by their ISO 639-1 codes."""

LANGUAGE_NAMES = dict(
    pair.split(":")
    for pair in """af:Afrikaans am:Amharic ar:Arabic bg:Bulgarian bn:Bengali ca:Catalan cs:Czech
    cy:Welsh da:Danish de:German el:Greek en:English es:Spanish et:Estonian eu:Basque fa:Persian
    fi:Finnish fr:French gu:Gujarati he:Hebrew hi:Hindi hr:Croatian hu:Hungarian hy:Armenian
    id:Indonesian is:Icelandic it:Italian ja:Japanese ka:Georgian km:Khmer kn:Kannada ko:Korean
    lt:Lithuanian lv:Latvian mk:Macedonian ml:Malayalam mr:Marathi ms:Malay my:Burmese ne:Nepali
    nl:Dutch no:Norwegian pa:Punjabi pl:Polish pt:Portuguese ro:Romanian ru:Russian si:Sinhala
    sk:Slovak sl:Slovene sq:Albanian sr:Serbian sv:Swedish sw:Swahili ta:Tamil te:Telugu th:Thai
    tl:Tagalog tr:Turkish uk:Ukrainian ur:Urdu vi:Vietnamese zh:Chinese""".split()
)


def language_code(name: str | None) -> str | None:
    """The code for "English", "english" or "en", or None for any other kind of name."""
    wanted = (name or "").strip().lower()
    return next((c for c, known in LANGUAGE_NAMES.items() if wanted in (c, known.lower())), None)
