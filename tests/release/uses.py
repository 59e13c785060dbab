"""What a user's program does with stored files, through public calls alone."""

import json
from pathlib import Path

from typer.testing import CliRunner

from aspectra import Analyzer
from aspectra.cli.main import app

FIXTURES = Path(__file__).parent.parent / "fixtures"
STORED = FIXTURES / "release-0.1"
PLAIN, EXPLAINED = FIXTURES / "model-format-1", FIXTURES / "model-format-1-explained"
CATEGORY_FILES = ["categories.toml", "categories.json", "categories.txt", "categories.csv"]
RESULTS = ["results.jsonl", "results.json", "results.csv", "results.xlsx"]
# The tiny models know these words, and are sure enough of them to agree across processors.
TEXTS = [
    "the pizza was great.",
    "our waiter is very bad today.",
    "the soup was lovely. our staff was awful.",
    "😍 <b>The Pizza</b> was so awful.",
    "we came again.",
    "",
]


def opinions(model):
    analyzer, explain = Analyzer.load(model), model == EXPLAINED
    named = analyzer.classify(TEXTS[2], ["staff", (4, 8)], explain=explain)
    return {
        "found": [each.to_dict() for each in analyzer.analyze_many(TEXTS, explain=explain)],
        "named": named.to_dict(),
    }


def own_categories(file):
    analyzer = Analyzer.load(PLAIN, categories=STORED / file)
    found = [opinion.category for opinion in analyzer.analyze(TEXTS[2]).opinions]
    return {"labels": dict(analyzer.labels), "found": found}


def scores(labels):
    arguments = ["evaluate", str(STORED / labels), "--model", str(PLAIN), "--json"]
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    return json.loads(done.stdout)
