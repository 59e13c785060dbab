"""A codebook is taken wherever categories are. The tiny model knows food and service."""

import pickle

import pandas
import pytest

from aspectra import Analyzer, AspectraError, analyze_column, analyze_file
from aspectra.codebook.codebook import Codebook
from aspectra.codebook.files import to_toml
from aspectra.model.folder import load_model
from aspectra.model.schemes import resolve_scheme

from helpers import TINY_MODEL, Notes, json_lines, run, write
from server.support import client

TEXT = "the pizza was great. the soup was bad. our waiter was bad. the staff was lovely."
[SCHEME] = load_model(TINY_MODEL).schemes
CODEBOOK = {
    "format": 1,
    "extends": SCHEME,
    "ignore": ["The staff was lovely"],
    "categories": {"food": {"unless": ["soup"]}, "service": {"keywords": ["pizzas"]}},
    "topics": {"waiter": "people"},
}
EXPECTED = [("service", None), (None, None), ("service", "people")]


def said(opinions):
    return [(opinion.category, opinion.topic) for opinion in opinions]


def analyzer(categories):
    return Analyzer.load(TINY_MODEL, categories=categories)


def saved(path, mapping=CODEBOOK):
    return write(path, to_toml(Codebook.from_mapping(mapping)))


@pytest.mark.parametrize("name", [None, "book.toml", "book.txt"])
def test_python_takes_a_mapping_or_a_file(tmp_path, name):
    steered = analyzer(saved(tmp_path / name) if name else CODEBOOK)
    assert said(steered.analyze(TEXT).opinions) == EXPECTED
    assert said(steered.classify(TEXT, ["pizza"]).opinions) == EXPECTED[:1]
    assert steered.scheme == SCHEME


def test_the_command_takes_a_file_and_names_a_bad_key(tmp_path):
    book, out = saved(tmp_path / "book.toml"), tmp_path / "out.jsonl"
    command = ["analyze", "--text", TEXT, "--model", TINY_MODEL, "--categories", book, "-o", out]
    assert run(*command).returncode == 0
    assert [(o["category"], o["topic"]) for o in json_lines(out)[0]["opinions"]] == EXPECTED
    write(book, book.read_text().replace("unless", "unles"))
    done = run(*command)
    assert done.returncode == 2
    assert "'categories.food.unles'" in done.stderr


def test_frames_and_spacy_take_a_mapping(tmp_path):
    import spacy

    frame = analyze_column(pandas.Series([TEXT]), model=TINY_MODEL, categories=CODEBOOK)
    assert frame["category"].fillna("").tolist() == ["service", "", "service"]
    nlp = spacy.blank("en")
    nlp.add_pipe("aspectra", config={"model": str(TINY_MODEL), "categories": CODEBOOK})
    nlp.to_disk(tmp_path)
    assert said(spacy.load(tmp_path)(TEXT)._.opinions) == EXPECTED


def test_the_rules_survive_the_way_to_sparks_executors():
    scheme = pickle.loads(pickle.dumps(resolve_scheme(load_model(TINY_MODEL), CODEBOOK)))
    assert said(scheme.rules(analyzer(None).analyze(TEXT)).opinions) == EXPECTED


def test_the_service_takes_a_mapping_and_names_a_bad_key():
    with client() as service:

        def ask(categories):
            return service.post("/v1/analyze", json={"texts": [TEXT], "categories": categories})

        [result] = ask(CODEBOOK).json()["results"]
        assert [(o["category"], o["topic"]) for o in result["opinions"]] == EXPECTED
        for bad, words in [
            ({"categories": {"a": {"keyword": []}}}, "'categories.a.keyword'"),
            ({"extends": "/etc/hostname"}, "'extends'"),
            ({"categories": {"a": {"examples": ["x"] * 257}}}, "256 examples"),
        ]:
            answer = ask({"format": 1} | bad)
            assert answer.is_client_error
            assert words in answer.text


def test_a_flat_file_may_have_a_category_called_format(tmp_path):
    flat = write(tmp_path / "flat.toml", 'format = "food"\ntopics = "service"\n')
    assert list(analyzer(flat).labels) == ["format", "topics"]


def test_extends_adds_categories_and_redescribes_others():
    own = {"drinks": {"keywords": ["soup"]}, "food": {"description": "the food"}}
    extended = analyzer({"format": 1, "extends": SCHEME.upper(), "categories": own})
    assert (extended.scheme, set(extended.labels)) == ("custom", {"food", "service", "drinks"})
    found = {(o.aspect.text, o.category) for o in extended.analyze(TEXT).opinions if o.aspect}
    assert {("soup", "drinks"), ("waiter", "service")} <= found
    assert ("soup", "food") not in found
    with pytest.raises(AspectraError, match=f"'extends' is 'aps'.*{SCHEME}"):
        analyzer({"format": 1, "extends": "aps"})


def test_a_codebook_of_rules_alone_keeps_the_default_scheme():
    steered = analyzer({"format": 1, "ignore": ["the soup was bad"]})
    assert [o.category for o in steered.analyze(TEXT).opinions] == ["food", "service", "service"]


def test_a_model_that_cannot_use_examples_says_so(tmp_path):
    notes, book = Notes(), {"format": 1, "categories": {"food": {"examples": ["lovely soup"]}}}
    analyze_file(write(tmp_path / "in.txt", TEXT), model=TINY_MODEL, categories=book, monitor=notes)
    assert any("cannot learn from examples" in warning for warning in notes.warnings)


def test_a_job_ends_with_advice_on_a_codebook_and_not_on_a_built_in_scheme(tmp_path):
    reviews = write(tmp_path / "in.txt", "\n".join([TEXT] * 10))
    own = {"food": {"keywords": ["pizza", "waiter", "staff"], "unless": ["soup"]}, "service": {}}
    plain, steered = Notes(), Notes()
    analyze_file(reviews, model=TINY_MODEL, monitor=plain)
    analyze_file(
        reviews, model=TINY_MODEL, categories={"format": 1, "categories": own}, monitor=steered
    )
    assert not plain.warnings
    assert any("No opinion fell under 'service'" in warning for warning in steered.warnings)
    assert steered.has("no category took: soup (10)")
