import itertools
from dataclasses import replace

import pytest

from aspectra import Analyzer
from aspectra.analysis import pipeline
from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.model.folder import load_model

THINGS = ["soup", "wine", "staff", "music", "bread", "view"]
TEXTS = [f"The {thing} was {word}." for thing in THINGS for word in ("good", "cold", "rude")]


class Watching:
    """A runner that lists the rows of each batch, and fails on any with the token `poison`."""

    def __init__(self, runner, poison=-1):
        self.runner, self.poison, self.batches = runner, poison, []

    def run(self, graph, **inputs):
        if graph == "encoder":
            self.batches.append(inputs["ids"].tolist())
            if self.poison in inputs["ids"]:
                raise MemoryError
        return self.runner.run(graph, **inputs)


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.mark.parametrize("scheme", ["restaurants", "laptops"])
def test_a_batch_gives_exactly_what_each_text_gives_alone(model, scheme):
    runner = Watching(model.runner)
    analyzer = Analyzer(Pipeline(replace(model, runner=runner), model.schemes[scheme], 2))
    together = list(analyzer.analyze_many(TEXTS))
    assert max(map(len, runner.batches)) > 10
    assert together == [analyzer.analyze(text) for text in TEXTS]


def test_a_repeated_sentence_is_encoded_once_and_keeps_its_own_offsets(model):
    runner = Watching(model.runner)
    analyzer = Analyzer(Pipeline(replace(model, runner=runner), None, 1))
    opinions = analyzer.analyze("Great pizza. " * 3).opinions
    assert [opinion.aspect.start for opinion in opinions] == [6, 19, 32]
    assert [len(batch) for batch in runner.batches] == [1]


def test_a_failure_in_a_batch_falls_on_its_own_text(model):
    runner = Watching(model.runner, poison=model.segmenter.ids("music")[1])
    results = Pipeline(replace(model, runner=runner), None, 2).run(map(Request, TEXTS))
    assert [isinstance(each, MemoryError) for each in results] == ["music" in t for t in TEXTS]


@pytest.mark.parametrize(("wanted", "most"), [(1, 5), (2000, 2800)])
def test_reading_ahead_starts_small_and_has_a_limit(model, wanted, most):
    taken = itertools.count()
    results = Pipeline(model, None, 2).run(Request("") for _ in taken)
    assert len(list(itertools.islice(results, wanted))) == wanted
    assert next(taken) <= most


def test_a_slow_source_is_not_waited_on_for_a_full_group(model, monkeypatch):
    monkeypatch.setattr(pipeline, "_GROUP_SECONDS", -1)
    taken = itertools.count()
    results = Pipeline(model, None, 1).run(Request("") for _ in taken)
    assert len(list(itertools.islice(results, 30))) == 30 == next(taken)
