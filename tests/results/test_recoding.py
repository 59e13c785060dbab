import pytest

from aspectra import AspectraError, write_report
from aspectra.codebook.codebook import Codebook
from aspectra.results.recoding import Recoding

from helpers import Notes, made_up_result, run, save_results, write

RESULTS = [
    made_up_result(1, ("soup", "food", "negative"), ("car park", "place", "negative")),
    made_up_result(2, ("Test", None, "positive")),
]
PARKING = {"keywords": ["car parks"]}


def told(**keys):
    recoding, notes = Recoding(Codebook.from_mapping({"format": 1} | keys)), Notes()
    found = [[o.category for o in r.analysis.opinions] for r in recoding.apply(RESULTS)]
    recoding.tell(notes)
    return found, notes


def test_rules_alone_need_no_new_analysis():
    categories = {"parking": PARKING, "food": {"topics": ["soup"]}, "place": {"unless": ["x"]}}
    found, notes = told(categories=categories, ignore=["test was great"])
    assert found == [["food", "parking"], []]
    assert notes.notes == ["Opinions that the codebook's rules changed: 1. That they left out: 1."]
    assert notes.warnings == []


def test_it_says_what_needs_a_new_analysis():
    _, notes = told(categories={"parking": PARKING | {"examples": ["no space"]}, "food": {}})
    unread, strays = notes.warnings
    assert "examples of 'parking' need a new analysis" in unread
    assert "lacks the results' categories 'place'" in strays
    _, notes = told(categories={"food": {"description": "meals"}, "place": {}})
    assert notes.has("needs a new analysis")
    assert notes.warnings == []


def test_the_command_reports_on_a_table_under_a_codebook(tmp_path):
    table = write(
        tmp_path / "t.csv", "text,aspect,category,polarity\nNo car park,car park,X,Negative"
    )
    book = write(tmp_path / "b.toml", 'format = 1\n[categories.Zebra]\nkeywords = ["car park"]')
    done = run("report", table, "-o", tmp_path / "page.html", "--categories", book)
    assert "rules changed: 1" in done.stderr
    assert "Zebra" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize(("book", "words"), [("apps", "no codebook apps"), ({"a": ""}, "'format'")])
def test_only_a_codebook_can_be_applied(tmp_path, book, words):
    with pytest.raises(AspectraError, match=words):
        write_report(
            save_results(tmp_path / "r.jsonl", RESULTS), tmp_path / "p.html", categories=book
        )
