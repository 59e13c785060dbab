"""A codebook's keys, and what is wrong with a bad one. docs/codebook.md describes the format."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypeGuard

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictStr, ValidationError
from pydantic_core import ErrorDetails

from aspectra.codebook.wording import topic_key, words_of
from aspectra.errors import InputError, did_you_mean

FORMAT = 1
MAX_CATEGORIES = 1000
MAX_EXAMPLES = 2000
_MAX_LISTED = 5000
_MAX_CHARACTERS = 1000
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_EXPECTED = {
    "tuple_type": 'a list, such as ["one", "another"]',
    "string_type": "a text in quotes",
    "dict_type": "a table",
    "model_type": 'a table, such as { description = "what belongs here" }',
}


def _worded(text: str) -> str:
    if not words_of(text):
        raise ValueError("has no words")
    return text


_Text = Annotated[StrictStr, Field(max_length=_MAX_CHARACTERS)]
_Phrase = Annotated[_Text, AfterValidator(_worded)]
_Phrases = Annotated[tuple[_Phrase, ...], Field(max_length=_MAX_LISTED)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Entry(_Table):
    """One category. The model reads `description` and `examples`; the rest are rules.

    It takes the opinions of the categories that it `replaces`: that renames or merges them.
    """

    description: _Text = ""
    topics: _Phrases = ()
    keywords: _Phrases = ()
    unless: _Phrases = ()
    examples: _Phrases = ()
    replaces: _Phrases = ()


class Codebook(_Table):
    """Make one with `from_mapping` or `read_codebook`, which check it. `topics` renames topics."""

    format: Literal[1]
    extends: _Phrase | None = None
    ignore: _Phrases = ()
    categories: Annotated[dict[_Phrase, Entry], Field(max_length=MAX_CATEGORIES)] = {}
    topics: Annotated[dict[_Phrase, _Phrase], Field(max_length=_MAX_LISTED)] = {}

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any], name: str = "the codebook") -> Self:
        """The codebook with the keys of `mapping`. An error calls it `name`, and names the key."""
        version = mapping.get("format")
        if type(version) is int and version > FORMAT:
            raise InputError(
                f"Cannot use {name}: 'format' is {version}, and this version of Aspectra reads "
                f"format {FORMAT}. Upgrade Aspectra."
            )
        if type(version) is not int or version != FORMAT:
            said = "missing" if version is None else repr(version)
            raise InputError(f"Cannot use {name}: 'format' is {said}. Write format = {FORMAT}.")
        try:
            codebook = cls.model_validate(dict(mapping))
            problems = list(codebook._contradictions())
        except ValidationError as error:
            problems = [_describe(problem) for problem in error.errors()]
        if problems:
            raise InputError(f"Cannot use {name}: {' '.join(problems[:5])}")
        return codebook

    def to_dict(self) -> dict[str, Any]:
        """The inverse of `from_mapping`, without the keys that say nothing."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def examples(self) -> list[tuple[str, str]]:
        """Each example, after the name of its category."""
        return [(name, text) for name, entry in self.categories.items() for text in entry.examples]

    @property
    def fingerprint(self) -> str:
        """Equal for codebooks that decide alike, whatever their comments and layout."""
        content = [self.to_dict(), list(self.categories)]  # the order of categories breaks ties
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]

    def renamed_topics(self) -> dict[str, str]:
        """Each renamed topic's key and its last name, where one renaming leads to another."""
        names = {topic_key(old): new.strip() for old, new in self.topics.items()}
        last = {}
        for first in names:
            key, passed = first, {first}
            while (following := topic_key(names[key])) in names and following != key:
                if following in passed:
                    raise ValueError(names[key])
                passed.add(key := following)
            last[first] = names[key]
        return last

    def replaced_categories(self) -> dict[str, str]:
        """Each replaced category, and the one that has its opinions."""
        return {old: name for name, entry in self.categories.items() for old in entry.replaces}

    def _contradictions(self) -> Iterator[str]:
        homes: dict[str, str] = {}
        for category, entry in self.categories.items():
            for topic in entry.topics:
                if (home := homes.setdefault(topic.strip().casefold(), category)) != category:
                    yield (
                        f"'{key_path(['categories', category, 'topics'])}' lists '{topic}', "
                        f"which '{home}' lists too. Keep it in one."
                    )
        heirs = self.replaced_categories()
        for category, entry in self.categories.items():
            key = key_path(["categories", category, "replaces"])
            if entry.replaces and category in heirs:
                yield f"'{key}' is in a category that is itself replaced. Move it to the last one."
            elif shared := [old for old in entry.replaces if heirs[old] != category]:
                yield f"'{key}' lists '{shared[0]}', which '{heirs[shared[0]]}' lists too."
        if (count := len(self.examples)) > MAX_EXAMPLES:
            yield f"'categories' has {count:,} examples, and the limit is {MAX_EXAMPLES:,}."
        try:
            self.renamed_topics()
        except ValueError as error:
            yield f"'topics' renames '{error}' in a circle. Remove one of the lines."


def is_codebook(categories: object) -> TypeGuard[Mapping[str, Any]]:
    """Whether a mapping is meant as a codebook, and not as names with their descriptions.

    Descriptions are strings, so a category may well be called "format" or "topics".
    """
    return isinstance(categories, Mapping) and any(
        not isinstance(categories.get(key, ""), str) for key in Codebook.model_fields
    )


def key_path(keys: Sequence[str | int]) -> str:
    """A key as it is written in TOML."""
    names = [key for key in keys if isinstance(key, str) and key != "[key]"]
    return ".".join(name if _BARE_KEY.fullmatch(name) else f'"{name[:60]}"' for name in names)


def _describe(problem: ErrorDetails) -> str:
    place, kind, context = problem["loc"], problem["type"], problem.get("ctx", {})
    key = f"'{key_path(place)}'"
    if isinstance(place[-1], int):
        key = f"Item {place[-1] + 1} of {key}"
    if kind == "extra_forbidden":
        known = list((Codebook if len(place) == 1 else Entry).model_fields)
        if len(place) > 1 and place[-1] in ("extends", "ignore"):
            return f"{key} belongs at the top of the file, before any [table]."
        hint = did_you_mean(str(place[-1]), known) or f" The keys are: {', '.join(known)}."
        return f"{key} is an unknown key.{hint}"
    if kind in _EXPECTED:
        return f"{key} must be {_EXPECTED[kind]}."
    if kind in ("too_long", "string_too_long"):
        unit = "items" if kind == "too_long" else "characters"
        return f"{key} has more than {context['max_length']:,} {unit}."
    return f"{key} {context['error']}." if "error" in context else f"{key}: {problem['msg']}."
