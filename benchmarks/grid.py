"""Which runs stand for the rows of the two papers."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PUBLISHED = tomllib.loads((Path(__file__).parent / "published.toml").read_text())
MINILM, BERT = "sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased"
ROBERTA = "FacebookAI/roberta-base"
ADAPTED, ADAPTED_ROBERTA = f"{BERT}, adapted", f"{ROBERTA}, adapted"
ADAPTATION_REVIEWS = 3500
# spaCy's word vectors. The smaller package has 20,000, and a rarer word shares its nearest one's.
VECTORS = "spacy/en_core_web_md", "spacy/en_core_web_lg"
CATEGORY_SETS = PUBLISHED["hier-gcn"]["columns"][:4]
TERM_SETS = LAPTOPS, RESTAURANTS, TWITTER = PUBLISHED["ar-bert"]["columns"]
MORE_TESTS = {"semeval-2015-restaurants": PUBLISHED["hier-gcn"]["columns"][4:]}
VARIANTS = {
    "hier-gcn, 1 layer": {"categories.layers": 1},
    "hier-gcn, 3 layers": {"categories.layers": 3},
    "tnet, AS": {"tnet.transform": "AS"},
    # With the paper's settings, the validation score falls after fifteen epochs.
    "tnet, regularised": {"training.dropout": 0.5, "data.validation_share": 0.1},
}
# A narrow encoder, and heads that start from nothing, need higher rates than BERT's.
_NARROW = {
    "training.batch_size": 16,
    "training.rate": 1e-4,
    "training.head_rate": 1e-3,
    "training.freeze_word_embeddings": True,
}
# As in the papers. On validation data, int8 costs BERT-base about a point.
_FLOATS = {"export.int8": False}
# The usual settings for fine-tuning on SemEval, as in ABSA-PyTorch. Nothing is frozen.
_USUAL = {
    "training.batch_size": 16,
    "training.epochs": 4,
    "training.rate": 2e-5,
    "training.head_rate": 2e-5,
}


@dataclass(frozen=True)
class Run:
    """`system` is a row of published.toml: a recipe, and perhaps a variant after a comma."""

    system: str
    labels: str
    encoder: str
    changes: dict[str, Any] = field(default_factory=dict)
    seed: int = 0

    @property
    def recipe(self) -> str:
        return self.system.partition(",")[0]

    def key(self) -> dict[str, Any]:
        return {
            "recipe": self.recipe,
            "system": self.system,
            "labels": self.labels,
            "encoder": self.encoder,
            "changes": VARIANTS.get(self.system, {}) | self.changes,
            "seed": self.seed,
        }


def on_two_cores() -> Iterator[Run]:
    for system in PUBLISHED["hier-gcn"]["rows"]:
        everywhere = system in ("hier-gcn", "hier-bert")
        for labels in CATEGORY_SETS if everywhere else CATEGORY_SETS[:1]:
            changes = {} if "lstm" in system else _NARROW | {"training.epochs": 10}
            yield Run(system, labels, MINILM, changes)
    for system in PUBLISHED["ar-bert"]["rows"]:
        if "tnet" in system:
            continue
        if re.match(r"sdgcn|ar-bert-s\b", system):
            changes = {"training.epochs": 15}
        else:
            changes = _NARROW | {"adapted": False, "training.epochs": 5}
        everywhere = system in ("bert-pair", "ar-bert-idd")
        for labels in TERM_SETS if everywhere else [LAPTOPS] * (system != "bert-ada"):
            # Twitter has nearly three times as many terms as the laptops.
            shorter = {"training.epochs": 3} if labels == TWITTER else {}
            yield Run(system, labels, MINILM, changes | shorter)
    fewer = {"training.freeze_word_embeddings": True, "training.epochs": 12}
    yield Run("hier-gcn", CATEGORY_SETS[0], BERT, fewer)
    yield Run("sdgcn", LAPTOPS, BERT, _FLOATS | {"training.epochs": 15})
    yield Run("bert-pair", LAPTOPS, BERT, _FLOATS | _USUAL)
    yield Run("bert-ada", LAPTOPS, ADAPTED, _FLOATS | _USUAL)
    yield Run("bert-pair", LAPTOPS, ROBERTA, _FLOATS | _USUAL)
    yield Run("ar-bert-idd", LAPTOPS, ADAPTED_ROBERTA, _FLOATS | _USUAL)
    yield Run("tnet", LAPTOPS, MINILM, {"training.epochs": 40})
    for vectors in VECTORS:
        for system in ("tnet", "tnet-att", "ar-tnet-idd"):
            yield Run(system, LAPTOPS, vectors, _FLOATS | {"training.epochs": 40})
    yield Run("tnet, regularised", LAPTOPS, VECTORS[1], _FLOATS | {"training.epochs": 40})


def in_full(seeds: int) -> Iterator[Run]:
    """Every cell, with each recipe as it is packaged. The papers adapt no encoder to Twitter."""
    for seed in range(seeds):
        for paper, sets in (("hier-gcn", CATEGORY_SETS), ("ar-bert", TERM_SETS)):
            for system in PUBLISHED[paper]["rows"]:
                adapted = system in ("bert-ada", "ar-bert", "ar-bert-static", "ar-bert-idd")
                for labels in sets:
                    encoder = ADAPTED if adapted and labels != TWITTER else BERT
                    changes = {}
                    if "tnet" in system and labels == RESTAURANTS:
                        changes = {"training.batch_size": 16, "tnet.attention_weight": 0.5}
                    yield Run(system, labels, encoder, _FLOATS | changes, seed)
