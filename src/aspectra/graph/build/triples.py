"""N-Triples and N-Quads, as DBpedia's dumps have them: one statement a line."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from aspectra.graph.build.spool import SourceCounts, Spool

DBPEDIA = "dbpedia:"
_RESOURCE = "http://dbpedia.org/resource/"
_TERM = r"(?:<([^<>\s]++)>|(_:[\w-]++))"
_LITERAL = r'"((?:[^"\\]++|\\.)*+)"(?:@([A-Za-z-]++)|\^\^<[^<>\s]++>)?'
_STATEMENT = re.compile(
    rf"\s*+{_TERM}\s*+<([^<>\s]++)>\s*+(?:{_TERM}|{_LITERAL})\s*+(?:<[^<>]++>|_:[\w-]++)?\s*+\."
    r"\s*+(?:#.*+\s*+)?"
)
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|U000[0-9A-Fa-f]{5}|.)")
_LINK_TABLES = {"wikiPageRedirects": "redirects", "wikiPageDisambiguates": "meanings"}
_TEXT_TABLES = {
    **dict.fromkeys(["label", "prefLabel"], "labels"),
    **dict.fromkeys(["altLabel", "name"], "aliases"),
    **dict.fromkeys(["comment", "abstract", "definition", "description"], "descriptions"),
}
_DESCRIPTION_LENGTH = 300


def is_statement(line: str) -> bool:
    return _STATEMENT.fullmatch(line) is not None


def read_triples(
    lines: Iterable[str], spool: Spool, counts: SourceCounts, *, language: str
) -> None:
    """Any statement between two entities is a link: the paper ignores predicates."""
    for number, line in enumerate(lines, 1):
        match = _STATEMENT.fullmatch(line)
        if match is None:
            if line.strip() and not line.lstrip().startswith("#"):
                counts.reject(number)
            continue
        subject, _, predicate, target, _, literal, tag = match.groups()
        if subject and target:
            source, target = _entity(subject), _entity(target)
            # DBpedia's types, home pages and other wikis are not its entities.
            if target.startswith(DBPEDIA) or not source.startswith(DBPEDIA):
                spool.add(_LINK_TABLES.get(_local_name(predicate), "links"), source, target)
                continue
        elif subject and literal and (not tag or tag.lower().partition("-")[0] == language):
            table = _TEXT_TABLES.get(_local_name(predicate))
            if table:
                text = _unescape(literal)
                text = text[:_DESCRIPTION_LENGTH] if table == "descriptions" else text
                spool.add(table, _entity(subject), text)
                continue
        counts.unused += 1


def _entity(iri: str) -> str:
    if "\\" in iri:
        iri = _unescape(iri)
    # A title can hold a slash, so the prefix is stripped and the IRI is not split. Releases differ
    # in which characters they escape.
    return DBPEDIA + unquote(iri[len(_RESOURCE) :]) if iri.startswith(_RESOURCE) else iri


@lru_cache(maxsize=4096)
def _local_name(predicate: str) -> str:
    return re.split("[/#]", predicate)[-1]


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else " " if code in "tbnrf" else code

    # Older dumps spell a character beyond U+FFFF as two escapes.
    joined = _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass")
    return joined.decode("utf-16", "replace")
