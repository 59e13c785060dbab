"""What a column's name says about it."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words for the review itself. A strong one wins over a weak one, and over a survey's questions.
STRONG = _words(
    "review reviews text texts body verbatim testimonial tweet sentence texto texte avis reseña "
    "bewertung rezension recensione"
)
WEAK = _words(
    "comment comments feedback content contents message messages opinion opinions remark remarks "
    "complaint complaints narrative reason reasons comentario comentarios comentário commentaire "
    "commentaires kommentar commento opinión"
)
TITLES = _words("title titles summary headline heading subject titel titre título")
REPLIES = _words(
    "reply replies replied owner developer management manager antwort respuesta resposta risposta"
)
# Things that are never the review, whatever else the name says.
NEVER = _words(
    "id ids name names url link image photo address email date time timestamp author username tags"
)
# Facts about a review. "review_score" is one, but "score_reason" is prose.
FACTS = _words(
    "created updated rating ratings stars star score count total type format language lang status "
    "source reviewer category version"
)
# The reviewed party. Its "review" is the review, and its "comment" may be the reply.
BUSINESSES = _words(
    "hotel restaurant company business brand store shop seller merchant vendor host agent admin"
)
# Something else, unless the name also has a word for the review.
SUBJECTS = BUSINESSES | _words(
    "product item app phone model variation location city country job occupation profession"
)
# A name, unless the column holds prose, as "Customer says" does.
PEOPLE = _words("user customer guest")
# Whose date or rating it is: "review_rating" comes before the shop's "rating".
OWN = _words("review reviews reviewer reviewed user")
_NEUTRAL = _words(
    "number index row key sku asin description response responses answer answers question note "
    "notes pros cons label sentiment polarity aspect term age gender respondent platform"
)
# Words that occur in names, but alone could as well be a short answer.
_FILLERS = _words(
    "a the of no nr price order full raw free open ended verified start end from to year month "
    "day helpful votes positive negative"
)
_VOCABULARY = STRONG | WEAK | TITLES | REPLIES | NEVER | FACTS | SUBJECTS | PEOPLE
_VOCABULARY |= _NEUTRAL | _FILLERS
_QUESTION_WORDS = _words(
    "what why how please tell describe q question like likes liked dislike dislikes disliked pros "
    "cons improve improvement improvements suggestion suggestions"
)
_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+")
_LONGEST_NAME = 4
_SHORT_ANSWER = re.compile(r"\W*(?:no |\d+ (?:star|review))", re.IGNORECASE)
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
        and "," not in cell
        and not _SHORT_ANSWER.match(cell)
    )


def names_a_review(name: str) -> bool:
    words = set(name_words(name))
    return bool(words & (STRONG | WEAK)) and not words & (NEVER | FACTS | REPLIES | TITLES)


def is_reply(name: str) -> bool:
    return not REPLIES.isdisjoint(name_words(name))


def is_question(name: str) -> bool:
    # A long dotted name is a path into nested data, not a question.
    long = len(name.split()) > _LONGEST_NAME or name.count("_") > _LONGEST_NAME
    return "?" in name or long or not _QUESTION_WORDS.isdisjoint(name_words(name))


def fold(name: str) -> str:
    """A name without its letter case and stray spaces."""
    return " ".join(name.split()).casefold()
