import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aspectra import Analyzer, AspectraError, Opinion, analyze_file, evaluate, train
from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.arrays import Int8Rows
from aspectra.cli.display import highlighted
from aspectra.model.folder import load_model

from helpers import TINY_MODEL, run, write


@pytest.fixture(scope="module")
def model(tmp_path_factory, tiny_labels, tiny_recipe, tiny_graph):
    folder = tmp_path_factory.mktemp("explained")
    implied = [
        {"text": f"we came {a} {b}", "opinions": [{"category": "service", "polarity": polarity}]}
        for a in ("today", "again", "so", "very", "again today", "so very")
        for b, polarity in (("lovely", 1), ("great", 1), ("bad", -1), ("awful", -1))
    ]
    lines = tiny_labels.read_text() + "".join(json.dumps(line) + "\n" for line in implied)
    recipe = write(folder / "r.toml", tiny_recipe.read_text() + "[explain]\nsteps = 80\n")
    labels = write(folder / "l.jsonl", lines)
    return train(labels, folder / "m", recipe=recipe, graph=tiny_graph, explain=True)


@pytest.fixture(scope="module")
def explainer(model):
    return Analyzer.load(model)


@pytest.fixture(scope="module")
def deciding(explainer):
    """The judgement that this model would not guess without it. It has never seen a neutral one."""
    [guess] = explainer.classify("the soup was.", ["soup"]).opinions
    return "lovely" if guess.polarity == "negative" else "awful"


def test_the_word_that_decides_comes_first(explainer, deciding):
    text = f"the soup was {deciding}. our <b>staff</b> is very {deciding} today."
    soup, staff = explainer.analyze(text, explain=True).opinions
    starts = [o.explanation.words[0].start for o in (soup, staff)]
    assert starts == [text.index(deciding), text.rindex(deciding)]
    assert {each.id for each in soup.explanation.entities} == {"pizza"}
    assert {each.id for each in staff.explanation.entities} == {"waiter"}
    assert Opinion.from_dict(json.loads(json.dumps(staff.to_dict()))) == staff
    plain = explainer.analyze(text).opinions
    assert plain == tuple(replace(o, explanation=None) for o in (soup, staff))


def test_an_opinion_with_no_aspect_has_words(explainer):
    [opinion] = explainer.analyze("we came today awful", explain=True).opinions
    assert opinion.aspect is None
    assert opinion.explanation.words
    assert opinion.explanation.mode in ("text", "none")
    assert opinion.explanation.entities == ()


PIECES = ["soup", "staff", "bad", "great", "isn't", "well-made", "4.5", "😀", "&amp;", ",", "<br>"]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_words_are_whole_at_true_offsets_and_never_the_aspect(explainer, pieces):
    text = " ".join(["soup", *pieces])
    found = explainer.classify(text, ["soup"], explain=True).opinions
    for opinion in found + explainer.analyze(text, explain=True).opinions:
        words = opinion.explanation.words
        assert [w.score for w in words] == sorted((w.score for w in words), reverse=True)
        for word in words:
            assert word.text == text[word.start : word.end]
            assert word.text in PIECES[:7]
            assert not opinion.aspect or not opinion.aspect.start <= word.start < opinion.aspect.end


@pytest.mark.parametrize("named", [True, False])
def test_the_mode_says_what_deleting_the_words_does(explainer, named):
    def opinions(text, **options):
        if named:
            return explainer.classify(text, ["soup"], **options).opinions
        return explainer.analyze(text, **options).opinions

    seen = set()
    for word in ("great", "lovely", "bad", "awful"):
        for text in (f"the soup was {word} today.", f"our soup {f'{word} ' * 7}."):
            [opinion] = [o for o in opinions(text, explain=True) if o.aspect]
            for each in opinion.explanation.words:
                text = text[: each.start] + " " * len(each.text) + text[each.end :]
            after = [(o.aspect, o.polarity) for o in opinions(text)]
            changed = (opinion.aspect, opinion.polarity) not in after
            assert opinion.explanation.mode == ("text" if changed else "none")
            seen.add(changed)
    assert seen >= ({True, False} if named else {True})


def test_the_graph_decides_when_its_removal_flips_the_opinion(model):
    loaded = load_model(model)
    table = loaded.entities

    def modes(size):
        removed = Int8Rows.of(np.full((len(table.vectors.scale), 50), size, dtype=np.float32))
        changed = replace(table, reasons=replace(table.reasons, removed=removed))
        pipeline = Pipeline(replace(loaded, entities=changed), None, 1, explain=True)
        [analysis] = pipeline.analyses([Request("staff was bad. staff was great.", ["staff"])])
        return {opinion.explanation.mode for opinion in analysis.opinions}

    assert modes(1e4) & {"graph", "both"}
    assert not modes(0) & {"graph", "both"}


def test_a_rejected_link_has_no_graph_explanation(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "strict")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["entities"]["gate"]["threshold"] = 3
    write(folder / "manifest.json", json.dumps(manifest))
    [opinion] = Analyzer.load(folder).analyze("our staff was bad.", explain=True).opinions
    assert (opinion.entity, opinion.explanation.entities) == (None, ())
    assert opinion.explanation.mode in ("text", "none")


def test_tables_and_the_terminal_show_explanations(model, explainer, deciding, tmp_path):
    reviews = write(tmp_path / "r.csv", f"review,mode\nour staff was {deciding}.,x\n,y\n")
    analyze_file(reviews, tmp_path / "out.csv", model=model, explain=True)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        found, blank = csv.DictReader(file)
    assert found["explanation"].startswith(deciding)
    assert (found["entity_id"], found["related_entities"]) == ("personnel", "waiter")
    assert (found["input_mode"], blank["mode"]) == ("x", "")

    _, opinion = explainer.analyze(
        f"soup was bad. our\x1b staff was {deciding}.", explain=True
    ).opinions
    line = highlighted(opinion)
    styles = {line.plain[span.start : span.end]: span.style for span in line.spans}
    assert styles["staff"] == "underline"
    assert "reverse" in styles[deciding]
    assert "\x1b" not in line.plain


def test_explaining_loads_no_torch(model):
    code = (
        f"import sys, aspectra; analyzer = aspectra.Analyzer.load({str(model)!r});"
        "assert analyzer.analyze('the soup was bad.', explain=True).opinions[0].explanation;"
        "assert not {'torch', 'duckdb'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_evaluate_measures_faithfulness(model, tiny_labels):
    found = evaluate(tiny_labels, model=model, explain=True).explanations
    assert found.terms == 192
    assert found.accuracy["concepts_alone"] > 90
    assert found.accuracy["subgraph_alone"] == found.accuracy["model"]
    assert found.deletions["shown"].flipped > found.deletions["random"].flipped
    assert found.deletions["shown"].flipped == pytest.approx(
        100 * found.modes["shown"]["text"] / 192, abs=0.01
    )
    assert found.predictors["text"].gold == found.modes["measured"]["text"]
    assert [sum(counts.values()) for counts in found.modes.values()] == [192] * 3
    done = run("evaluate", tiny_labels, "--model", model, "--explain")
    assert "leave one out" in done.stdout


def test_a_pair_model_without_a_graph_is_explained_too(tmp_path, tiny_labels, tiny_recipe):
    settings = tiny_recipe.read_text().replace("width = 8", "enabled = false")
    settings = f"max_tokens = 32\n{settings}[terms]\npairs = true\n[explain]\nsteps = 5\ntexts = 20"
    recipe = write(tmp_path / "r.toml", settings)
    folder = train(tiny_labels, tmp_path / "m", recipe=recipe, epochs=1, explain=True)
    [opinion] = Analyzer.load(folder).classify("bad soup", ["soup"], explain=True).opinions
    assert [word.text for word in opinion.explanation.words] == ["bad"]
    found = evaluate(tiny_labels, model=folder, explain=True).explanations
    assert list(found.accuracy) == ["model", "concepts_alone"]


def test_a_model_without_an_explainer_says_so(tiny_labels):
    with pytest.raises(AspectraError, match="has no explainer"):
        Analyzer.load(TINY_MODEL).classify("soup", ["soup"], explain=True)
    with pytest.raises(AspectraError, match="has no explainer"):
        evaluate(tiny_labels, model=TINY_MODEL, explain=True)
