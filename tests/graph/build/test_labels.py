"""Graphs from labelled feedback. Every review here is made up."""

import gzip
import json

import pytest

from aspectra import Analyzer, AspectraError, Entity, build_graph, train
from aspectra.graph.build.things import Things
from aspectra.graph.folder import Graph
from aspectra.graph.linking.make_lexicon import Domain, select_entities
from aspectra.graph.linking.phrases import term_words

from helpers import write


def review(text, aspect, topic=None, **more):
    opinion = {"aspect": aspect, "polarity": "negative", "topic": topic}
    return {"text": text, "opinions": [opinion], **more}


def thrice(aspect, topic, sentence="The {} was bad", **more):
    return [review(f"{sentence.format(aspect)}{end}", aspect, topic, **more) for end in ".!?"]


def lines(reviews):
    return "".join(json.dumps(each) + "\n" for each in reviews)


def built(tmp_path, *contents, **options):
    sources = [write(tmp_path / f"labels{i}", content) for i, content in enumerate(contents)]
    build_graph(sources, tmp_path / "graph", threads=1, **options)
    return Graph(tmp_path / "graph")


def related(graph):
    senses = graph.senses(graph.best_connected_names(100)).values()
    labels = {entity.index: entity.label for listed in senses for entity in listed}
    near = graph.neighbour_labels(list(labels), 10)
    return {label: sorted(near.get(index, [])) for index, label in labels.items()}


def domain(reviews):
    terms = [term_words(each["opinions"][0]["aspect"]) for each in reviews]
    return Domain([term_words(each["text"]) for each in reviews], terms)


SHOES = [
    *thrice("support", "comfort", "My feet hurt running, with no {}", scheme="clothing"),
    *thrice("insoles", "comfort", "My feet hurt running, from the {}", scheme="clothing"),
    *thrice("zip", "overall", scheme="clothing"),
    *thrice("hem", "overall", scheme="clothing"),
]
APPS = [
    *thrice("support", "no reply", "I emailed twice and {} ignored me", scheme="apps"),
    *thrice("help desk", "no reply", "I emailed twice and the {} ignored me", scheme="apps"),
    *thrice("live chat", "no reply", "I emailed after the {} ignored me", scheme="apps"),
    *thrice("bar", "comfort", scheme="apps"),
]


def test_each_sense_is_an_entity_and_a_shared_topic_relates_two_within_a_scheme(tmp_path):
    assert related(built(tmp_path, gzip.compress(lines(SHOES + APPS).encode()))) == {
        "arch support": ["insole"],
        "insole": ["arch support"],
        "customer support": ["live chat"],
        "live chat": ["customer support"],
        "zipper": [],
        "hem": [],
        "bar": [],
    }


@pytest.mark.parametrize("prune", [False, True])
def test_the_sentence_chooses_the_sense_and_a_head_links_only_where_it_is_safe(tmp_path, prune):
    graph = built(tmp_path, lines(SHOES + APPS))
    domains = [domain(SHOES), domain(APPS)]
    lexicon = select_entities(graph, domains, titles=[], prune=prune, limit=100).lexicon

    def link(term, sentence=""):
        words = term_words(term)
        row = lexicon.choose(lexicon.candidates(tuple(words)), words, term_words(sentence))
        return None if row is None else lexicon.labels[row]

    assert link("support", "No support for my feet") == "arch support"
    assert link("Support", "Support ignored me") == "customer support"
    assert link("web-chat") == "live chat"
    assert link("side zips of the coat") == "zipper"
    assert link("bar") == "bar"
    assert [link(term) for term in ("task bar", "zip code", "hem and zip", "zipped")] == [None] * 4


def test_a_lexicon_without_reviews_keeps_entities_that_no_training_term_names(tmp_path):
    graph = built(tmp_path, lines(SHOES + APPS))
    selection = select_entities(graph, [domain(SHOES[:1])], titles=[], prune=False, limit=100)
    assert len(selection.entities) == graph.facts.entities == 7


def test_an_unlisted_term_must_be_common_in_lower_case_and_printable(tmp_path):
    reviews = [
        *thrice("kayak", "leaks"),
        *thrice("paddle", "leaks")[:2],
        review("Both paddles broke", "paddles", "leaks"),
        *thrice("rudder", "leaks")[:2],
        *thrice("Priya", "leaks"),
        *thrice("priya", "leaks", "{} was rude"),
        *thrice("shit oar", "leaks"),
        *thrice("things", "leaks"),
    ]
    assert related(built(tmp_path, lines(reviews))) == {"kayak": ["paddle"], "paddle": ["kayak"]}


def test_only_the_training_split_is_read(tmp_path):
    reviews = [each | {"split": "train"} for each in SHOES]
    reviews += [each | {"split": split} for each in APPS for split in ("dev", "test")]
    graph = built(tmp_path, lines(reviews))
    assert sorted(related(graph)) == ["arch support", "hem", "insole", "zipper"]
    assert graph.facts.sources[0]["lines"] == len(SHOES)


def test_another_language_has_no_english_synonyms(tmp_path):
    reviews = [*thrice("hotel", "x"), *thrice("motel", "x")]
    assert sorted(related(built(tmp_path, lines(reviews), language="es"))) == ["hotel", "motel"]


def test_a_spreadsheet_of_labels_is_told_from_an_edge_list_with_polarities(tmp_path):
    rows = [
        f"Bad {term} {day},{term},ride,negative\n" for term in ("cab", "fare") for day in "abcd"
    ]
    labels = '"Review","Aspect_Term","Category","Sentiment"\n' + "".join(rows)
    graph = built(tmp_path, labels, "source,target,polarity\nYin,Yang,negative\n")
    assert related(graph) == {"taxi": ["fare"], "fare": ["taxi"], "Yin": ["Yang"], "Yang": ["Yin"]}


def test_an_edge_list_may_have_a_column_of_sentiment(tmp_path):
    assert related(built(tmp_path, "a,b,sentiment\nYin,Yang,bad\n"))["Yin"] == ["Yang"]


def test_labels_without_aspects_are_refused(tmp_path):
    only = {"text": "Bad", "opinions": [{"category": "food", "polarity": "negative"}]}
    with pytest.raises(AspectraError, match="labels0 labels no aspect"):
        built(tmp_path, lines([only]))


def test_a_benchmark_by_its_name(tmp_path, benchmarks):
    build_graph("semeval-2014-laptops", tmp_path / "graph", threads=1)
    senses = Graph(tmp_path / "graph").senses(["trackpad", "windows"])
    assert {key: [e.label for e in senses[key]] for key in senses} == {
        "trackpad": ["touchpad"],
        "windows": ["operating system"],
    }


def test_every_shared_name_in_the_list_has_one_sense_for_other_domains():
    listed = Things.listed()
    shared = {name: rows for name, rows in listed.senses.items() if len(rows) > 1}
    assert "support" in shared
    for name, rows in shared.items():
        assert sum(not listed.things[row].domains for row in rows) == 1, name
    assert len({thing.id for thing in listed.things}) == len(listed.things)


def test_a_trained_model_links_as_its_graph_does(tmp_path, tiny_labels, tiny_recipe):
    build_graph(tiny_labels, tmp_path / "graph", threads=1)
    recipe = write(tmp_path / "r.toml", tiny_recipe.read_text() + '[graph]\ngate = "off"\n')
    folder = train(tiny_labels, tmp_path / "m", recipe=recipe, graph=tmp_path / "graph", epochs=1)
    found = Analyzer.load(folder).classify(
        "bad waitress, bad pizza oven", ["waitress", "pizza oven"]
    )
    assert [o.entity for o in found.opinions] == [Entity("feedback:waiter", "waiter"), None]
