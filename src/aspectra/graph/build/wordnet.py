"""WordNet 3.0's nouns, from its database files.

WordNet's own pointers leave most of a domain's terms unconnected: nothing joins "battery" to
"charger". So an entity is also linked to each noun in its definition.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from aspectra.graph.build.spool import SourceCounts, Spool
from aspectra.tables.lines import read_lines
from aspectra.tables.source import open_source
from aspectra.text.words import lower_words

# Function words that are nouns too: an "are" is an area, and "who" an organisation.
_NOT_NOUNS = frozenset(
    "are being can has have its may might more much one out over put two was who why will".split()
)


@dataclass(frozen=True, slots=True)
class _Synset:
    words: list[str]
    pointers: list[str]
    definition: str


def is_wordnet(folder: Path) -> bool:
    return (folder / "data.noun").is_file() and (folder / "index.noun").is_file()


def read_wordnet(folder: Path, spool: Spool, counts: SourceCounts) -> None:
    synsets = dict(_synsets(folder, counts))
    senses, noun_uses = _index(folder / "index.noun", counts)
    for lemma, offsets in senses.items():  # the commonest sense comes first
        senses[lemma] = [offset for offset in offsets if offset in synsets]
        for offset in senses[lemma]:
            spool.add("aliases", _entity(offset), lemma)

    rivals = [
        _index(p, counts)[1] for p in (folder / "index.verb", folder / "index.adj") if p.exists()
    ]
    nouns = {
        lemma
        for lemma in senses
        if len(lemma) > 2
        and senses[lemma]
        and lemma not in _NOT_NOUNS
        and all(uses.get(lemma, 0) <= noun_uses[lemma] for uses in rivals)
    }
    mentioned = {offset: set(_nouns_in(s.definition, nouns)) for offset, s in synsets.items()}
    signatures = {o: mentioned[o] | {w.lower() for w in s.words} for o, s in synsets.items()}
    for offset, synset in synsets.items():
        entity = _entity(offset)
        spool.add("labels", entity, synset.words[0].replace("_", " "))
        spool.add("descriptions", entity, synset.definition)
        targets = [target for target in synset.pointers if target in synsets]
        for noun in sorted(mentioned[offset]):
            # The sense whose own definition shares most with this one, or else the commonest.
            shared = {o: len(signatures[o] & signatures[offset] - {noun}) for o in senses[noun]}
            targets.append(max(shared, key=shared.__getitem__))
        for target in targets:
            spool.add("links", entity, _entity(target))


def _entity(offset: str) -> str:
    return f"wordnet:{offset}-n"


def _lines(path: Path, counts: SourceCounts) -> Iterator[tuple[int, str]]:
    with open_source(path) as source:
        for number, line in enumerate(read_lines(source), 1):
            counts.lines += 1
            yield number, line


def _synsets(folder: Path, counts: SourceCounts) -> Iterator[tuple[str, _Synset]]:
    notice = []
    for number, line in _lines(folder / "data.noun", counts):
        if line.startswith("  "):  # the licence, whose terms ask that it be kept with any copy
            notice.append(line.strip().partition(" ")[2])
            continue
        data, _, gloss = line.partition(" | ")
        fields = data.split()
        try:
            count = int(fields[3], 16)
            words, rest = fields[4 : 4 + 2 * count : 2], fields[4 + 2 * count :]
            pointers = [rest[i : i + 4] for i in range(1, 1 + 4 * int(rest[0]), 4)]
            targets = [offset for _, offset, part, _ in pointers if part == "n"]
            if not words:
                raise ValueError
        except (ValueError, IndexError):
            counts.reject(number)
            continue
        yield fields[0], _Synset(words, targets, gloss.partition('; "')[0].strip())
    counts.notice = "\n".join(notice) or None


def _index(path: Path, counts: SourceCounts) -> tuple[dict[str, list[str]], dict[str, int]]:
    """Each lemma's synsets, and how many of them were met in WordNet's tagged texts."""
    senses, uses = {}, {}
    for number, line in _lines(path, counts):
        if not line.startswith("  "):
            fields = line.split()
            try:
                count = int(fields[2])
                uses[fields[0]], senses[fields[0]] = int(fields[-count - 1]), fields[-count:]
            except (ValueError, IndexError):
                counts.reject(number)
    return senses, uses


def _nouns_in(definition: str, nouns: set[str]) -> Iterator[str]:
    """Two words that make one noun, such as "power supply", count as that noun alone."""
    words = lower_words(definition)
    position = 0
    while position < len(words):
        for length in (2, 1):
            phrase = "_".join(words[position : position + length])
            forms = (phrase, phrase.removesuffix("s"), phrase.removesuffix("es"))
            if noun := next((form for form in forms if form in nouns), None):
                yield noun
                break
        position += length
