"""Measure how many labelled aspects get an entity, and print a random sample of links to read.

    python benchmarks/links.py MODEL_OR_GRAPH LABELS... [--split dev] [--sample 100] [--seed 0]

A model links as in analysis, before its gate. A graph gets the lexicon that training would make,
with each file's training split as a domain. Whether a link is right is for the reader to judge.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from aspectra.corpora.benchmarks import load_corpus
from aspectra.graph.folder import MANIFEST, Graph
from aspectra.graph.linking.make_lexicon import Domain, select_entities
from aspectra.graph.linking.offline import Lexicon
from aspectra.graph.linking.phrases import term_words
from aspectra.model.folder import load_model
from aspectra.opinions import Example
from aspectra.text.sentences import split_sentences
from aspectra.training.recipe import GraphSettings


def mentions(examples: list[Example]) -> Iterator[tuple[str, str]]:
    """Each aspect once, however many opinions it has, with its sentence."""
    for example in examples:
        sentences = split_sentences(example.text)
        for aspect in dict.fromkeys(o.aspect for o in example.opinions if o.aspect):
            start, end = next(pair for pair in sentences if pair[1] > aspect.start)
            yield aspect.text, example.text[start:end]


def open_lexicon(source: str, labels: list[str]) -> Lexicon:
    if not Path(source, MANIFEST).is_file():
        return load_model(source).entities.lexicon
    domains = []
    for file in labels:
        examples = load_corpus(file, split="train").examples
        sentences = [term_words(e.text[a:b]) for e in examples for a, b in split_sentences(e.text)]
        domains.append(Domain(sentences, [term_words(term) for term, _ in mentions(examples)]))
    limit = GraphSettings().max_entities
    return select_entities(Graph(source), domains, titles=[], prune=False, limit=limit).lexicon


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source")
    parser.add_argument("labels", nargs="+")
    parser.add_argument("--split", default="test")
    parser.add_argument("--sample", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    lexicon = open_lexicon(options.source, options.labels)
    links, aspects = [], 0
    for file in options.labels:
        found = list(mentions(load_corpus(file, split=options.split).examples))
        before = len(links)
        for term, sentence in found:
            words = term_words(term)
            row = lexicon.choose(lexicon.candidates(tuple(words)), words, term_words(sentence))
            if row is not None:
                links.append(f"{term} -> {lexicon.labels[row]} ({lexicon.ids[row]}) | {sentence}")
        aspects += len(found)
        print(f"{Path(file).name}: {len(links) - before:,} of {len(found):,}")
    print(f"Linked {len(links):,} of {aspects:,} aspects ({len(links) / aspects:.1%}).")
    sample = random.Random(options.seed).sample(links, min(options.sample, len(links)))
    for number, link in enumerate(sample, 1):
        print(number, " ".join(link.split()))


if __name__ == "__main__":
    main()
