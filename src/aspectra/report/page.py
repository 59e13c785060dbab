"""Put the page together: its views, the quotes behind them, and what was analysed."""

import base64
import gzip
import json
from collections.abc import Iterator
from functools import cached_property

from markupsafe import Markup

from aspectra.report import wording
from aspectra.report.brief import brief
from aspectra.report.draft import Draft
from aspectra.report.quotes import Quotes, for_script
from aspectra.report.templating import Assets
from aspectra.report.view import View
from aspectra.results.table_columns import storable
from aspectra.summary.catalogue import ANYTHING, Catalogue, Heading
from aspectra.summary.counts import Counts
from aspectra.summary.dimensions import ByOrigin, Dimensions
from aspectra.summary.ledger import Feeling
from aspectra.summary.periods import spelt
from aspectra.summary.quotability import DOUBTFUL
from aspectra.summary.statistics import wilson
from aspectra.tables.columns.choose import Columns

ASSETS = Assets("aspectra.report")
_LARGEST = 9_500_000  # bytes
_POLARITIES = ("negative", "neutral", "positive", "request")
# The rows of each table: for the whole, for one of a few groups, and for one of many.
_ROWS = {
    "category": (1000, 24, 16),
    "opened": (60, 12, 0),
    "inside": (15, 5, 0),
    "topic": (300, 24, 0),
    "aspect": (200, 8, 0),
}
_FEW_GROUPS = 12


class Page:
    """What the templates read. `named` gathers the headings that they mention."""

    def __init__(
        self, draft: Draft, columns: Columns, by: ByOrigin | None, question: str, name: str
    ) -> None:
        self.summary, self.name = draft.summary, wording.short(name)
        ledger = self.summary.ledger
        fields = draft.fields(of_reviews=True)
        self.dimensions = Dimensions(
            fields, columns, ledger.texts(), [*ledger.origins], by, question
        )
        compared = self.dimensions.groups.names if self.dimensions.groups else []
        self.catalogue = Catalogue(ledger, self.summary.category_labels(), compared)
        self.quotes = Quotes(draft, self.catalogue, self.dimensions)
        self.doubtful = int((self.catalogue.opinions.confidence < 100 * DOUBTFUL).sum())
        self.whole = self._view(sure=False)
        self.many_groups = len(self.whole.groups) > _FEW_GROUPS
        self.named: dict[Heading, str] = {}

    def render(self) -> str:
        views = self._other_views()
        main = self._body(self.whole)
        groups, periods = self.dimensions.groups, self.dimensions.periods
        names = {
            "headings": [[h.number, h.kind, label] for h, label in self.named.items()],
            "periods": periods.labels if periods else [],
            "groups": [*map(wording.short, groups.names)] if groups else [],
            "manyGroups": self.many_groups,
            "doubtful": 100 * DOUBTFUL,
            "scale": self.dimensions.outcomes.scale if self.dimensions.outcomes else None,
        }
        used = len(views) + len(main.encode(errors="replace")) + len(for_script(names))
        packed = self.quotes.pack([heading.number for heading in self.named], _LARGEST - used)
        page = ASSETS.render(
            "report.html",
            script="report.js",
            styles=["report.css", "panel.css"],
            page=self,
            main=main,
            views=views,
            packed=packed,
            names=for_script(names | {"sampled": not packed.complete}),
            **_HELPERS,
        )
        return storable(page)

    def label(self, heading: Heading) -> str:
        if heading == ANYTHING:
            return "Any complaint"
        if heading not in self.named:
            self.named[heading] = wording.short(heading.label)
        return self.named[heading]

    def opens(
        self, *headings: Heading | None, feeling: Feeling | None = None, **filters: int | str
    ) -> Markup:
        """The attributes of a button that opens the quotes. No value is a user's text."""
        for heading in headings:
            if heading and heading != ANYTHING:
                self.label(heading)
                filters[heading.kind] = heading.number
        if feeling is not None:
            filters["polarity"] = _POLARITIES[feeling]
        query = "&amp;".join(f"{name}={value}" for name, value in filters.items())
        return Markup(f'type="button" data-open="{query}"')

    def most_rows(self, view: View, kind: str) -> int:
        return _ROWS[kind][0 if view.group is None else 2 if self.many_groups else 1]

    @cached_property
    def unmatched(self) -> list[str]:
        """The categories that no opinion has."""
        labels, found = self.summary.category_labels(), self.summary.ledger.categories
        return [wording.short(label) for name, label in labels.items() if name not in found]

    def about(self) -> Iterator[tuple[str, int | str]]:
        summary, dimensions = self.summary, self.dimensions
        yield "Records", summary.records
        yield "Texts analysed", summary.analysed
        yield "Blank texts", summary.blank
        yield "Failed texts", summary.failed
        if summary.duplicates_dropped and summary.duplicates:
            yield "Repeats left out", summary.duplicates
        yield "Opinions", summary.opinions
        sources = zip(*summary.ledger.origins, strict=True)
        for title, values in zip(("Model", "Scheme", "Text column"), sources, strict=False):
            yield title, ", ".join(dict.fromkeys(value or "none" for value in values))
        if dimensions.columns.dates:
            yield "Date column", dimensions.columns.dates
            yield "Reviews with no date", dimensions.days.count(None)
        if dimensions.columns.ratings:
            yield "Rating column", dimensions.columns.ratings
            yield "Reviews with no rating", dimensions.ratings.count(None)

    def _view(self, *, sure: bool) -> View:
        parts, groups = [], self.dimensions.groups
        chosen = [groups.numbers == number for number in range(len(groups.names))] if groups else []
        for number, texts in enumerate(chosen):
            counts = Counts(self.catalogue, texts, sure=sure)
            parts.append(View(counts, self.dimensions, self.quotes, number))
        return View(Counts(self.catalogue, sure=sure), self.dimensions, self.quotes, None, parts)

    def _other_views(self) -> str:
        """Each group's page, and the pages without the doubtful opinions, compressed."""
        pages = [["", *map(self._body, self.whole.groups)]]
        if self.doubtful:
            sure = self._view(sure=True)
            pages.append([*map(self._body, [sure, *(() if self.many_groups else sure.groups)])])
        packed = gzip.compress(json.dumps(pages).encode(), compresslevel=4, mtime=0)
        return base64.b64encode(packed).decode()

    def _body(self, view: View) -> str:
        return ASSETS.fill("view.html", page=self, view=view, **_HELPERS)


_HELPERS = {
    "ANYTHING": ANYTHING,
    "COMPLAINT": Feeling.COMPLAINT,
    "PRAISE": Feeling.PRAISE,
    "REQUEST": Feeling.REQUEST,
    "POLARITIES": _POLARITIES,
    "brief": brief,
    "counted": wording.counted,
    "language_name": wording.language_name,
    "percent": wording.percent,
    "short": wording.short,
    "spelt": spelt,
    "wilson": wilson,
}
