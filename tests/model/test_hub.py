import json
import os
import shutil
from pathlib import Path

import pytest

from aspectra import Analyzer, AspectraError
from aspectra.model.hub import hub_id

from helpers import TINY_MODEL, run


def test_only_what_cannot_be_a_path_is_an_id(tmp_path, monkeypatch):
    (tmp_path / "models/mine").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    paths = ["mine", "./a/b", "/a/b", "~/b", "a/b/c", "a/b/", "models/typo", "modles/mine"]
    assert [hub_id(each) for each in [*paths, Path("a/b")]] == [None] * 9
    ids = ["acme/reviews", "acme/reviews@v1.2", "models/other"]
    assert [hub_id(ids[0]), hub_id(ids[1]), hub_id(f"hf://{ids[2]}")] == ids
    with pytest.raises(AspectraError, match=r"no model folder modles/mine\. Check the path"):
        Analyzer.load("modles/mine")


def test_an_id_opens_from_the_hubs_cache_and_an_unknown_one_is_an_error(tmp_path):
    stored, commit = tmp_path / "models--acme--reviews", "1" * 40
    shutil.copytree(TINY_MODEL, stored / "snapshots" / commit)
    (stored / "refs").mkdir()
    (stored / "refs/main").write_text(commit)
    command = ["analyze", "--text", "the pizza was great.", "--model"]
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path)}
    result = json.loads(run(*command, "acme/reviews", env=environment).stdout)
    assert result["source"]["model"].startswith("acme/reviews@")
    assert result["opinions"][0]["polarity"] == "positive"
    missing = run(*command, "acme/other", env=environment)
    assert (missing.returncode, "Hugging Face" in missing.stderr) == (2, True)
