import os
from pathlib import Path

import numpy as np
import pytest

from aspectra import build_graph
from aspectra.corpora.benchmarks import load_corpus
from aspectra.graph.folder import Graph
from aspectra.graph.linking.make_lexicon import Domain, select_entities
from aspectra.graph.linking.offline import candidates, strict_candidates
from aspectra.graph.linking.relatedness import relatedness

from helpers import skip

NAMES = "battery knife price touchpad pizza crust winelist wine list a it windows window quality"
SENSES = {key: [row] for row, key in enumerate(NAMES.split())}


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("Batteries", ["battery"]),
        ("knives", ["knife"]),
        ("priced", ["price"]),
        ("touch - pad", ["touchpad"]),
        ("long wine lists", ["winelist"]),
        ("pizza crust", ["crust", "pizza"]),
        ("quality of a pizza", ["quality", "pizza"]),
        ("Windows 7", ["windows", "window"]),
        ("it", []),
        ("a nap", []),
        ("!", []),
    ],
)
def test_a_terms_candidates_with_its_head_first(term, expected):
    found = candidates(SENSES, term.split())
    assert [NAMES.split()[row] for row in sorted(found, key=lambda row: -found[row])] == expected


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("Batteries", ["battery"]),
        ("windows", ["windows"]),
        ("list", ["list"]),
        ("list of the wine", ["winelist"]),
        ("long wine lists", ["winelist"]),
        ("pizza crust", ["crust"]),
        ("crust on a pizza", ["crust"]),
        ("battery 2", ["battery"]),
        ("waiting list", []),
        ("pizza oven", []),
        ("wine & pizza", []),
        ("it", []),
    ],
)
def test_strict_candidates_are_the_whole_terms_or_its_heads(term, expected):
    found = strict_candidates(SENSES, {"list"}, term.split())
    assert [NAMES.split()[row] for row in found] == expected


def test_a_walk_never_turns_back():
    # On the path 0 - 1 - 2, half of what reaches 1 goes on, a step later.
    scores = relatedness(np.array([[0, 1], [1, 2]]), np.array([1.0, 0, 0]))
    assert scores == pytest.approx([0, (1 / 2**0.4) ** 1.4, (0.5 * 0.7) ** 1.4], abs=1e-6)


@pytest.fixture(scope="module")
def wordnet(tmp_path_factory, benchmarks):
    source = Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))
    if not source.is_dir():
        skip("needs WordNet 3.0: install wordnet-base, or set WNSEARCHDIR")
    folder = tmp_path_factory.mktemp("wordnet")
    build_graph(source, folder, threads=1)
    domains = []
    for name in ("semeval-2014-laptops", "semeval-2014-restaurants"):
        examples = load_corpus(name, split="train").examples
        terms = [o.aspect.text.split() for e in examples for o in e.opinions if o.aspect]
        domains.append(Domain([e.text.replace(".", " ").split() for e in examples], terms))
    return select_entities(Graph(folder), domains, titles=[], prune=False, limit=1)


@pytest.mark.parametrize(
    ("sentence", "term", "meaning"),
    [
        ("The battery is bad", "battery", "produces electricity"),
        ("Great battery life", "battery life", "produces electricity"),
        ("One USB port is loose", "USB port", "computer circuit"),
        ("We had a glass of port", "port", "dessert wine"),
        ("Our server was rude", "server", "serve at table"),
        ("The waiters were rude", "waiters", "serve at table"),
        ("The mail server is down", "mail server", "a computer that"),
        ("The chips were too salty", "chips", "fried"),
        ("The chip runs hot under Linux", "chip", "semiconductor"),
    ],
)
def test_the_sense_fits_the_sentence(wordnet, sentence, term, meaning):
    lexicon, words = wordnet.lexicon, term.split()
    row = lexicon.choose(candidates(lexicon.senses, words), words, sentence.split())
    assert meaning in wordnet.entities[row].description
