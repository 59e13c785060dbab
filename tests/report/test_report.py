import csv
import json
import re
from dataclasses import replace

import pytest

from aspectra import AspectraError, Explanation, analyze_file, write_report
from aspectra.opinions import Mode, ScoredEntity, ScoredSpan
from aspectra.report import quotes
from aspectra.report.study import Study
from aspectra.tables.columns.choose import Columns

from helpers import (
    EXAMPLE,
    HOSTILE_HTML,
    TINY_MODEL,
    made_up_result,
    run,
    save_results,
    write,
)

FOOD, SERVICE = "FOOD#QUALITY", "SERVICE#GENERAL"


def report(folder, results, **options):
    return write_report(save_results(folder / "r.jsonl", results), folder / "r.html", **options)


def ranking(page, section):
    """Each row's name, with its reviews, complaints and praise."""
    rows = page.locator(f"#{section} tbody tr").evaluate_all(
        "rows => rows.map(r => [r.querySelector('bdi'), ...[...r.cells].slice(1, 4)]"
        ".map(cell => cell.textContent))"
    )
    return {name: tuple(int(n.replace(",", "")) for n in counts) for name, *counts in rows}


def test_counts_agree_with_the_table_and_quotes_with_the_counts(tmp_path, page, analyzer):
    analyze_file(EXAMPLE, tmp_path / "t.csv", report=tmp_path / "r.html", by="branch")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        table = [row for row in csv.DictReader(file) if row["category"]]

    def reviews(**wanted):
        return len({row["row"] for row in table if wanted.items() <= row.items()})

    page.goto((tmp_path / "r.html").as_uri())
    assert ranking(page, "categories") == {
        analyzer.labels[name]: (
            reviews(category=name),
            reviews(category=name, polarity="negative"),
            reviews(category=name, polarity="positive"),
        )
        for name in {row["category"] for row in table}
    }
    assert page.inner_text(".lead") == "Service"
    page.click(".lead button")
    assert f"from {reviews(category=SERVICE, polarity='negative')} reviews" in page.inner_text(
        "#count"
    )
    page.select_option("[name=group]", label="Harbour")
    at_harbour = reviews(category=SERVICE, polarity="negative", branch="Harbour")
    assert f"from {at_harbour} reviews" in page.inner_text("#count")

    page.keyboard.press("Escape")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_saved_results_give_the_same_page(tmp_path):
    options = ["--model", TINY_MODEL, "--by", "branch", "--drop-duplicates"]
    saved = tmp_path / "reviews.json"
    assert run("analyze", EXAMPLE, "-o", saved, "--report", tmp_path / "a.html", *options).stderr
    assert run("report", saved, "-o", tmp_path / "b.html", "--by", "branch").returncode == 0
    first, second = ((tmp_path / name).read_text("utf-8") for name in ("a.html", "b.html"))
    assert first == second.replace("reviews.json", "reviews.csv")


def test_hostile_text_stays_text_and_unused_columns_stay_out(tmp_path, page):
    bad = HOSTILE_HTML
    results = [
        made_up_result(row, (bad, bad, "negative", bad), **{bad: bad, "name": "Zebedee Private"})
        for row in (1, 2)
    ]
    path = report(tmp_path, results, by=bad)
    assert "Zebedee" not in path.read_text("utf-8")
    page.goto(path.as_uri())
    assert page.inner_text(".lead") == bad
    page.click(".lead button")
    assert page.locator("#list .m1").first.text_content() == bad
    assert page.locator("#list .m2").first.text_content() == "awful"
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 3


def test_the_keyboard_reaches_the_quotes_and_their_explanations(tmp_path, page):
    result = made_up_result(7, ("soup", FOOD, "negative", "broth"), ("host", SERVICE, "positive"))
    why = Explanation(
        (ScoredSpan("awful", 9, 14, 1.0),), (ScoredEntity("1", "stew", 0.5),), Mode.TEXT
    )
    first, second = result.analysis.opinions
    analysis = replace(result.analysis, opinions=(replace(first, explanation=why), second))
    page.goto(report(tmp_path, [replace(result, analysis=analysis)]).as_uri())
    page.keyboard.press("Tab")
    page.keyboard.type("SOUP\n")
    assert page.locator("#list li").count() == 1
    shown = page.inner_text("#list")
    assert all(
        x in shown for x in ("90% confidence", "row 7", "awful (1.00)", "broth: stew (0.50)")
    )
    page.keyboard.press("Escape")
    page.focus("#aspects .positive button")
    page.keyboard.press("Enter")
    assert page.inner_text("#list .m1") == "host"


def study(*results):
    return Study(lambda: results, Columns(None, "dmy", None, None))


def test_aspects_are_grouped_by_inflection_and_usual_entity():
    terms = [("Rooms",), ("room",), ("the room",), ("waiter", "w"), ("waiter", "w"), ("waiter",)]
    terms += [("servers", "w"), ("glass",), ("glasses",), ("C",), ("C++",), ("wi-fi",), ("WiFi",)]
    found = study(made_up_result(1, *((term, None, "positive", *link) for term, *link in terms)))
    assert sorted(map(sorted, found.spellings.values())) == [
        ["c"],
        ["c++"],
        ["glass", "glasses"],
        ["room", "rooms", "the room"],
        ["servers", "waiter"],
        ["wi-fi", "wifi"],
    ]
    assert {counts.mentions for counts in found.breakdown.whole.counts.values()} == {1}


def test_a_record_is_one_review_and_every_text_is_accounted_for():
    liked = ("soup", FOOD, "positive")
    found = study(
        made_up_result(1, liked, column="pros"),
        made_up_result(1, liked, column="cons"),
        replace(made_up_result(2, liked), duplicate_of=1),
        made_up_result(3, text="n/a"),
        made_up_result(4, text="Hm", error="Too long."),
    )
    facts = found.facts
    assert (facts.records, facts.analysed, facts.repeats, facts.blank) == (4, 2, 1, 1)
    assert (facts.failed_rows, found.breakdown.whole.reviews) == ([4], 1)


def test_a_group_is_named_in_the_customers_words():
    terms = [("set up", "apparatus")] * 2 + [("setup", "apparatus"), ("install", "apparatus")]
    terms += [("sound quality", "caliber"), ("picture quality", "caliber")]
    found = study(made_up_result(1, *((term, None, "positive", link) for term, link in terms)))
    assert sorted(found.spellings) == ["quality", "setup"]


def test_a_verdict_on_the_whole_is_nothing_to_fix(tmp_path):
    results = [made_up_result(i, (None, "RESTAURANT#GENERAL", "negative")) for i in range(9)]
    html = report(tmp_path, [*results, made_up_result(9, (None, FOOD, "negative"))]).read_text()
    assert re.search('class="lead">.*?<bdi>(.*?)<', html)[1] == "Food quality"


def test_quotes_are_sampled_to_fit_and_rare_subjects_keep_theirs(tmp_path, page, monkeypatch):
    monkeypatch.setattr(quotes, "BUDGET", 20_000)
    results = [made_up_result(i, ("soup", FOOD, "positive")) for i in range(2000)]
    results.insert(777, made_up_result(5000, ("host", SERVICE, "negative")))
    page.goto(report(tmp_path, results).as_uri())
    assert 5000 < len(page.text_content("#quotes")) <= 20_002
    assert ranking(page, "aspects") == {"soup": (2000, 0, 2000), "host": (1, 1, 0)}
    assert "The quotes are a sample" in page.inner_text("#about")
    page.click(".lead button")
    assert "row 5000" in page.inner_text("#list")
    assert "a sample" in page.inner_text("#count")


def test_a_long_sentence_is_cut_around_its_aspect_and_says_so():
    [opinion] = made_up_result(1, ("soup", FOOD, "positive"), text="x " * 900).analysis.opinions
    whole = "x " * 900 + "soup was great." + " y" * 900
    found = quotes.pieces(replace(opinion, sentence=type(opinion.aspect).of(whole, 0, len(whole))))
    assert [found[0].text, found[2], found[4], found[-1].text] == [
        "…",
        ("soup", 1),
        ("great", 2),
        "…",
    ]


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([], "There are no reviews"),
        ([made_up_result(1, text=" ")], "Every text is blank"),
        (
            [made_up_result(1, text="We came.", stars=3, date="2020-01-01")],
            "No opinions were found",
        ),
        ([made_up_result(1, ("tea", None, "neutral"))], "No complaint about anything"),
    ],
)
def test_a_report_of_nothing(tmp_path, page, results, message):
    page.goto(report(tmp_path, results).as_uri())
    assert message in page.inner_text("main")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda line: line[:-9], "line 2, is not one of Aspectra's results"),
        (lambda line: line.replace('"positive"', '"good"'), "line 2.*opinions.0.polarity"),
        (lambda line: line.replace('"format": 1', '"format": 2'), "format 2 is newer"),
        (lambda line: line.replace("0.9", "NaN"), "not between 0 and 1"),
    ],
)
def test_a_bad_results_file_is_named(tmp_path, change, message):
    line = json.dumps(made_up_result(1, ("soup", FOOD, "positive")).to_dict())
    with pytest.raises(AspectraError, match=message):
        write_report(write(tmp_path / "r.jsonl", f"{line}\n{change(line)}\n"), tmp_path / "r.html")
    assert not (tmp_path / "r.html").exists()


def test_a_reports_mistakes_are_found_before_the_model_is_loaded(tmp_path):
    reviews = write(tmp_path / "in.csv", "date,review\n3/4/25,The soup was great.\n")
    for options, message in [
        ({"report": tmp_path / "r.html"}, "--date-order"),
        ({"report": tmp_path / "no" / "r.html"}, "there is no folder"),
        ({"report": tmp_path / "r.pdf"}, "must end in .html"),
        ({"report": tmp_path / "r.html", "by": "review"}, "holds the reviews"),
        ({"by": "date"}, "Add --report"),
    ]:
        with pytest.raises(AspectraError, match=message):
            analyze_file(reviews, model="missing", **options)


def test_what_has_no_category_can_still_come_first_under_an_honest_name(tmp_path):
    results = [made_up_result(0, ("price", "FOOD#PRICES", "negative"))]
    for row, kind in enumerate(["sound", "sound", "picture"], 1):
        results.append(made_up_result(row, (f"{kind} quality", None, "negative", "quality")))
    html = report(tmp_path, results).read_text()
    assert re.search('class="lead">.*?<bdi>(.*?)<', html)[1] == "quality"
    assert "also <bdi>sound quality, picture quality" in html
