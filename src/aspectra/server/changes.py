"""Turn a change that a client asks for into new decisions, and a sentence that says what it was."""

from collections.abc import Callable

from aspectra.errors import InputError
from aspectra.opinions import Analysis, Opinion
from aspectra.report.wording import short
from aspectra.results.table_columns import storable
from aspectra.server import review_schemas as schemas
from aspectra.server.decisions import Decisions, Place
from aspectra.summary.catalogue import Heading

Made = tuple[Decisions, str]
_FEELINGS = {"negative": "a complaint", "positive": "praise", "request": "a request"}


def to_category(now: Decisions, change: schemas.RenameCategory | schemas.AddKeyword) -> Made:
    if isinstance(change, schemas.AddKeyword):
        target = now.target(change.category)
        said = f"Added the keyword {_quoted(change.keyword)} to {_label(now, target)}."
        return now.add_keyword(change.keyword, target), said
    if (old := now.find(change.category)) is None:
        raise InputError(f"There is no category '{change.category}'.")
    other = now.find(change.name)
    if other is not None and other != old:
        said = f"Merged {_label(now, old)} into {_label(now, other)}."
        return now.merge_category(old, other), said
    if change.name in (old, now.labels[old]):
        raise InputError("The category has that name already.")
    said = f"Renamed {_label(now, old)} to {_quoted(change.name)}."
    return now.rename_category(old, change.name), said


def to_topic(
    now: Decisions,
    change: schemas.RenameTopic | schemas.MoveTopic,
    find: Callable[[str], Heading | None],
) -> Made:
    if (topic := find(change.topic)) is None:
        raise InputError(f"There is no topic '{change.topic}'.")
    named = f"the topic {_quoted(topic.name)}"
    if isinstance(change, schemas.MoveTopic):
        target = now.target(change.category)
        return now.move_topic(topic.spellings, target), f"Moved {named} to {_label(now, target)}."
    done = f"Renamed {named} to" if find(change.name) in (None, topic) else f"Merged {named} into"
    return now.rename_topic(topic.spellings, change.name), f"{done} {_quoted(change.name)}."


def to_opinion(
    now: Decisions,
    change: schemas.Move | schemas.Flip | schemas.Dismiss,
    place: Place,
    analysis: Analysis,
    opinion: Opinion,
) -> Made:
    sentence = storable(opinion.sentence.text if opinion.sentence else analysis.text)
    words = _quoted(sentence)
    if isinstance(change, schemas.Move):
        target = now.target(change.category)
        # A sentence that says something else too would be a misleading example.
        alone = sum(each.sentence == opinion.sentence for each in analysis.opinions) == 1
        moved = now.move(place, target, sentence if alone else None)
        return moved, f"Moved {words} to {_label(now, target)}."
    if isinstance(change, schemas.Flip):
        feeling = _FEELINGS.get(change.polarity, change.polarity)
        return now.flip(place, change.polarity), f"Marked {words} as {feeling}."
    if change.action == "ignore":
        return now.ignore(sentence), f"Left out {words} everywhere."
    return now.dismiss(place), f"Dismissed {words}."


def _quoted(words: str) -> str:
    return f"“{short(words)}”"


def _label(now: Decisions, category: str) -> str:
    return _quoted(now.labels.get(category, category))
