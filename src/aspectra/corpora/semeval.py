"""The XML of SemEval 2014 task 4, 2015 task 12 and 2016 task 5, which MAMS uses too."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from aspectra.corpora.checks import checked_span, first_occurrence, parse_polarity, reading
from aspectra.errors import InputError
from aspectra.opinions import Example, Layer, Opinion, Span
from aspectra.tables.formats.xml import xml_elements
from aspectra.tables.source import Source

_LABEL_TAGS = ("aspectTerm", "aspectCategory", "Opinion")


def read_semeval(source: Source) -> Iterator[Example]:
    sentences = list(xml_elements(source, "sentence"))
    if not sentences:
        raise InputError(f"{source.name} is XML, but has no <sentence> elements as SemEval's has.")
    # A sentence with no label of some kind has none only if the file labels that kind at all.
    labels = [label for sentence in sentences for label in _labels(sentence)]
    layers = frozenset(
        layer
        for layer, keys in ((Layer.TERMS, {"term", "target"}), (Layer.CATEGORIES, {"category"}))
        if any(keys & label.attrib.keys() for label in labels)
    )
    for number, sentence in enumerate(sentences, 1):
        with reading(source.name, f"sentence {sentence.get('id', number)}"):
            example = _example(sentence, layers)
        yield example


def _labels(sentence: Element) -> list[Element]:
    return [element for element in sentence.iter() if element.tag in _LABEL_TAGS]


def _example(sentence: Element, layers: frozenset[Layer]) -> Example:
    element = sentence.find("text")
    if element is None:
        raise ValueError("it has no <text>")
    text = "".join(element.itertext())
    opinions, unrated = [], []
    for label in _labels(sentence):
        aspect = _aspect(text, label)
        polarity = parse_polarity(label.attrib["polarity"])
        category = label.get("category", "").strip() or None
        if polarity is None:
            unrated += [aspect] if aspect else []
        elif aspect or category:
            opinions.append(Opinion(aspect=aspect, category=category, polarity=polarity))
    return Example(text, tuple(opinions), layers, tuple(unrated))


def _aspect(text: str, label: Element) -> Span | None:
    words = label.get("term", label.get("target", "NULL"))
    if words in ("NULL", ""):
        return None
    if "from" in label.attrib:
        return checked_span(text, words, int(label.attrib["from"]), int(label.attrib["to"]))
    if span := first_occurrence(text, words):
        return span
    raise ValueError(f"the text does not contain the term {words!r}")
