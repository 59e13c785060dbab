"""Find the reviews inside JSON records that are something else, such as products or pages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from aspectra.tables.columns.vocabulary import STRONG, fold, is_reply, name_words, names_a_review
from aspectra.tables.formats.json_lines import as_record
from aspectra.tables.table import Record, Table, look_up, without

_SAMPLE_RECORDS = 50
_DEEPEST = 3


def text_keys(value: Any, wanted: Sequence[str], depth: int = 0) -> set[str]:
    """The keys under which an object, or an object in it, seems to hold a review."""
    keys = set()
    for key, inner in value.items() if isinstance(value, dict) and depth < _DEEPEST else ():
        if isinstance(inner, dict):
            keys |= set() if is_reply(key) else text_keys(inner, wanted, depth + 1)
        elif (
            isinstance(inner, str)
            and (not inner or any(map(str.isalpha, inner)))
            and (names_a_review(key) or fold(key) in map(fold, wanted))
        ):
            keys.add(key)
    return keys


def list_wins(own: set[str], name: str, inner: set[str]) -> bool:
    """Whether a list holds the reviews, and not the object round it, given each one's text keys."""

    def strong(*keys: str) -> bool:
        return any(STRONG.intersection(name_words(key)) for key in keys)

    if not inner or is_reply(name):
        return False
    return not own or strong(name) or (strong(*inner) and not strong(*own))


def spread_lists(table: Table, wanted: Sequence[str]) -> Table:
    """While the records only wrap lists of reviews, make a record of each item."""
    for _ in range(_DEEPEST):
        sample = [record.values for record in islice(table.read(), _SAMPLE_RECORDS)]
        # One review with no letter in it, such as an emoji, does not make the records wrappers.
        own = {key for values in sample for key in text_keys(values, wanted)}
        found = (
            path
            for values in sample
            for path, items in _lists(values)
            if list_wins(own, path, _keys_below(items, wanted))
        )
        path = next(found, None)
        if path is None:
            break
        table.notes.append(f"Read each item of the lists under {path!r} as a record.")
        table = _spread(table, path)
    return table


def _lists(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in values.items():
        if isinstance(value, list):
            yield prefix + key, value
        elif isinstance(value, dict) and prefix.count(".") < _DEEPEST:
            yield from _lists(value, f"{prefix}{key}.")


def _keys_below(items: Sequence[Any], wanted: Sequence[str]) -> set[str]:
    objects = [item for item in items[:10] if isinstance(item, dict)]
    deeper = [x for item in objects for _, inner in _lists(item) for x in inner[:10]]
    return {key for each in (*objects, *deeper) for key in text_keys(each, wanted)}


def _spread(table: Table, path: str) -> Table:
    def read() -> Iterator[Record]:
        for outer in table.read():
            items, shared = look_up(outer.values, path), without(outer.values, path)
            for item in items if isinstance(items, list) and items else [items or None]:
                own = as_record(item).values
                kept = {f"parent_{key}" if key in own else key: shared[key] for key in shared}
                yield replace(outer, values=kept | own)

    return replace(table, read=read)
