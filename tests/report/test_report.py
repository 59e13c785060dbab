import json
import re
from dataclasses import replace
from html import unescape
from itertools import takewhile

import openpyxl
import pytest

from aspectra import Analysis, AspectraError, analyze_file, write_report
from aspectra.opinions import FOREIGN_WARNING
from aspectra.report import marks, quotes

from helpers import (
    EXAMPLE,
    HOSTILE_HTML,
    TINY_MODEL,
    made_up_result,
    run,
    save_results,
    topical_result,
    write,
)

FOOD, SERVICE = "FOOD#QUALITY", "SERVICE#GENERAL"


def report(folder, results, **options):
    return write_report(save_results(folder / "r.jsonl", results), folder / "r.html", **options)


def ranking(page, section):
    """Each row's name, with its reviews, complaints and praise."""
    rows = page.locator(f"#{section} tbody tr:not(.inner)").evaluate_all(
        "rows => rows.map(r => [r.querySelector('bdi'), ...[...r.cells].slice(1, 4)]"
        ".map(cell => cell.textContent))"
    )
    return {name: tuple(int(n.replace(",", "")) for n in counts) for name, *counts in rows}


def words(html, element):
    """The text of the element with that id, up to the end of its section."""
    inside = re.search(f'(?s)id="{element}".*?>(.*?)</section>', html)[1]
    return " ".join(unescape(re.sub("<[^>]*>", "", inside)).split())


def test_the_table_the_workbook_and_the_report_agree(tmp_path, page):
    options = {"report": tmp_path / "r.html", "by": "branch", "model": TINY_MODEL}
    analyze_file(EXAMPLE, tmp_path / "t.xlsx", **options)
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    header, *rows = book["Opinions"].values
    table = [dict(zip(header, row, strict=True)) for row in rows]

    def reviews(**wanted):
        return len({row["row"] for row in table if wanted.items() <= row.items()})

    page.goto((tmp_path / "r.html").as_uri())
    categories = ranking(page, "categories")
    assert categories == {
        name: tuple(
            reviews(category=name, **polarity)
            for polarity in ({}, {"polarity": "negative"}, {"polarity": "positive"})
        )
        for name in ("food", "service")
    }
    sheet = list(book["Summary"].values)
    for title, shown in (("Category", categories), ("Aspect", ranking(page, "aspects"))):
        start = [row[0] for row in sheet].index(title) + 1
        listed = {row[0]: (row[3], row[1]) for row in takewhile(any, sheet[start:])}
        assert listed
        assert listed.items() <= {name: counts[1:] for name, counts in shown.items()}.items()

    page.click("#categories tbody:has([data-csv=food]) .total button")
    assert f"from {reviews(category='food')} reviews" in page.inner_text("#count")
    page.select_option("[name=group]", label="Harbour")
    assert f"from {reviews(category='food', branch='Harbour')} reviews" in page.inner_text("#count")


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
        topical_result(
            row,
            {"topic": f"-{bad}", "category": bad},
            **{bad: bad + row % 2 * "!", "name": "Zebedee"},
        )
        for row in range(6)
    ]
    path = report(tmp_path, results, by=bad)
    assert "Zebedee" not in path.read_text("utf-8")
    page.goto(path.as_uri())
    assert page.text_content(".lead") == bad
    page.select_option("#show", index=1)
    page.wait_for_selector(".narrowed")
    assert page.text_content(".lead") == page.text_content(".narrowed bdi") == bad
    page.click(".lead button")
    assert page.locator("#list .m1").first.text_content() == bad
    assert page.locator("#list .m2").first.text_content() == "awful"
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 4


def test_a_verdict_on_the_whole_is_nothing_to_fix(tmp_path):
    results = [made_up_result(i, (None, "RESTAURANT#GENERAL", "negative")) for i in range(9)]
    html = report(tmp_path, [*results, made_up_result(9, (None, FOOD, "negative"))]).read_text()
    assert re.search('class="lead">.*?<bdi>(.*?)<', html)[1] == "Food quality"


def test_quotes_are_sampled_to_fit_and_rare_subjects_keep_theirs(tmp_path, page, monkeypatch):
    monkeypatch.setattr(quotes, "BUDGET", 20_000)
    results = [made_up_result(i, ("soup", FOOD, "positive")) for i in range(2000)]
    results.insert(777, made_up_result(5000, ("host", SERVICE, "negative")))
    page.goto(report(tmp_path, results).as_uri())
    assert 5000 < len(page.text_content("#quotes")) < 20_200
    assert ranking(page, "aspects") == {"soup": (2000, 0, 2000), "host": (1, 1, 0)}
    assert "The quotes are a sample" in page.inner_text("#about")
    page.click(".lead button")
    assert "row 5000" in page.inner_text("#list")
    assert "a sample" in page.inner_text("#count")


def test_a_long_sentence_is_cut_around_its_aspect_and_says_so():
    [opinion] = made_up_result(1, ("soup", FOOD, "positive"), text="x " * 900).analysis.opinions
    whole = "x " * 900 + "soup was great." + " y" * 900
    opinion = replace(opinion, sentence=type(opinion.aspect).of(whole, 0, len(whole)))
    found = marks.pieces(whole, marks.Marked(*marks.mark(opinion)))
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
    results = [made_up_result(0, ("bill", "FOOD#PRICES", "negative"))]
    for row, kind in enumerate(["sound", "sound", "picture"], 1):
        results.append(made_up_result(row, (f"{kind} setting", None, "negative", "setup")))
    html = report(tmp_path, results).read_text()
    assert re.search('class="lead">.*?<bdi>(.*?)<', html)[1] == "setting"
    assert "also <bdi>sound setting, picture setting" in html


def shop(rating=lambda stars: stars, column="stars"):
    """North's refunds are slow, and late deliveries begin in April."""
    for row in range(200):
        said = ["+low prices", "-overall"] if row % 2 else ["-customer service"]
        said += ["-refund delay"] if row % 10 == 0 else []
        said += ["-late delivery"] if row >= 150 and row % 4 == 1 else []
        said += ["?gift wrap"] if row % 50 == 7 else []
        stars = 1 if "-refund delay" in said else 4 + row % 3 // 2
        fields = {"date": f"2025-0{row // 50 + 1}-01", "shop": "South" if row % 2 else "North"}
        yield topical_result(row + 1, *said, **fields, **{column: rating(stars)})


def test_the_first_sentences_say_what_the_counts_do(tmp_path):
    html = report(tmp_path, shop(), by="shop").read_text("utf-8")
    assert words(html, "sentences").partition(" What was read")[0] == (
        "Of 200 reviews, 100% complain about something, 50% praise something and 2.0% ask for "
        "something. The average rating is 4.0. Fix first: refund delay, a complaint in 20 reviews "
        "(10%), rated 1.0 against 4.3 for the rest. Next: late delivery (12 reviews) and "
        "customer service (100). Complaints "
        "about late delivery have risen from 0% of reviews to 24% since Apr 2025. North stands "
        "out for refund delay: 20% of its reviews complain of it, against 0% of the others. Most "
        "praised: low prices (100 reviews). Most asked for: gift wrap (4 reviews)."
    )
    assert "gift wrap" not in words(html, "fixes")
    assert "South 100 4.3 late delivery (12)" in words(html, "groups")
    assert "▲ 20% (20)" in words(html, "groups")
    assert "association, not cause" in words(html, "ratings")
    assert "Nothing matched:" in words(html, "categories")


@pytest.mark.parametrize(
    ("column", "rating", "overall", "fix"),
    [
        ("recommended", lambda stars: "yes" if stars > 1 else "no", "90% said yes", "0% say yes"),
        ("nps", lambda stars: 2 * stars, "promoter score is +20", "NPS −100 against +33"),
        ("rating", lambda stars: "Good" if stars > 1 else "Terrible", "rating is 3.7", "rated 1.0"),
    ],
)
def test_an_outcome_is_quoted_as_people_quote_it(tmp_path, column, rating, overall, fix):
    said = words(report(tmp_path, shop(rating, column)).read_text("utf-8"), "sentences")
    assert overall in said
    assert fix in said


def test_periods_files_and_text_columns_can_be_compared(tmp_path):
    def compared(results, **options):
        html = write_report(results, tmp_path / "r.html", **options).read_text("utf-8")
        return re.findall(r'data-show="\d+"><bdi>(.*?)<', html)

    timed = [
        topical_result(
            n, "-fees", date="2020-01-01", sent=f"2024-0{n % 3 + 1}-{n + 1:02} 10:{n:02}"
        )
        for n in range(27)
    ]
    first = save_results(tmp_path / "r.jsonl", timed)
    months = ["Jan 2024", "Feb 2024", "Mar 2024"]
    assert compared(first, by="sent") == compared(first, by="sent", date_column="sent") == months

    (tmp_path / "last").mkdir()
    pair = [topical_result(1, "-fees", column=column) for column in ("pros", "cons")]
    second = save_results(tmp_path / "last" / "r.jsonl", pair)
    assert compared([first, second]) == [f"{tmp_path.name}/r.jsonl", "last/r.jsonl"]
    assert compared(second, by="column") == ["pros", "cons"]
    with pytest.raises(AspectraError, match="named twice"):
        compared([first, first])


def test_what_was_not_read_is_counted_and_is_in_no_share(tmp_path):
    finnish = Analysis("Älkää käyttäkö tätä yhtiötä", (), (FOREIGN_WARNING,), "fi")
    results = [
        topical_result(1, "-fees"),
        topical_result(2, text="We came on Monday."),
        topical_result(3, text="No comment"),
        *(replace(topical_result(row), analysis=finnish) for row in (4, 5)),
    ]
    html = report(tmp_path, results).read_text("utf-8")
    assert "2 of the 4 texts (50%) are in another language, Finnish" in words(html, "sentences")
    assert "Of 2 reviews, 50% complain" in words(html, "sentences")
    for count in ("1 gave no opinion", "1 non-answer", "2 in another language (Finnish)"):
        assert count in words(html, "coverage")
    assert "These reviews could not be read" in report(tmp_path, results[3:]).read_text("utf-8")


def test_a_new_product_does_not_pass_for_a_decline(tmp_path):
    def result(row):
        said = ["-fees"] if row % 40 == 0 or row >= 190 else ["+prices"]
        app = "New" if row >= 180 else "Old"
        return topical_result(row, *said, date=f"2025-0{row // 40 + 1}-01", app=app)

    html = report(tmp_path, map(result, range(200)), by="app").read_text("utf-8")
    assert "Worse lately" not in html
    assert "fees are commoner lately, and 10 of the 11 recent ones are for New" in words(
        html, "trend"
    )


def test_a_surveys_question_makes_its_answers_nps(tmp_path):
    lines = ["Q1,Q2", "How likely are you to recommend us?,Why did you give that score?"]
    lines += [f"{score},The soup was great on day {score}." for score in (10, 9, 9, 8, 2)]
    survey, page = write(tmp_path / "in.csv", "\n".join(lines)), tmp_path / "r.html"
    analyze_file(survey, report=page, model=TINY_MODEL, text_column="Q2")
    assert "The net promoter score is +40." in page.read_text("utf-8")


def test_a_codebooks_category_that_nothing_matched_is_listed(tmp_path):
    own = {"billing": {"topics": ["fees"]}, "parking": {"keywords": ["garage"]}}
    path = report(
        tmp_path, [topical_result(1, "-fees")], categories={"format": 1, "categories": own}
    )
    unmatched = words(path.read_text("utf-8"), "unmatched")
    assert ("parking" in unmatched, "billing" in unmatched) == (True, False)


def test_min_confidence_leaves_opinions_out(tmp_path):
    results = [topical_result(1, "-fees", {"topic": "-queues", "confidence": 0.7})]
    saved, page = save_results(tmp_path / "r.jsonl", results), tmp_path / "r.html"
    assert run("report", saved, "-o", page, "--min-confidence", 0.8).returncode == 0
    assert re.findall("fees|queues", words(page.read_text("utf-8"), "topics")) == ["fees"]
    with pytest.raises(AspectraError, match="from 0 to 1"):
        write_report(saved, page, min_confidence=80)


def test_a_text_that_was_edited_is_quoted_from_its_sentences(tmp_path):
    result = topical_result(1, "+prices", "-fees")
    result = replace(result, analysis=replace(result.analysis, text="(removed)"))
    assert "fees was awful." in words(report(tmp_path, [result]).read_text("utf-8"), "fixes")
