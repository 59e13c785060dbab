import csv
import random
from dataclasses import replace

import openpyxl
import pytest

from aspectra.errors import InputError
from aspectra.results.edited import read_any_results
from aspectra.results.table_columns import Layout
from aspectra.results.writers import make_writer
from aspectra.summary.totals import Summary
from aspectra.tables.profile import profile_table
from aspectra.tables.source import open_source
from aspectra.tables.table import Record, Table

from helpers import EXAMPLE, made_up_result

FOOD, SERVICE = "FOOD#QUALITY", "SERVICE#GENERAL"


def made_up():
    fields = {"stars": "4", "topic": "theirs", "Category": "=also theirs"}
    results = [
        made_up_result(1, ("soup", FOOD, "positive", "soup"), ("staff", SERVICE, "negative")),
        made_up_result(2, text="We came on Monday."),
        made_up_result(3, (None, SERVICE, "negative"), text="=1+1\r\n"),
        made_up_result(3, ("tea", FOOD, "positive"), column="other"),
        made_up_result(4, text=""),
        made_up_result(5, text="Too long", error="It failed."),
        replace(
            made_up_result(6, warnings=["Repeats row 1, so it is left out of the totals."]),
            duplicate_of=1,
        ),
    ]

    def with_topics(analysis):
        opinions = (
            replace(o, topic="wait" if o.category == SERVICE else "taste", request=not o.aspect)
            for o in analysis.opinions
        )
        return replace(analysis, opinions=tuple(opinions), language="en")

    return [replace(r, fields=fields, analysis=with_topics(r.analysis)) for r in results]


def save(path):
    results = made_up()
    found = profile_table(Table("made up", lambda: (Record(r.fields) for r in results)))
    with path.open("wb") as stream:
        writer = make_writer(
            path.suffix,
            stream,
            layout=Layout(found, []),
            summary=Summary("", None, (), {}),
            scratch=path.parent,
        )
        for result in results:
            writer.write(result)
        writer.finish()
    return path


def read(path, *categories):
    with open_source(path) as source:
        return list(read_any_results(source, categories))


def edited(tmp_path, change, **dialect):
    """The CSV, after `change` has had its rows."""
    path = save(tmp_path / "results.csv")
    with path.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    columns = list(rows[0])
    change(rows)
    with path.open("w", encoding="cp1252", newline="") as stream:
        writer = csv.DictWriter(stream, columns, **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def said(result):
    return [(o.category, o.topic, o.polarity.value, o.request) for o in result.analysis.opinions]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".json"])
def test_every_format_gives_back_what_was_written(tmp_path, suffix):
    found = read(save(tmp_path / f"results{suffix}"))
    assert [replace(result, model="made-up@0") for result in found] == made_up()


def test_sorted_rows_find_their_reviews_again(tmp_path):
    found = read(edited(tmp_path, random.Random(0).shuffle, delimiter=";"))
    assert {(r.row, r.column): r.analysis for r in found} == {
        (r.row, r.column): r.analysis for r in made_up()
    }


def test_changes_count_in_any_letter_case(tmp_path):
    def change(rows):
        rows[0] |= {"category": " service#general", "aspectra_topic": "WAIT", "confidence": "0,5"}
        rows[1] |= {"category": "Parking", "polarity": "Neutral", "expression": "10-Oct"}
        rows[3] |= {"polarity": "POSITIVE", "category": "service"}  # the label, for a request

    first, _, third, *_ = read(edited(tmp_path, change), "parking")
    assert said(first) == [
        (SERVICE, "wait", "positive", False),
        ("parking", "wait", "neutral", False),
    ]
    assert first.analysis.opinions[0].confidence == 0.5
    assert first.analysis.opinions[1].expression.text == "awful"
    assert said(third) == [(SERVICE, "wait", "positive", False)]


def test_rows_can_be_added_and_deleted(tmp_path):
    def change(rows):
        del rows[0]
        opinion = {"category": FOOD, "polarity": "negative"}
        rows.insert(0, opinion | {"text": "A new one. Cold chips.", "aspect": "Chips"})
        rows.append(opinion | {"row": "2"})
        rows.append(opinion | {"text": "we came on monday", "aspectra_topic": "hours"})

    first, second, *_, new = found = read(edited(tmp_path, change))
    assert [result.row for result in found] == [1, 2, 3, 3, 4, 5, 6, 7]
    assert said(first) == [(SERVICE, "wait", "negative", False)]
    assert said(second) == [(FOOD, None, "negative", False), (FOOD, "hours", "negative", False)]
    [added] = new.analysis.opinions
    assert (added.aspect.start, added.sentence.text, added.confidence) == (16, "Cold chips.", 1)


def test_a_workbook_is_read_after_a_spreadsheet_has_saved_it(tmp_path):
    path = save(tmp_path / "results.xlsx")
    book = openpyxl.load_workbook(path)
    sheet = book["Opinions"]
    book.copy_worksheet(sheet).title = "Before my changes"
    columns = [cell.value for cell in sheet[1]]
    sheet.cell(2, columns.index("polarity") + 1, "Negative")
    sheet.delete_rows(3)
    sheet.delete_cols(columns.index("aspect_start") + 1, 6)
    book.save(path)
    [opinion] = read(path)[0].analysis.opinions
    assert (opinion.aspect.text, opinion.polarity.value) == ("soup", "negative")


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"polarity": "grate"}, '"grate" is not a polarity'),
        ({"polarity": "mixed"}, "an opinion has one polarity"),
        ({"polarity": ""}, "it has no polarity"),
        ({"confidence": "98"}, "a confidence is from 0 to 1"),
        ({"confidence": "nan"}, "a confidence is from 0 to 1"),
        ({"request": "perhaps"}, "'request' is true or false"),
        ({"row": "one"}, "'row' is a whole number"),
        ({"aspect": "pizza"}, "the text does not contain the aspect 'pizza'"),
        ({"row": "", "text": ""}, "it has no text"),
    ],
)
def test_a_bad_row_is_named_as_the_spreadsheet_numbers_it(tmp_path, cells, cause):
    def change(rows):
        rows[1] |= cells
        rows[0] = {}

    with pytest.raises(InputError, match=f"row 3 of the sheet.*: {cause}"):
        read(edited(tmp_path, change))


def test_another_table_is_refused():
    with pytest.raises(InputError, match="is not one of Aspectra's results"):
        read(EXAMPLE)
