import gzip
import json
import random
from dataclasses import replace
from itertools import islice

import pytest

from aspectra.model.folder import load_model
from aspectra.model.guess_scheme import by_vote, guess_scheme
from aspectra.model.manifest import OpinionRules
from aspectra.model.packaged_schemes import packaged_schemes

from helpers import TINY_MODEL

OWN = "airlines clothing hotels restaurants shops workplaces".split()
GENERAL = "beauty courses electronics games general other-languages rides".split()
EXPECTED = {
    **{name: name for name in OWN},
    **dict.fromkeys(GENERAL, "general"),
    **dict.fromkeys(["banks", "insurers", "telecoms"], "services"),
    "saas": "apps",
}


def guess(texts):
    return by_vote(list(packaged_schemes().values()), texts) or "general"


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([], "general"),
        (["The nurse was kind."], "healthcare"),
        (["The nurse was kind.", *["Fine."] * 9], "general"),
        (["The nurse was kind.", "Our flight was late."] * 9, "general"),
        (["My order of a shirt was never delivered."] * 9, "shops"),
        (["The phone has a poor camera."] * 9 + ["Quick delivery."] * 8, "phones"),
        (["They never answer the phone about my contract."] * 9, "services"),
        (["I met a nurse." + " It went on and on." * 20] * 9, "general"),
    ],
)
def test_a_scheme_needs_a_clear_majority_of_enough_texts(texts, expected):
    assert guess(texts) == expected


@pytest.mark.parametrize("name", EXPECTED)
def test_real_reviews_get_their_scheme(real_data, name):
    with gzip.open(real_data / f"reviews/{name}.jsonl.gz") as lines:
        texts = [json.loads(line)["text"] for line in islice(lines, 1000)]
    assert guess(texts) == guess(texts[:200]) == EXPECTED[name]
    assert guess(random.Random(0).sample(texts, 30)) in (EXPECTED[name], "general")


def test_a_model_of_format_1_keeps_its_rule():
    model = load_model(TINY_MODEL)
    [scheme] = model.schemes.values()
    names = ("general", "hotels", "restaurants")
    model = replace(model, schemes={n: replace(scheme, info=packaged_schemes()[n]) for n in names})
    texts = ["A fine hotel."] * 5 + ["A fine meal."] * 4
    assert guess_scheme(model, texts).info.name == "hotels"
    newer = model.manifest.model_copy(update={"opinions": OpinionRules()})
    assert guess_scheme(replace(model, manifest=newer), texts).info.name == "general"
