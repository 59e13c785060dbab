"""A model's entity table: link a term, and drop the link if the text disagrees with it."""

import io
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aspectra.arrays import Floats, Int8Rows
from aspectra.graph.linking.offline import Lexicon
from aspectra.graph.linking.web import WebLinker
from aspectra.model.manifest import GateRule
from aspectra.opinions import Entity
from aspectra.text.passages import Passage


class Link(NamedTuple):
    """An entity's row, and the rows of what else the term could have meant."""

    row: int
    rivals: Sequence[int]


@dataclass(frozen=True, eq=False)
class Gate:
    """Equation 1 of AR-BERT. `directions` (N, 100) are each entity's delta, at length one."""

    directions: Int8Rows
    rule: GateRule

    def keeps(self, probed: Floats, link: Link) -> bool:
        """`probed` (100,) is the mention's B h."""
        rows = [link.row, *link.rivals] if self.rule.against_rivals else [link.row]
        own, *rivals = (self.directions.rows(rows) @ probed).tolist()
        margin: float = own - max(rivals, default=0)
        return margin >= self.rule.threshold * math.sqrt(probed @ probed)


@dataclass(frozen=True, eq=False)
class Reasons:
    """Each entity's explanation subgraph.

    `related` (N, 5) are the rows of its nodes, then -1, and `scores` their shares.
    `alone` and `removed` (N, 50) are z_s with only that subgraph, and without it.
    """

    related: NDArray[np.int32]
    scores: NDArray[np.float16]
    alone: Int8Rows
    removed: Int8Rows

    def related_to(self, row: int) -> list[tuple[int, float]]:
        pairs = zip(self.related[row].tolist(), self.scores[row].tolist(), strict=True)
        return [(other, round(score, 2)) for other, score in pairs if other >= 0]


@dataclass(frozen=True, eq=False)
class EntityTable:
    """`vectors` (N, 100) are z. With a `service`, it does the linking in the lexicon's place."""

    lexicon: Lexicon
    vectors: Int8Rows
    gate: Gate | None = None
    service: WebLinker | None = None
    reasons: Reasons | None = None

    def link(self, passage: Passage, words: range) -> Link | None:
        return link_term(self.lexicon, self.service, passage, words)

    def vectors_of(self, rows: Sequence[int | None]) -> Floats:
        """(k, 100), with zeros for a term that has no link."""
        vectors = self.vectors.rows([row or 0 for row in rows])
        vectors[[row is None for row in rows]] = 0
        return vectors

    def explained(self, row: int) -> list[Floats]:
        """z (1, 100) from the explanation subgraph alone, and with that subgraph removed."""
        z = self.vectors.rows([row])
        if self.reasons is None or self.reasons.related[row, 0] < 0:
            return [z, z]
        halves = (self.reasons.alone.rows([row]), self.reasons.removed.rows([row]))
        return [np.concatenate([z[:, : -half.shape[1]], half], axis=1) for half in halves]

    def entity(self, row: int) -> Entity:
        return Entity(self.lexicon.ids[row], self.lexicon.labels[row])


def link_term(
    lexicon: Lexicon, service: WebLinker | None, passage: Passage, words: range
) -> Link | None:
    sentence = [word.text for word in passage.words]
    term = sentence[words.start : words.stop]
    senses = lexicon.candidates(tuple(term))
    if service is None:
        row = lexicon.choose(senses, term, sentence)
    else:
        title = page_title(service, passage, words)
        row = None if title is None else lexicon.titled(title)
    return None if row is None else Link(row, [other for other in senses if other != row])


def page_title(service: WebLinker, passage: Passage, words: range) -> str | None:
    first, last = passage.words[words[0]], passage.words[words[-1]]
    return service.title(passage.sentence, first.start, last.end)


def pack_entities(table: EntityTable) -> bytes:
    """The content of entities.npz."""
    lexicon = table.lexicon
    names = {key: getattr(lexicon, key) for key in ("ids", "labels", "cues", "senses", "words")}
    if lexicon.whole_only is not None:
        names["whole_only"] = lexicon.whole_only
    arrays: dict[str, NDArray[Any]] = {
        "names": np.frombuffer(json.dumps(names, separators=(",", ":")).encode(), np.uint8),
        "relatedness": lexicon.relatedness,
        "evidence": lexicon.evidence,
    }
    tables = {"vectors": table.vectors}
    if table.gate:
        tables["directions"] = table.gate.directions
    if reasons := table.reasons:
        arrays |= {"related": reasons.related, "scores": reasons.scores}
        tables |= {"alone": reasons.alone, "removed": reasons.removed}
    content = io.BytesIO()
    np.savez_compressed(
        content,
        allow_pickle=False,
        **arrays,
        **{name: rows.values for name, rows in tables.items()},
        **{f"{name}.scale": rows.scale for name, rows in tables.items()},
    )
    return content.getvalue()


def unpack_entities(content: bytes, rule: GateRule | None) -> EntityTable:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:

        def rows(name: str) -> Int8Rows:
            return Int8Rows(arrays[name], arrays[f"{name}.scale"])

        names = json.loads(arrays["names"].tobytes())
        reasons = None
        if "related" in arrays:
            reasons = Reasons(arrays["related"], arrays["scores"], rows("alone"), rows("removed"))
        return EntityTable(
            Lexicon(**names, relatedness=arrays["relatedness"], evidence=arrays["evidence"]),
            rows("vectors"),
            Gate(rows("directions"), rule) if rule else None,
            reasons=reasons,
        )
