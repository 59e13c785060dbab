"""XML in which an element repeats, once for each review."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from aspectra.errors import InputError
from aspectra.tables.lines import record_too_long
from aspectra.tables.source import Source
from aspectra.tables.table import MAX_NESTING, MAX_RECORD_CHARACTERS, Record, Table

_OPENING = re.compile(r"[\s\ufeff]*+<(?:\?xml|!--|!DOCTYPE|(?P<tag>[A-Za-z_][\w:.-]*+)[\s>/])")
_PROSE_TAGS = ("p", "br", "b", "i", "div", "span", "a", "em", "strong", "li", "ul", "h1", "h2")
# Elements that repeat inside one record.
_PARTS = ("p", "para", "field", "column", "col", "cell", "content", "value", "property")
_NOT_RECORDS = re.compile(r"<html|<tr[\s>]|urn:schemas-microsoft-com:office", re.IGNORECASE)
_DECLARATION = re.compile(r"\A[\s\ufeff]*(?:<\?xml[^>]*\?>)?")
_TAGS = re.compile(r"\A\{.*?\}")


def is_xml(source: Source) -> bool:
    head = source.text_head(4096)
    opening = _OPENING.match(head)
    if not opening or not opening["tag"] or source.suffix == ".xml":
        return bool(opening)
    # A list of reviews may well start with "<p>" or "<sigh>".
    nests = head.partition(">")[2].lstrip().startswith("<")
    return nests and opening["tag"].lower() not in _PROSE_TAGS


class _Feed:
    """The decoded text for the parser, which stops one record from filling the memory.

    The declaration is dropped, because editors change a file's encoding and leave it as it was.
    """

    def __init__(self, source: Source, chunks: Iterator[str]) -> None:
        self._name = source.name
        self._chunks = chunks
        self._started = False
        self.since_event = 0

    def read(self, size: int) -> str:
        chunk = next(self._chunks, "")
        self.since_event += len(chunk)
        if self.since_event > MAX_RECORD_CHARACTERS:
            raise record_too_long(self._name, "an element")
        if not self._started:
            self._started, chunk = True, _DECLARATION.sub("", chunk, count=1)
        return chunk


def walk_xml(source: Source) -> Iterator[tuple[tuple[str, ...], Element, Element | None]]:
    """Each element as it closes, with the tags that lead to it and its parent. No namespaces."""
    with source.text() as text:
        feed = _Feed(source, iter(lambda: text.read(1 << 16), ""))
        stack: list[Element] = []
        try:
            for event, element in ElementTree.iterparse(feed, ("start", "end")):  # type: ignore[arg-type]
                feed.since_event = 0
                if event == "start":
                    element.tag = _TAGS.sub("", element.tag)
                    stack.append(element)
                    if len(stack) > MAX_NESTING:
                        raise InputError(
                            f"{source.name} is nested more than {MAX_NESTING} levels deep, "
                            "which is the limit."
                        )
                else:
                    path = tuple(each.tag for each in stack)
                    stack.pop()
                    yield path, element, stack[-1] if stack else None
        except DefusedXmlException:
            raise InputError(
                f"{source.name} declares XML entities, which can expand without bound and are "
                "never read. Remove its <!ENTITY> declarations."
            ) from None
        except ParseError as error:
            raise InputError(f"{source.name} is not well-formed XML: {error}.") from None


def xml_elements(source: Source, tag: str) -> Iterator[Element]:
    """The elements with this tag, each of which is let go of once it has been used."""
    for path, element, parent in walk_xml(source):
        if path[-1] == tag and tag not in path[:-1]:
            yield element
        if parent is not None and tag not in path[:-1]:
            parent.remove(element)


def xml_table(source: Source) -> Table:
    if _NOT_RECORDS.search(source.text_head(1024)):
        raise InputError(
            f"{source.name} is a web page or an Excel 2003 XML file. "
            "Open it in a spreadsheet program, and save it as XLSX or CSV."
        )
    tag = _record_tag(source)
    return Table(
        source.name,
        lambda: (Record(_values(element)) for element in xml_elements(source, tag)),
        notes=[f"Read each <{tag}> element as a record."],
        untyped=True,
    )


def _record_tag(source: Source) -> str:
    """Find the element with the most words; the record is the nearest repeating one from there."""
    words: Counter[tuple[str, ...]] = Counter()
    counts: Counter[tuple[str, ...]] = Counter()
    for path, element, parent in walk_xml(source):
        counts[path] += 1
        words[path] += sum(len(t.split()) for t in (element.text or "", *element.attrib.values()))
        if parent is not None:
            parent.remove(element)
    path = max(words, key=words.__getitem__)
    for depth in range(len(path), 1, -1):
        # Some records may lack the text, so it can be rarer than its parent, but not commoner.
        repeats = counts[path[:depth]] > counts[path[: depth - 1]]
        if repeats and (path[depth - 1] not in _PARTS or counts[path[: depth - 1]] == 1):
            return path[depth - 1]
    return path[-2] if len(path) > 1 else path[0]


def _values(element: Element) -> dict[str, Any]:
    gathered: dict[str, list[Any]] = {_TAGS.sub("", k): [v] for k, v in element.attrib.items()}
    if _has_own_text(element):
        gathered.setdefault("text", []).append(_text(element))
    else:
        for child in element:
            name = child.attrib.pop("name", None) if child.tag in _PARTS else None
            if name is None and child.tag in gathered and "type" in child.attrib:
                name = f"{child.tag}_{child.attrib['type']}"
            simple = not child.attrib and (not len(child) or _has_own_text(child))
            value = _text(child) if simple else _values(child)
            gathered.setdefault(name or child.tag, []).append(value)
    return {key: values[0] if len(values) == 1 else values for key, values in gathered.items()}


def _has_own_text(element: Element) -> bool:
    paragraphs = len(element) > 0 and all(child.tag == "p" for child in element)
    return paragraphs or any(t and t.strip() for t in (element.text, *(c.tail for c in element)))


def _text(element: Element) -> str:
    """Text with inline markup flattened, in which <br/> and <p> still part the words."""
    parts = [element.text or ""]
    for child in element:
        parts += ["\n" * (child.tag in ("br", "p")), _text(child), child.tail or ""]
    return "".join(parts)
