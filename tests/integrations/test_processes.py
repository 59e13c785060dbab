import copy
import multiprocessing
import shutil

import pytest
import spacy

from aspectra import Analyzer, AspectraError

from helpers import TINY_EXPLAINED, TINY_MODEL, write

TEXTS = ["the pizza was great.", "our staff was awful."]


def test_a_spawned_worker_opens_the_same_model_and_categories(tmp_path, monkeypatch):
    shutil.copytree(TINY_MODEL, tmp_path / "model")
    write(tmp_path / "mine.txt", "soup\nwaiter\n")
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        analyzer = Analyzer.load("model").with_categories("mine.txt")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(analyzer.analyze, TEXTS) == list(analyzer.analyze_many(TEXTS))
    assert list(copy.copy(analyzer).labels) == ["soup", "waiter"]


def test_a_model_that_was_replaced_meanwhile_is_an_error(tmp_path):
    analyzer = Analyzer.load(shutil.copytree(TINY_MODEL, tmp_path / "model"))
    shutil.copytree(TINY_EXPLAINED, tmp_path / "model", dirs_exist_ok=True)
    with pytest.raises(AspectraError, match="has changed since"):
        copy.copy(analyzer).analyze(TEXTS[0])


def test_spacy_spawns_workers(monkeypatch):
    monkeypatch.setattr(spacy.language, "mp", multiprocessing.get_context("spawn"))
    nlp = spacy.blank("en")
    nlp.add_pipe("aspectra", config={"model": str(TINY_MODEL)})
    found = [doc._.opinions for doc in nlp.pipe(TEXTS, n_process=2, batch_size=1)]
    assert found == [nlp(text)._.opinions for text in TEXTS]
    assert all(found)
