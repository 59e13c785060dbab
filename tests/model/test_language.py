import gzip
import json
import subprocess
import sys

import pytest

from aspectra import analyze_file
from aspectra.corpora.read import read_labelled
from aspectra.model.folder import BUNDLED
from aspectra.model.language import LanguageCheck
from aspectra.model.manifest import Language
from aspectra.text.segmenter import Segmenter

from helpers import Notes, json_lines, write

ENGLISH = Language(**json.loads((BUNDLED / "manifest.json").read_bytes())["language"])
SPANISH = "La comida estaba muy rica y los camareros fueron muy amables."


@pytest.mark.parametrize(
    ("text", "language", "is_foreign"),
    [
        (SPANISH, "es", True),
        ("DAS ESSEN WAR KALT UND DER KELLNER UNFREUNDLICH", "de", True),
        ("电池很好用但是屏幕太暗了", "zh", True),
        ("Ужасное обслуживание", "ru", True),
        ("The coq au vin and the crème brûlée were superb.", "en", False),
        ("Frequent crashes, sluggish syncing, unhelpful moderators", "en", False),
        ("Ystävällinen palvelu", "fi", True),
        ("Tiramisu 10/10", None, False),
        ("meh https://tienda.example.es/opiniones/de/los/clientes/sobre/la/comida", None, False),
    ],
)
def test_a_texts_language(text, language, is_foreign):
    assert LanguageCheck(ENGLISH).judge(text) == (language, is_foreign)


def test_the_models_language_is_known_by_its_name_or_its_words_or_not_at_all():
    english = "The food was cold and nobody came to our table."
    assert LanguageCheck(Language(name="spanish")).judge(english) == ("en", True)
    assert LanguageCheck(Language(name="Spanish")).judge(SPANISH) == ("es", False)
    assert LanguageCheck(Language(common_words=ENGLISH.common_words)).judge(SPANISH).is_foreign
    for unknown in (Language(), Language(name="many", common_words=ENGLISH.common_words)):
        assert LanguageCheck(unknown).judge(SPANISH) == (None, False)


def test_foreign_text_gets_a_warning_and_no_opinions(analyzer, tmp_path):
    for found in (analyzer.analyze(SPANISH), analyzer.classify(SPANISH, ["comida"])):
        assert (found.opinions, found.language, found.is_foreign) == ((), "es", True)
    path = write(tmp_path / "a.txt", f"The soup was very good.\n{SPANISH}\n{SPANISH}\n")
    analyze_file(path, out := tmp_path / "a.jsonl", monitor=(notes := Notes()))
    found = [(line["language"], bool(line["warnings"])) for line in json_lines(out)]
    assert found == [("en", False), ("es", True), ("es", True)]
    [warning] = notes.warnings
    assert "Row 2 seems to be in Spanish, and the model reads only English" in warning


def test_plain_english_does_not_load_the_identifier():
    code = (
        "import sys, aspectra; aspectra.Analyzer.load().analyze('The food was not good.')\n"
        "sys.exit('py3langid' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_sentences_end_by_the_models_language():
    def count(language):
        tokenizer = (BUNDLED / "tokenizer.json").read_text("utf-8")
        segmenter = Segmenter(tokenizer, max_tokens=64, language=language)
        return len(segmenter.split("Wir kamen am 3. Oktober an. Gut.").sentences)

    assert (count("German"), count(None)) == (2, 3)


def test_real_reviews_are_told_apart(real_data):
    def texts(path):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            return [r["text"] for r in map(json.loads, lines) if r.get("split", "test") == "test"]

    def marked(texts):
        return sum(check.judge(text).is_foreign for text in texts) / len(texts)

    check = LanguageCheck(ENGLISH)
    foreign = texts(real_data / "reviews/other-languages.jsonl.gz")
    assert marked([text for text in foreign if len(text.split()) >= 6]) >= 0.95
    english = [text for path in real_data.glob("feedback/*.jsonl.gz") for text in texts(path)]
    assert marked(english) < 0.01
    assert marked([text for text in english if len(text.split()) < 6]) < 0.01


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_an_unread_text_is_no_label(tmp_path, ending):
    path = write(tmp_path / "a.txt", f"The soup was very good.\n{SPANISH}\n")
    analyze_file(path, out := tmp_path / f"out.{ending}")
    assert [example.text for example in read_labelled(out)] == ["The soup was very good."]
