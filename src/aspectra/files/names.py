"""What a column's name says about it."""

import re

# Words for the review itself. The strong ones win over a survey's questions.
STRONG = frozenset(
    "review reviews text texts body verbatim testimonial tweet sentence texto texte avis reseña "
    "bewertung recensione".split()
)
WEAK = frozenset(
    "comment comments feedback content contents message messages opinion opinions remark remarks "
    "complaint complaints narrative comentario comentarios comentário commentaire commentaires "
    "kommentar commento opinión".split()
)
TITLES = frozenset("title titles summary headline heading subject titel titre título".split())
# Words for a thing that is never the review, whatever else the name says.
OTHER = frozenset(
    "id ids name names url link image photo address email phone reply replies owner developer "
    "management manager date time timestamp created updated rating ratings stars star score count "
    "type language lang status source author username reviewer category tags version".split()
)
# Words for something else, unless the name also has a word for the review.
SUBJECTS = frozenset(
    "product item hotel restaurant app company business brand store model variation user customer "
    "location city country".split()
)
_NEUTRAL = frozenset(
    "number index row key sku asin description response responses answer answers question note "
    "notes pros cons label sentiment polarity aspect term age gender respondent platform".split()
)
# Words that occur in names, but alone could as well be a short answer.
_FILLERS = frozenset(
    "a the of no nr price order full raw free open ended verified start end from to year month "
    "day helpful votes positive negative".split()
)
_VOCABULARY = STRONG | WEAK | TITLES | OTHER | SUBJECTS | _NEUTRAL | _FILLERS
_QUESTION_WORDS = frozenset(
    "what why how please tell describe q question answer like likes liked dislike dislikes "
    "disliked pros cons improve improvement improvements suggestion suggestions".split()
)
_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+")
_LONGEST_NAME = 4
_SHORT_ANSWER = re.compile(r"\W*(?:no |\d+ stars?)", re.IGNORECASE)
_RUN_TOGETHER = re.compile(r"(review|comment|feedback|product|user)(text|body|title|name|id)")


def name_words(name: str) -> list[str]:
    """The words in a name: reviewText and REVIEW_TEXT both give review, text."""
    words: list[str] = []
    for word in map(str.lower, _WORD.findall(name[:300])):
        compound = _RUN_TOGETHER.fullmatch(word)
        words += compound.groups() if compound else [word]
    return words


def is_known_name(cell: str) -> bool:
    """Whether a cell is made only of words that name columns, and is no sentence."""
    words = name_words(cell)
    return (
        0 < len(words) <= _LONGEST_NAME
        and _VOCABULARY.issuperset(words)
        and not _FILLERS.issuperset(words)
        and not cell.rstrip().endswith((".", "!"))
        and not _SHORT_ANSWER.match(cell)
    )


def names_a_review(name: str) -> bool:
    words = set(name_words(name))
    return bool(words & (STRONG | WEAK)) and not words & (OTHER | TITLES)


def is_question(name: str) -> bool:
    words = name_words(name)
    return "?" in name or len(words) > _LONGEST_NAME or not _QUESTION_WORDS.isdisjoint(words)


def fold(name: str) -> str:
    """A name without its letter case and stray spaces."""
    return " ".join(name.split()).casefold()
