"""What an analyst has decided about a job's results. Each step gives new decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from aspectra.codebook.codebook import Codebook
from aspectra.codebook.rules import Rules
from aspectra.codebook.wording import topic_key
from aspectra.errors import InputError
from aspectra.opinions import Opinion, Polarity
from aspectra.server.categories import check_size
from aspectra.server.limits import MAX_TEXTS

# A result's number in its job, and an opinion's in that result as it was analysed.
Place = tuple[int, int]
_LONGEST_EXAMPLE = 300


@dataclass(frozen=True)
class Decisions:
    """The codebook holds for any file. `edits` are of single opinions, and None dismisses one.

    `built_in` has the labels of the scheme that the codebook extends.
    """

    codebook: Codebook
    built_in: Mapping[str, str]
    edits: Mapping[Place, Mapping[str, Any] | None] = field(default_factory=dict)

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.codebook)

    @cached_property
    def rules_key(self) -> object:
        """Equal for decisions whose rules are alike, whatever their examples and edits."""
        book = self.codebook
        entries = {
            n: (e.topics, e.keywords, e.unless, e.replaces) for n, e in book.categories.items()
        }
        return book.ignore, book.topics, [entry for entry in entries.items() if any(entry[1])]

    @cached_property
    def labels(self) -> dict[str, str]:
        return self.rules.labels(self.built_in)

    @cached_property
    def heirs(self) -> dict[str, str]:
        return self.codebook.replaced_categories()

    def edited(self, place: Place, opinion: Opinion | None) -> Opinion | None:
        """An edit outranks the rules, but follows its category into a merger."""
        if opinion is None or place not in self.edits:
            return opinion
        if (edit := self.edits[place]) is None:
            return None
        opinion = replace(opinion, **edit)
        return replace(opinion, category=self.heirs.get(opinion.category or "", opinion.category))

    def keywords(self, category: str) -> list[str]:
        entries = self.codebook.categories.items()
        return [w for n, e in entries if self.heirs.get(n, n) == category for w in e.keywords]

    def find(self, name: str) -> str | None:
        """The category that has this name or label, in any letter case."""
        if name in self.labels:
            return name
        wanted = name.casefold()
        alike = (
            n for n, label in self.labels.items() if wanted in (n.casefold(), label.casefold())
        )
        return next(alike, None)

    def target(self, name: str) -> str:
        """The same, or else the name of a new category."""
        if found := self.find(name):
            return found
        if name in self.heirs:
            raise InputError(f"'{name}' is now part of '{self.heirs[name]}'. Choose another name.")
        return name

    def move(self, place: Place, category: str, example: str | None) -> "Decisions":
        book = self.codebook.to_dict()
        entry = _entry(book, category)
        if example and len(example) <= _LONGEST_EXAMPLE and len(self.codebook.examples) < MAX_TEXTS:
            for other in book["categories"].values():
                other["examples"] = [each for each in other.get("examples", []) if each != example]
            entry["examples"].append(example)
        return self._with(book)._edit(place, category=category)

    def flip(self, place: Place, feeling: str) -> "Decisions":
        asks = feeling == "request"
        return self._edit(place, polarity=Polarity("negative" if asks else feeling), request=asks)

    def dismiss(self, place: Place) -> "Decisions":
        return replace(self, edits={**self.edits, place: None})

    def ignore(self, sentence: str) -> "Decisions":
        return self._with(self.codebook.to_dict() | {"ignore": [*self.codebook.ignore, sentence]})

    def merge_category(self, old: str, into: str) -> "Decisions":
        """The model still knows both, so the same opinions are found in the next file."""
        book = self.codebook.to_dict()
        theirs = book.get("categories", {}).get(old, {}).pop("replaces", [])
        _entry(book, into).setdefault("replaces", []).extend([*theirs, old])
        return self._with(book)

    def rename_category(self, old: str, new: str) -> "Decisions":
        if self.heirs.get(new, old) != old:
            raise InputError(f"'{new}' is now part of '{self.heirs[new]}'. Choose another name.")
        book = self.codebook.to_dict()
        entry = _entry(book, old)
        former = [name for name in (*entry.pop("replaces", []), old) if name != new]
        if old not in self.built_in and new not in book["categories"]:
            if not entry.get("description") and len(former) == 1:
                entry["description"] = old  # its name was all that the model knew of it
            book["categories"] = {new if n == old else n: e for n, e in book["categories"].items()}
        elif not entry:
            del book["categories"][old]
        _entry(book, new)["replaces"] = former
        return self._with(book)

    def rename_topic(self, spellings: Sequence[str], new: str) -> "Decisions":
        old = set(map(topic_key, spellings))
        renamed = self.codebook.topics.items()
        topics = {name: new if topic_key(now) in old else now for name, now in renamed}
        topics = {name: now for name, now in topics.items() if topic_key(name) not in old}
        topics |= dict.fromkeys(spellings, new)
        # The new name is in use again, whatever it had been renamed to.
        kept = {n: now for n, now in topics.items() if topic_key(n) != topic_key(new) or now == new}
        book = self.codebook.to_dict()
        return self._with(book | {"topics": {n: now for n, now in kept.items() if n != now}})

    def move_topic(self, spellings: Sequence[str], category: str) -> "Decisions":
        return self._listed("topics", spellings, category)

    def add_keyword(self, keyword: str, category: str) -> "Decisions":
        return self._listed("keywords", [keyword], category)

    def _listed(self, key: str, phrases: Sequence[str], category: str) -> "Decisions":
        """With `phrases` in that category's list, and in no other's."""
        book, moved = self.codebook.to_dict(), set(map(topic_key, phrases))
        entry = _entry(book, category)
        for other in book["categories"].values():
            other[key] = [each for each in other.get(key, []) if topic_key(each) not in moved]
        entry[key].extend(phrases)
        return self._with(book)

    def _edit(self, place: Place, **changes: Any) -> "Decisions":
        return replace(
            self, edits={**self.edits, place: {**(self.edits.get(place) or {}), **changes}}
        )

    def _with(self, book: Mapping[str, Any]) -> "Decisions":
        """What could not be given back to the service is refused now."""
        check_size(codebook := Codebook.from_mapping(book, "that in a codebook"))
        return replace(self, codebook=codebook)


def _entry(book: dict[str, Any], category: str) -> dict[str, Any]:
    entry: dict[str, Any] = book.setdefault("categories", {}).setdefault(category, {})
    return entry
