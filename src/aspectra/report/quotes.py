"""The quotes behind the counts: every review whole or, when that would not fit, the best ones."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from aspectra.report.draft import Draft, Kept
from aspectra.report.marks import LONGEST, Piece, for_browser, pieces
from aspectra.summary.catalogue import Catalogue, Heading
from aspectra.summary.counts import Counts
from aspectra.summary.dimensions import Dimensions
from aspectra.summary.ledger import Feeling, Ints
from aspectra.summary.periods import spelt
from aspectra.summary.quotability import DOUBTFUL
from aspectra.summary.statistics import Reals

BUDGET = 6_500_000  # bytes
_BYTES_AN_OPINION, _BYTES_A_TEXT = 45, 45
_LONGEST_REVIEW = 6000
# Of a budget that cannot hold everything, the shares for whole reviews and for silent ones.
_WHOLE_SHARE, _SILENT_SHARE = 0.35, 0.03
# A click on one period or group needs fewer quotes than a click on the whole.
_SLICE_SHARE = 0.25
_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":")
).encode


class Quote(NamedTuple):
    """A sentence that the page itself shows. `text` is its text's number."""

    pieces: list[Piece]
    row: int
    text: int


@dataclass(frozen=True)
class Packed:
    """`passages` is JSON, in the order that report.js names."""

    passages: str
    opinions: int
    complete: bool


class Quotes:
    def __init__(self, draft: Draft, catalogue: Catalogue, dimensions: Dimensions) -> None:
        self._draft, self._catalogue, self._dimensions = draft, catalogue, dimensions
        texts = np.arange(len(catalogue.texts.review) + 1)
        self._firsts: list[int] = catalogue.opinions.text.searchsorted(texts).tolist()
        self._expression_names, self._expressions = draft.expressions()
        self._on_cards: set[int] = set()

    def best(self, counts: Counts, heading: Heading, feeling: Feeling, most: int) -> list[Quote]:
        """From different reviews, in different words, and never a doubtful one."""
        opinions, found = self._catalogue.opinions, dict[str, Quote]()
        for number in counts.under(heading, feeling)[: 10 * most].tolist():
            text = int(opinions.text[number])
            if len(found) == most or opinions.confidence[number] < 100 * DOUBTFUL:
                break
            if all(quote.text != text for quote in found.values()):
                kept = self._draft.text(text)
                parts = pieces(kept.text, kept.opinions[number - self._firsts[text]])
                words = "".join(part.text for part in parts).lower()
                found.setdefault(words, Quote(parts, kept.row, text))
                self._on_cards.add(number)
        return list(found.values())

    def expressions(self, counts: Counts, heading: Heading, feeling: Feeling) -> list[str]:
        """The three commonest."""
        numbers = self._expressions[counts.under(heading, feeling)]
        distinct, first, uses = np.unique(
            numbers[numbers >= 0], return_index=True, return_counts=True
        )
        return [self._expression_names[n] for n in distinct[np.lexsort((first, -uses))[:3]]]

    def pack(self, shown: Collection[int], room: int) -> Packed:
        """`shown` has the numbers of the headings that the page names, and `room` is in bytes."""
        budget, total = min(BUDGET, room), len(self._catalogue.opinions.text)
        texts = len(self._firsts) - 1
        fits = self._draft.text_bytes + _BYTES_AN_OPINION * total + _BYTES_A_TEXT * texts < budget
        rows = _Rows(self._catalogue, self._dimensions, shown)
        silent = np.flatnonzero(np.diff(self._firsts) == 0).tolist()
        # In a fixed order that is spread over the file.
        silent.sort(key=lambda text: text * 0.618034 % 1)
        for text in silent:
            if not fits and rows.size > _SILENT_SHARE * budget:
                break
            rows.add(text, self._draft.text(text), self._firsts[text], None)
        complete = len(rows.passages) == len(silent)

        done = bytearray(total)
        owners = self._catalogue.opinions.text.tolist()
        for number in self._most_needed(shown):
            if rows.size > budget:
                break
            if done[number]:
                continue
            kept, first = self._draft.text(owners[number]), self._firsts[owners[number]]
            whole = len(kept.text) <= _LONGEST_REVIEW and (
                fits or rows.size < _WHOLE_SHARE * budget
            )
            chosen = None if whole else number - first
            for place in rows.add(owners[number], kept, first, chosen):
                done[first + place] = True
        joined = f"[{','.join(passage for _, passage in sorted(rows.passages))}]"
        return Packed(joined, sum(done), complete and all(done))

    def _most_needed(self, shown: Collection[int]) -> list[int]:
        """The opinions, in an order that serves every list that a click can open, best first."""
        catalogue, dimensions = self._catalogue, self._dimensions
        opinions = catalogue.opinions
        order = np.argsort(-opinions.quotability, kind="stable")
        texts, feelings = opinions.text[order], opinions.feeling[order]
        listed = np.zeros(len(catalogue.headings) + 1, bool)
        listed[[0, *shown]] = True
        parts = [dimensions.period_numbers[catalogue.texts.review[texts]] + 1]
        parts += [dimensions.groups.numbers[texts]] if dimensions.groups else []
        need = np.full(len(order), np.inf)
        for kind, numbers in catalogue.numbers.items():
            numbers = numbers[order]
            lists = numbers * len(Feeling) + feelings
            own = _need(lists)
            slices = parts if kind in ("anything", "category", catalogue.detail) else []
            if kind == catalogue.detail:
                slices = [*slices, catalogue.numbers["category"][order] + 1]
            for part in slices:
                own = np.minimum(own, _need(lists << 32 | part) / _SLICE_SHARE)
            need = np.where(listed[numbers], np.minimum(need, own), need)
        need[np.isin(order, list(self._on_cards))] = -1
        ordered: list[int] = order[np.argsort(need, kind="stable")].tolist()
        return ordered


def _need(lists: Ints) -> Reals:
    """Each entry's place in its list, over the root of the list's length: long lists get more."""
    order = np.argsort(lists, kind="stable")
    starts = np.flatnonzero(np.diff(lists[order], prepend=lists.min(initial=0) - 1))
    sizes = np.diff(starts, append=len(lists))
    need = np.empty(len(lists))
    need[order] = (np.arange(len(lists)) - starts.repeat(sizes) + 0.2) / np.sqrt(sizes).repeat(
        sizes
    )
    return need


class _Rows:
    """Passages as JSON: each a whole text or one sentence of it, with the opinions in it."""

    def __init__(
        self, catalogue: Catalogue, dimensions: Dimensions, shown: Collection[int]
    ) -> None:
        self.passages: list[tuple[int, str]] = []
        self.size = 0
        self._dimensions, self._reviews = dimensions, catalogue.texts.review
        opinions = catalogue.opinions
        headings = (catalogue.numbers[kind] for kind in ("category", "topic", "aspect"))
        self._facts = np.column_stack(
            [
                opinions.feeling,
                opinions.quotability,
                opinions.confidence,
                *(np.where(np.isin(numbers, list(shown)), numbers, 0) for numbers in headings),
            ]
        )

    def add(self, text: int, kept: Kept, first: int, chosen: int | None) -> Sequence[int]:
        """The whole text, or the `chosen` opinion's sentence. Returns the opinions that it has."""
        windows = [opinion.window(len(kept.text)) for opinion in kept.opinions]
        if chosen is None:
            start, end = 0, len(kept.text) if len(kept.text) <= _LONGEST_REVIEW else LONGEST
            places: Sequence[int] = range(len(windows))
        else:
            start, end, _ = windows[chosen]
            places = [place for place, window in enumerate(windows) if window == windows[chosen]]
        offsets = [at for p in places for at in _offsets(windows[p], kept.opinions[p].marks)]
        offsets = [0 if at < start else (end if at > end else at) - start for at in offsets]
        words, moved = for_browser(kept.text[start:end], offsets)
        at, facts = iter(moved), self._facts[first : first + len(windows)].tolist()
        quotes = []
        for place in places:
            _, _, marks, related = kept.opinions[place]
            quote: list[Any] = [next(at), next(at), windows[place][2], *facts[place]]
            quote.append([each for _, _, kind in marks for each in (next(at), next(at), kind)])
            quotes.append([*quote, related] if related else quote)
        whole = kept.whole and end - start == len(kept.text)
        passage = for_script([text, kept.row, words, int(whole), *self._about(text), quotes])
        self.passages.append((text, passage))
        self.size += len(passage.encode(errors="replace")) + 1
        return places

    def _about(self, text: int) -> tuple[Any, ...]:
        dimensions, review = self._dimensions, int(self._reviews[text])
        day, rating = dimensions.days[review], dimensions.ratings[review]
        return (
            review,
            int(dimensions.groups.numbers[text]) if dimensions.groups else None,
            int(dimensions.period_numbers[review]),
            day and spelt(day),
            int(rating) if rating is not None and rating.is_integer() else rating,
        )


def _offsets(window: Sequence[int], marks: Sequence[Sequence[int]]) -> Iterator[int]:
    for span in (window, *marks):
        yield span[0]
        yield span[1]


def for_script(value: Any) -> str:
    """JSON that cannot end the script element that holds it."""
    return _encode(value).replace("<", "\\u003c")
