import json

import openpyxl
import pytest

from aspectra import AspectraError
from aspectra.tables.columns.choose import ReportOptions, choose_columns
from aspectra.tables.columns.headings import read_heading
from aspectra.tables.columns.text import choose_text_column, find_column
from aspectra.tables.open import open_table
from aspectra.tables.profile import profile_table
from aspectra.tables.source import open_source
from aspectra.tables.table import Record, Table
from aspectra.tables.texts import texts_of

from helpers import Notes, read, records, texts, write

REVIEWS = [
    "The van came late and nobody rang.",
    "Friendly people, and a fair price.",
    "My order was wrong twice.",
    "It is easy to book a slot.",
    "Boxes arrived crushed and damp.",
    "We love the weekly recipes.",
]


def profiled(columns, captions=None):
    rows = [Record(dict(zip(columns, x, strict=True))) for x in zip(*columns.values(), strict=True)]
    return profile_table(Table("t", lambda: iter(rows), captions=captions or {}))


def workbook(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_the_files_that_the_release_failed(real_data):
    folder = real_data / "failing-inputs"
    for case in json.loads((folder / "files.json").read_text()):
        flags = list(zip(case["args"][::2], case["args"][1::2], strict=True))
        wanted = [value for flag, value in flags if flag == "--text-column"]
        with open_source(folder / case["file"]) as source:
            found = profile_table(table := open_table(source, wanted=wanted))
            if not case["texts"]:
                with pytest.raises(AspectraError, match="No column"):
                    choose_text_column(found)
                continue
            columns = [find_column(found, c) for c in wanted] or [choose_text_column(found)[0]]
            given = [t.text for t in texts_of(table, columns, None, None) if t.is_readable]
            options = ReportOptions(rating_column=dict(flags).get("--rating-column"))
            chosen = choose_columns(found, options, Notes(), besides=columns)
        assert (given, chosen.ratings, chosen.dates) == (
            case["texts"],
            case["rating"],
            case["date"],
        ), case["file"]
        assert found.records == case.get("records", found.records)


HEADINGS = {
    "Pros:": "Pros|Positive_Review|What did you like most?|likedText|What was good?|"
    "What are we doing well?|What was the best part of your stay?|Favourite feature|"
    "What do you love about the app?|What did you find most useful?",
    "Cons:": "cons|Negative_Review|What did you like least?|What didn't you like?|Disliked|"
    "What did you NOT enjoy about the course?|Least favourite part|What went wrong?|"
    "What frustrates you the most?|What was the worst part, and how could we improve it?|"
    "What did not go well?",
    "Suggestions:": "What could we improve?|Suggestions|What could we do better?|"
    "How can we make your next visit better?|What would you like to see in the app?|"
    "Advice to management|If you could change one thing, what would it be?|areas_for_improvement",
    None: "review|Pros and cons|What did you like or dislike?|Any comments or suggestions?|"
    "Is there anything else you would like to tell us?|What was your stay like?|"
    "How good was the food?|Why did you give that score?|How did you like your room?|"
    "What did you like, and what could we improve?|Was it good or bad, and why?|Q5|"
    "Would you recommend us? Why?|Best Buy review|Tell us about your visit as well|"
    "Comments/Suggestions|Describe what it is like to work here|Main reason to change provider",
}


@pytest.mark.parametrize(("heading", "names"), HEADINGS.items())
def test_what_a_heading_says(heading, names):
    assert {name: read_heading(name) for name in names.split("|")} == dict.fromkeys(
        names.split("|"), heading
    )
    assert read_heading("Q7", names.split("|")[0]) == heading


@pytest.mark.parametrize(
    ("name", "cells", "ratings"),
    [
        ("How would you rate your visit?", [5, 1, 3], [5, 1, 3]),
        (
            "How likely are you to recommend us?",
            ["Not at all likely", 9, "Extremely likely"],
            [0, 9, 10],
        ),
        (
            "How satisfied are you?",
            ["Very dissatisfied", "Neutral", "Somewhat satisfied"],
            [1, 3, 4],
        ),
        ("Q4", ["Very satisfied", "Dissatisfied", "Don't know"], [5, 2, None]),
        ("Overall", ["Poor", "Fair", "Good", "Very good", "Excellent"], [1, 2, 3, 4, 5]),
        ("rating", ["Terrible", "Poor", "Average", "Very Good", "Excellent"], [1, 2, 3, 4, 5]),
        ("csat", ["Very good (5)", "2 - Poor", "N/A"], [5, 2, None]),
        ("Satisfaction", ["good", "offered", "bad", "unoffered"], [1, None, 0, None]),
        ("How was your visit? (1-5)", [1, 4], [1, 4]),
        ("On a scale of 1 to 10, how did we do?", [3, 10], [3, 10]),
        ("FFT answer", ["Very poor", "Neither good nor poor", "Good"], [1, 3, 4]),
        ("NPS group", ["Promoter", "Passive", "Detractor"], [5, 3, 1]),
        ("verdict", ["Would recommend", "Would not recommend"], [1, 0]),
        ("Rate us", [2, 5], [2, 5]),
        ("voted_up", [True, False], [1, 0]),
        ("Would you recommend us?", ["Yes", "No"], [1, 0]),
    ],
)
def test_ratings_in_questions_words_and_verdicts(name, cells, ratings):
    others = {"How many times did you visit?": [2] * len(cells), "hourly_rate": [9] * len(cells)}
    found = choose_columns(profiled(others | {name: cells}), ReportOptions(), Notes())
    assert (found.ratings, [found.rating({name: cell}) for cell in cells]) == (name, ratings)


def test_the_overall_question_is_the_rating_and_a_caption_may_ask_it():
    captions = {"Q1": "How would you rate the food?", "Q2": "Overall, how satisfied were you?"}
    found = profiled({"Q1": [1, 2], "Q2": [4, 5], "recommended": [0, 1]}, captions)
    assert choose_columns(found, ReportOptions(), Notes()).ratings == "Q2"


@pytest.mark.parametrize(
    ("name", "cells", "dated"),
    [
        ("reviewCreatedVersion", ["3.3.15", "3.3.17"], False),
        ("app", ["3.3.15", "10.12.17"], False),
        ("release", ["2024.1.5", "2024.2.1"], False),
        ("app_release", ["12.10.21", "12.11.21"], False),
        ("Datum", ["13.3.15", "14.3.15"], True),
        ("am", ["13.03.15", "14.3.2015"], True),
    ],
)
def test_a_version_is_no_date(name, cells, dated):
    found = choose_columns(profiled({name: cells}), ReportOptions(), Notes())
    assert found.dates == (name if dated else None)


TITLES = (
    "night shift nurse|senior data clerk|retired bus driver|head of sales|part time tutor|x y z"
)
TICKS = ["Free home delivery, Low weekly price", "Low weekly price", "Free home delivery"] * 2


@pytest.mark.parametrize(
    "other",
    [
        {"What matters most to you?": TICKS},
        {"Reason for choosing us": TICKS},
        {"What is your job title?": TITLES.split("|")},
        {"text": [review.lower().strip(".") for review in REVIEWS]},
        {"prepared": [" ".join(w[:5] for w in r.lower().split() if len(w) > 3) for r in REVIEWS]},
        {"split": [str(review.split()) for review in REVIEWS]},
        {"details": [json.dumps({"what the van had": review}) for review in REVIEWS]},
    ],
)
def test_what_only_looks_like_reviews(other):
    found = profiled(other | {"Anything to tell us?": REVIEWS})
    assert choose_text_column(found)[0] == "Anything to tell us?"


def test_of_a_column_and_its_exact_copy_the_first_is_taken():
    assert choose_text_column(profiled({"Review": REVIEWS, "Review Text": REVIEWS}))[0] == "Review"


def test_a_few_comments_among_non_answers_beat_job_titles():
    jobs = [f"{title} grade {grade}" for title in TITLES.split("|") for grade in "ab"] * 40
    found = profiled(
        {"V1": [f"{job} {i}" for i, job in enumerate(jobs)], "V2": ["NA"] * 474 + REVIEWS}
    )
    assert choose_text_column(found)[0] == "V2"


@pytest.mark.parametrize(
    "cells", [TICKS, ["Very good", "Very poor", "Neither good nor poor"] + ["Quite good"] * 3]
)
def test_closed_choices_alone_are_refused(cells):
    with pytest.raises(AspectraError, match="No column"):
        choose_text_column(profiled({"id": range(6), "What matters most to you?": cells}))


def test_surveymonkeys_questions_name_the_columns(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx",
        ["Respondent ID", "Anything else?", "What did you buy?"],
        [None, "Open-Ended Response", "Fruit", "Bread", "Milk", "Eggs", "Fish", "Rice"],
        [1, REVIEWS[0], "Fruit", None, "Milk"],
        [2, REVIEWS[1], None, "Bread", "Milk", "Eggs", "Fish", "Rice"],
    )
    assert [(each.column, each.text) for each in read(path)] == [
        ("Anything else?", review) for review in REVIEWS[:2]
    ]
    assert records(path)[1]["What did you buy? - Rice"] == "Rice"


@pytest.mark.parametrize(
    "content",
    [
        "V1,Q1\nResponseID,Your views\n{'ImportId': 'r'},{'ImportId': 'QID1'}\nR_1,%s\nR_2,%s\n",
        "id,comment\n{'ImportId': 'r'},{'ImportId': 'QID1'}\n1,%s\n2,%s\n",
        'id,hours,comment\n1;0,5;%s\n2;1,5;"%s"\n',
        "Which did you buy?,,,,,Tell us more\nA,B,C,D,E,Open-Ended Response\nA,,,,,%s\n,B,,,E,%s\n",
        "How paid?,Which shop did you use?,Your thoughts\nCash,North,%s\nCard,South,%s\n",
        'id;comment\n1,%s\n2,"%s"\n',
    ],
)
def test_odd_header_rows(tmp_path, content):
    reviews = (REVIEWS[0], REVIEWS[2])
    assert texts(write(tmp_path / "a.csv", content % reviews)) == list(reviews)


def test_an_error_or_an_unsaved_formula_in_a_workbook_is_warned_of(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [], ["review"], ["#NAME?"], [REVIEWS[0]], ['=A4&"!"'])
    error, good, formula = read(path)
    assert (good.text, good.warnings) == (REVIEWS[0], ())
    assert "A3 holds the error #NAME?" in error.warnings[0]
    assert "A5 holds a formula with no saved value" in formula.warnings[0]


def test_spss_gives_labels_and_captions_in_every_batch(tmp_path, monkeypatch):
    import pandas
    import pyreadstat

    monkeypatch.setattr("aspectra.tables.formats.spss._BATCH_CELLS", 9)
    frame = pandas.DataFrame({"q1": [1, 2, None] * 2, "q2": [0, 7, 10] * 2, "q3": REVIEWS})
    pyreadstat.write_sav(
        frame,
        path := tmp_path / "a.sav",
        column_labels=["Branch", "Rate us", "What could we improve?"],
        variable_value_labels={"q1": {1: "North", 2: "South"}, "q2": {0: "Never", 10: "Surely"}},
    )
    assert texts(path) == REVIEWS
    assert [(row["q1"], row["q2"]) for row in records(path)[3:]] == [
        ("North", "0 - Never"),
        ("South", 7),
        (None, "10 - Surely"),
    ]
    with pytest.raises(AspectraError, match="cannot be read as an SPSS file"):
        texts(write(path, path.read_bytes()[:100]))
