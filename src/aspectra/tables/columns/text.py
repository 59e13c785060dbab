"""Which column holds the reviews, by its name and by what is in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from statistics import fmean

from aspectra.errors import InputError, did_you_mean
from aspectra.tables.columns import cells
from aspectra.tables.columns import vocabulary as names
from aspectra.tables.columns.headings import read_heading
from aspectra.tables.columns.ratings import scale_of
from aspectra.tables.formats.csv_formulas import is_own_header
from aspectra.tables.profile import ColumnProfile, TableProfile

_ADDRESS = re.compile(r"\S*(?:://|@|www\.)\S*")
# A word of two letters or more, or about a word's worth of a script without spaces.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u3040-\u9fff]{2}|(?<![\w-])[^\W\d_\u0e00-\u0eff\u3040-\u9fff]{2,}+"
)
_PROSE_WORDS = 2.5
# One column is plainly the review when its cells are this many times as long as the next's.
_DOMINANCE = 3
_COPIES_AND_REPLIES = frozenset(
    "response answer html translated translation clean cleaned processed preprocessed normalized "
    "normalised lemmatized lemmatised lemmas stemmed tokens tokenized tokenised".split()
)
# Copies are looked for among this many columns, since each is compared with every other.
_MOST_COMPARED = 20
# Halves of one review: neither is the review, however short the other is.
_SIDES = frozenset(["positive", "negative", "good", "bad"])


@dataclass(frozen=True, eq=False)
class _Candidate:
    column: str
    words: frozenset[str]
    asks: bool
    length: float  # mean words in a filled cell
    filled: int
    varied: bool
    # A few short phrases over and over, or one with a changing number, as in "4 out of 5 stars".
    is_label: bool
    is_data: bool  # JSON, or a survey's closed choices
    has_heading: bool
    answers: Sequence[str]

    @property
    def is_prose(self) -> bool:
        return self.length >= _PROSE_WORDS and self.varied

    @property
    def is_named(self) -> bool:
        return not self.asks and bool(self.words & (names.STRONG | names.WEAK))

    @property
    def is_something_else(self) -> bool:
        if self.is_data or self.asks:
            return self.is_data
        return bool(
            self.words & (names.NEVER | names.REPLIES | names.TITLES)
            or (self.words & names.SUBJECTS and not self.is_named and not self.is_second_choice)
            or (self.words & names.PEOPLE and not (self.is_named or self.is_prose))
            or (self.words & names.FACTS and not (self.is_named and self.is_prose))
        )

    @property
    def is_second_choice(self) -> bool:
        """Alone, "response" is a survey's answer; beside other prose, it is the reply to that."""
        spoken = self.words & names.WEAK and self.words & names.BUSINESSES
        return not self.asks and bool(
            self.words & _COPIES_AND_REPLIES or (spoken and not self.words & names.STRONG)
        )


def find_column(found: TableProfile, wanted: str) -> str:
    """The column that the user named: exactly, or else in any letter case or by its caption."""
    if wanted in found.columns:
        return wanted
    alike = [name for name in found.columns if names.fold(name) == names.fold(wanted)]
    captions = found.table.captions
    alike = alike or [c for c in captions if names.fold(captions[c]) == names.fold(wanted)]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise InputError(f"'{wanted}' fits several columns. Name one of: {_quoted(alike)}.")
    raise InputError(
        f"{found.table.name} has no column '{wanted}'.{did_you_mean(wanted, found.columns)} "
        f"Its columns are: {_quoted(list(found.columns))}."
    )


def choose_text_column(found: TableProfile, *, besides: str | None = None) -> tuple[str, list[str]]:
    """The reviews' column, and the other columns of prose that are left unread."""
    likely, prose = likely_text_columns(found, besides=besides)
    if len(likely) == 1:
        return likely[0], [column for column in prose if column != likely[0]]
    name, captions = found.table.name, found.table.captions
    if likely:
        shown = ", ".join(f"'{c}'" + (f" ({captions[c]})" if c in captions else "") for c in likely)
        raise InputError(
            f"Several columns of {name} could be the reviews: {shown}. Name one with "
            "--text-column, or repeat that flag to analyse several."
        )
    problem = f" {found.first_error}" if found.first_error else ""
    raise InputError(
        f"No column of {name} looks like reviews.{problem} Name one with --text-column. "
        f"Its columns are: {_quoted(list(found.columns))}."
    )


def likely_text_columns(
    found: TableProfile, *, besides: str | None = None
) -> tuple[list[str], list[str]]:
    """The columns that are equally likely to be the reviews, and all that hold prose."""
    columns = {name: p for name, p in found.columns.items() if name not in (besides, "unread_line")}
    if is_own_header(list(columns)) or {"text", "opinions"} <= columns.keys():
        return ["text"], []
    if len(columns) <= 1 and (columns or not found.first_error):
        return list(columns) or ["text"], []
    every = [_candidate(n, found.table.captions.get(n, ""), p) for n, p in columns.items()]
    possible = _without_copies([each for each in every if not each.is_something_else])
    titles = [
        each
        for each in every
        if each.is_prose and each.words & names.TITLES and not each.words & names.SUBJECTS
    ]
    first = [each for each in possible if not each.is_second_choice]
    blank = [
        e for e in possible if e.is_named and not e.length and columns[e.column].types <= {str}
    ]
    longest_name = max((each.length for each in possible if each.is_named), default=0)
    best = (
        _best_of(first)
        or _best_of([each for each in possible if not each.words & names.BUSINESSES])
        or _best_of(possible)
        or blank
        or [each for each in titles if each.length > _DOMINANCE * longest_name]
        or [each for each in possible if each.is_named and each.length >= 0.5]
        or [each for each in possible if each.length >= 1.5]
    )
    if len(best) > 1:
        best = _without_phrases(best)
    if len(best) > 1 and not any(each.asks or each.words & _SIDES for each in best):
        most = max(each.length * each.filled for each in best)
        best = [each for each in best if each.length * each.filled * _DOMINANCE >= most]
    prose = {*titles, *(each for each in possible if each.is_prose)}
    return [each.column for each in best], [each.column for each in every if each in prose]


def _without_copies(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    prose = [each for each in candidates if each.is_prose][:_MOST_COMPARED]
    copies = {a for a, b in permutations(prose, 2) if cells.is_cleaned_copy(a.answers, b.answers)}
    copies |= {b for a, b in combinations(prose, 2) if a.answers == b.answers and a.words & b.words}
    return [each for each in candidates if each not in copies]


def _without_phrases(candidates: list[_Candidate]) -> list[_Candidate]:
    """Job titles and the like give way to sentences, however few people wrote one."""
    shares = {each: cells.sentence_share(each.answers) for each in candidates}
    if max(shares.values()) < 0.5:
        return candidates
    return [e for e in candidates if shares[e] > 0.1 or e.is_named or e.has_heading]


def _best_of(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    prose = [each for each in candidates if each.is_prose]
    named = [each for each in candidates if each.is_named and not each.is_label]
    named_prose = [each for each in named if each.length >= _PROSE_WORDS]
    strong = [each for each in named if each.words & names.STRONG]
    if strong:
        return [each for each in strong if each.length >= _PROSE_WORDS] or named_prose or strong
    # A survey's questions are as likely as its closing "comments".
    if named_prose:
        likely = {*named_prose, *(each for each in prose if each.asks)}
        return [each for each in candidates if each in likely]
    return prose or named


def _candidate(column: str, caption: str, profile: ColumnProfile) -> _Candidate:
    answers, words = profile.answers, frozenset(names.name_words(column))
    sample = [[] if _ADDRESS.fullmatch(text) else _WORD.findall(text) for text in answers]
    length = fmean(map(len, sample)) if sample else 0.0
    distinct = len(set(map(tuple, sample)))
    named = bool(words & (names.STRONG | names.WEAK))
    graded = not named and length >= 0.5 and scale_of(answers).share(answers) > 0.95
    chosen = graded or (not words & names.STRONG and cells.are_choices(answers))
    varied = not chosen and (len(sample) < 3 or (distinct > 1 and distinct > len(sample) / 4))
    numbered = all(any(map(str.isdigit, text)) for text in answers)
    asks = names.is_question(column) or names.is_question(caption)
    return _Candidate(
        column,
        words,
        asks=asks,
        length=length,
        filled=profile.filled,
        varied=varied,
        is_label=chosen
        or length < 0.5
        or (not varied and length < (6 if numbered else _PROSE_WORDS)),
        is_data=cells.are_json(answers) or (not named and (chosen or cells.are_lists(answers))),
        has_heading=read_heading(column, caption) is not None,
        answers=answers,
    )


def _quoted(columns: Sequence[str]) -> str:
    shown = ", ".join(f"'{column[:80]}'" for column in columns[:40])
    return shown + (", ..." if len(columns) > 40 else "") or "none"
