import codecs
import csv
import json
from dataclasses import replace

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aspectra import Analysis, AspectraError, Opinion, Polarity, analyze_file
from aspectra.corpora.read import read_labelled
from aspectra.jobs.plan import table_of
from aspectra.results import xlsx as xlsx_writer
from aspectra.results.read import read_results
from aspectra.results.table_columns import Layout
from aspectra.tables.formats.csv_formulas import later_column
from aspectra.tables.profile import profile_table
from aspectra.tables.source import open_source

from helpers import TINY_MODEL, Notes, json_lines, made_up_result, records, save_results, write

TWO = "the pizza was great. our staff was bad."
FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1", "{=1}", "<r><t>x</t></r>"]


def analyzed(tmp_path, rows, ending, **options):
    source = write(tmp_path / "in.json", json.dumps(rows))
    analyze_file(
        source,
        tmp_path / f"out.{ending}",
        text_column="review",
        model=TINY_MODEL,
        threads=1,
        **options,
    )
    return tmp_path / f"out.{ending}"


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_json_line_has_the_contracts_keys(tmp_path):
    [line] = json_lines(
        analyzed(tmp_path, [{"id": "007", "review": TWO, "x": {"a": [1]}}], "jsonl")
    )
    assert " ".join(line) == "row fields text warnings error source opinions language"
    assert line["fields"] == {"id": "007", "x": {"a": [1]}}
    assert line["source"] | {"model": ""} == {
        "format": 1,
        "model": "",
        "scheme": "custom",
        "column": "review",
    }
    assert line["opinions"][0]["aspect"] == {"text": "pizza", "start": 4, "end": 9}


def test_a_table_has_a_row_for_each_opinion_and_one_for_a_record_with_none(tmp_path):
    path = analyzed(tmp_path, [{"review": TWO}, {"review": None, "late": "x"}], "csv")
    assert path.read_bytes().startswith(codecs.BOM_UTF8 + b"row,late,text,aspect,")
    assert [(r["row"], r["late"], r["aspect"], r["polarity"]) for r in csv_rows(path)] == [
        ("1", "", "pizza", "positive"),
        ("1", "", "staff", "negative"),
        ("2", "x", "", ""),
    ]


def test_csv_guards_formulas_but_not_numbers(tmp_path):
    rows = [{"review": cell, "=name": cell, "n": -5, "s": "-1.5"} for cell in [*FORMULAS[:7], "-5"]]
    for row in csv_rows(analyzed(tmp_path, rows, "csv")):
        cell = rows[int(row["row"]) - 1]["review"]
        assert row["text"] == f"'{cell}"
        assert row["'=name"] == (cell if cell == "-5" else f"'{cell}")
        assert (row["n"], row["s"]) == ("-5", "-1.5")


def test_xlsx_holds_text_as_text_and_has_a_summary(tmp_path):
    rows = [{"review": cell, "note": cell, "n": -5, "big": 10**17 + 1} for cell in FORMULAS]
    book = openpyxl.load_workbook(analyzed(tmp_path, [*rows, {"review": TWO}], "xlsx"))
    assert book.sheetnames == ["Opinions", "Summary"]
    assert all(cell.data_type != "f" for sheet in book for row in sheet.rows for cell in row)
    written = {row[:5] for row in book["Opinions"].iter_rows(min_row=2, values_only=True)}
    assert {(i, c, -5, str(10**17 + 1), c) for i, c in enumerate(FORMULAS, 1)} <= written
    assert ("Records", 10) in [row[:2] for row in book["Summary"].values]


def test_a_csvs_numbers_are_numbers_in_xlsx_unless_that_would_change_them(tmp_path):
    source = write(tmp_path / "in.csv", "id,stars,cost,review\n007,5,4.50,so\n8,-1.5,3,so\n")
    analyze_file(source, tmp_path / "out.xlsx", model=TINY_MODEL)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx")["Opinions"]
    assert {row[1:4] for row in list(sheet.values)[1:]} == {("007", 5, "4.50"), ("8", -1.5, "3")}


def test_a_full_sheet_goes_on_in_another(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx_writer, "MAX_ROWS", 4)
    book = openpyxl.load_workbook(analyzed(tmp_path, [{"review": TWO}] * 2, "xlsx"))
    assert [[row[0] for row in book[name].values] for name in book.sheetnames[:2]] == [
        ["row", 1, 1, 2],
        ["row", 2],
    ]


def test_a_cell_too_long_for_excel_is_refused_before_any_work(tmp_path):
    with pytest.raises(AspectraError, match=r"Row 2, column 'review', has 32,768.*\.csv"):
        analyzed(tmp_path, [{"review": TWO}, {"review": "😍" * 16_384}], "xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["in.json"]


def test_clashing_names_are_renamed_and_reported(tmp_path):
    notes = Notes()
    rows = [{"review": TWO, "Category": "mine", "row": "r", "input_row": "i"}]
    first = csv_rows(analyzed(tmp_path, rows, "csv", monitor=notes))[0]
    assert (first["input_Category"], first["category"]) == ("mine", "food")
    assert (first["row"], first["input_row"], first["input_input_row"]) == ("1", "i", "r")
    assert notes.has("'Category' is written as 'input_Category'")


def test_a_users_topic_keeps_its_name_and_ours_takes_another(tmp_path):
    notes = Notes()
    rows = [{"review": TWO, "Topic": "mine", "language": "klingon"}]
    first = csv_rows(analyzed(tmp_path, rows, "csv", monitor=notes))[0]
    assert list(first)[-4:] == ["error", "aspectra_topic", "request", "aspectra_language"]
    assert (first["Topic"], first["language"], first["request"]) == ("mine", "klingon", "false")
    assert notes.has("'topic' is written as 'aspectra_topic'")
    assert later_column(list(first), "language") == "aspectra_language"
    assert later_column(list(first)[:-3], "language") is None


def test_the_topic_request_and_language_are_written_and_read_back(tmp_path):
    wish = Opinion(polarity=Polarity.NEGATIVE, topic="dark mode", request=True)
    result = replace(made_up_result(1), analysis=Analysis("Add dark mode", (wish,), (), "en"))
    with open_source(save_results(tmp_path / "saved.jsonl", [result])) as source:
        assert list(read_results(source)) == [result]
    layout = Layout(profile_table(table_of([])), ["text"], explained=True)
    [row] = layout.rows(result)
    cells = [(column.name, cell) for column, cell in zip(layout.columns, row, strict=True)]
    assert cells[-3:] == [("topic", "dark mode"), ("request", True), ("language", "en")]


def test_parquet_keeps_types_and_falls_back_to_text(tmp_path):
    rows = [{"review": "", "n": 1, "x": 1, "mixed": 1}, {"review": "", "x": 1.5, "mixed": "a"}]
    table = pyarrow.parquet.read_table(analyzed(tmp_path, rows, "parquet"))
    assert table.select(["n", "x", "mixed"]).to_pydict() == {
        "n": [1, None],
        "x": [1.0, 1.5],
        "mixed": ["1", "a"],
    }


@pytest.mark.parametrize("ending", ["jsonl", "json", "csv", "tsv", "xlsx", "parquet"])
def test_half_a_surrogate_pair_and_an_empty_input_are_written(tmp_path, ending):
    [row, *_] = records(analyzed(tmp_path, [{"review": "a\ud83d", "n": float("nan")}], ending))
    assert row["text"] == {True: "a\ud83d", False: "a\ufffd"}["json" in ending]
    assert records(analyzed(tmp_path, [], ending)) == []


CELLS = st.text(max_size=12) | st.sampled_from(
    [*FORMULAS, "007", "_x0041_", "a\r\nb", " a ", "\x1b"]
)


@pytest.mark.parametrize("ending", ["jsonl", "csv", "tsv", "xlsx", "parquet"])
@settings(max_examples=40)
@given(
    rows=st.lists(st.fixed_dictionaries({"review": CELLS, "note": CELLS}), min_size=1, max_size=5)
)
def test_any_table_reads_back_the_same(tmp_path_factory, ending, rows):
    back = {}
    for row in records(analyzed(tmp_path_factory.getbasetemp(), rows, ending)):
        text = row["text"] or ""
        back[int(row["row"])] = {"review": text, "note": row.get("fields", row)["note"] or ""}
        if row.get("aspect"):
            assert text[int(row["aspect_start"]) : int(row["aspect_end"])] == row["aspect"]
    assert list(back.values()) == rows


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
@pytest.mark.parametrize("piece", ["the pizza was great.\n", "the pizza was great "])
def test_results_grow_in_step_with_a_long_review(tmp_path, ending, piece):
    piece = piece.replace(" ", " " * 26)  # few words then fill more than a spreadsheet's cell

    def size(count):
        path = analyzed(tmp_path, [{"review": piece * count}], ending)
        [example] = read_labelled(path)
        assert example.text == piece * count
        assert len(example.opinions) > count / 30
        return path.stat().st_size

    assert size(800) < 2.2 * size(400)
