"""JSON, XML, workbooks and Parquet."""

import datetime
import json
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from aspectra import AspectraError
from aspectra.tables.formats import json_stream

from helpers import read, records, texts, write

A, B = "The food was good", "The staff were rude"
RECORDS = [{"id": "007", "review": A}, {"id": "008", "review": B}]


@pytest.mark.parametrize("name", ["a.json", "a.txt"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "\n\n".join(map(json.dumps, RECORDS)),
        "// exported\n" + ",\r\n".join(map(json.dumps, RECORDS)),
        "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
        json.dumps({"message": "ok", "links": [{"a": 1}], "data": {"items": RECORDS}}),
        json.dumps({"content_type": "json", "total_reviews": "2", "reviews": RECORDS}),
        "\n".join(json.dumps({"page": 1, "reviews": [record]}) for record in RECORDS),
        json.dumps([{"product": "Tea for two", "reviews": [record]} for record in RECORDS]),
        json.dumps({"tea": RECORDS[:1], "jam": RECORDS[1:]}),
        json.dumps([{"node": {"id": 1, "body": text}} for text in (A, B)]),
        json.dumps([A, B]),
        json.dumps({"total_reviews": "1,234", "comment": "Exported by Al", "data": RECORDS}),
        json.dumps([{"content_format": "html", "reviews": RECORDS}]),
        json.dumps({"a": {"text": A, "images": []}, "b": {"text": B, "images": [{"url": "x"}]}}),
        json.dumps({"reviews": {"a": RECORDS[0], "b": RECORDS[1]}}),
        json.dumps({"reviews": [{"comments": [{"userComment": {"text": t}}]} for t in (A, B)]}),
        json.dumps({"places": [{"reviews": [{"text": {"text": t}} for t in (A, B)]}]}),
        "\n".join(json.dumps({"data": {"reviews": [record]}}) for record in RECORDS),
        "\n".join(map(str, RECORDS)),
        json.dumps([RECORDS[:1], RECORDS[1:]]),
        json.dumps({"0": A, "1": B}),
        json.dumps({"stars": {"x": 1, "y": 2}, "review": {"x": A, "y": B}}),
        json.dumps({"range": "A1:B3", "values": [["id", "review"], ["1", A], ["2", B]]}),
        json.dumps([{"comment": t, "replies": [{"text": "Thank you so much"}]} for t in (A, B)]),
        json.dumps({"reviews": [A, B]}),
        json.dumps([["id", "review"], [1, A], [2, B]]),
        json.dumps({"id": [1, 2], "review": [A, B]}),
        json.dumps({"id": {"0": 1, "1": 2}, "review": {"0": A, "1": B}}),
        json.dumps({"columns": ["id", "review"], "index": [0, 1], "data": [[1, A], [2, B]]}),
        json.dumps({"r1": RECORDS[0], "r2": RECORDS[1]}),
    ],
)
def test_json_shapes(tmp_path, name, content):
    assert texts(write(tmp_path / name, content)) == [A, B]


def test_one_object_is_one_record_even_with_a_list_in_it(tmp_path):
    path = write(tmp_path / "a.json", json.dumps({"text": A, "photos": [{"url": "x"}]}))
    assert texts(path) == [A]


def test_a_bad_line_is_one_failed_record(tmp_path):
    lines = [
        '{"review": "cut',
        json.dumps(RECORDS[0]),
        '{"a":' + "[" * 5000,
        '{"review": {"a": 1}}',
    ]
    found = read(write(tmp_path / "a.jsonl", "\n".join(lines)))
    assert [each.error is None for each in found] == [False, True, False, False]
    assert found[0].fields == {"unread_line": lines[0]}
    assert "100 levels" in found[2].error


def test_numbers_and_nulls_in_the_text_column(tmp_path):
    content = f'[{{"review": "{A}"}}, {{"review": 5}}, {{"review": null}}, {{"review": NaN}}, {{}}]'
    assert texts(write(tmp_path / "a.json", content)) == [A, "5", "", "", ""]


def test_a_cut_document_is_refused_with_its_line(tmp_path):
    with pytest.raises(AspectraError, match="line 8: not valid JSON"):
        texts(write(tmp_path / "a.json", json.dumps(RECORDS, indent=1)[:-12]))


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3), max_leaves=5)


@given(
    st.lists(st.dictionaries(st.text(max_size=4), VALUES, max_size=3), min_size=1),
    st.integers(1, 9),
)
def test_streaming_equals_the_standard_parser_at_any_chunk_size(tmp_path_factory, data, chunk):
    path = write(tmp_path_factory.getbasetemp() / "any.json", json.dumps(data))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_CHUNK", chunk)
        assert records(path) == data


def xml(record):
    return f"<r>{record.format(A)}{record.format(B)}</r>"


@pytest.mark.parametrize(
    "content",
    [
        f"<r><i id='1'><body>{A}</body></i><i id='2'><body>{B}</body></i></r>",
        f"<?xml version='1.0'?><r xmlns='urn:x'><i>{A}</i><i><![CDATA[{B}]]></i></r>",
        xml("<Table><text>{0}</text></Table>"),
        xml("<row><field name='id'>1</field><field name='review'>{0}</field></row>"),
        xml("<e><content type='text'>{0}</content><content type='html'>{0}</content></e>"),
        xml("<e><id>1</id><text><p>{0}</p><p/></text></e>"),
        f"<r><g><i n='1' text='{A}'/><i n='2' text='{B}'/></g></r>",
        f"<r><i><n>1</n><body><p>{A}</p></body></i><i><n>2</n><body><p>{B}</p></body></i></r>",
    ],
)
def test_xml_shapes(tmp_path, content):
    assert [text.strip() for text in texts(write(tmp_path / "a.xml", content))] == [A, B]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


DAY = datetime.date(2024, 5, 1)
ROWS = [
    ["Report"],
    [],
    ["id", "when", "stars", "review"],
    ["007", DAY, 5, A],
    ["8", DAY, 4.5, None],
]


def test_xlsx_keeps_types(tmp_path):
    assert records(workbook(tmp_path / "a.xlsx", one=ROWS)) == [
        {"id": "007", "when": DAY, "stars": 5, "review": A},
        {"id": "8", "when": DAY, "stars": 4.5, "review": None},
    ]


def test_the_sheet_with_the_reviews_is_found_or_asked_for(tmp_path):
    cover = [["This export was made for the annual review of the company."]]
    path = workbook(tmp_path / "a.xlsx", Cover=cover, Empty=[], May=ROWS)
    assert texts(path) == [A, ""]
    path = workbook(
        tmp_path / "c.xlsx", About=[["Field", "Comment"], ["Made", B]], Data=[["Why?"], [A]]
    )
    with pytest.raises(AspectraError, match="--sheet"):
        texts(path)
    path = workbook(tmp_path / "b.xlsx", May=ROWS, June=[["review"], [B]])
    with pytest.raises(AspectraError, match=r"'May', 'June'.*--sheet"):
        texts(path)
    assert texts(path, sheet="JUNE") == texts(path, sheet="2") == [B]
    with pytest.raises(AspectraError, match="no sheet 'July'"):
        texts(path, sheet="July")


def test_xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("one")
    for row, cells in enumerate([["id", "review"], [7, A]], 2):
        for column, cell in enumerate(cells, 1):
            sheet.write(row, column, cell)
    book.save(tmp_path / "a.xls")
    assert [(each.text, each.fields) for each in read(tmp_path / "a.xls")] == [(A, {"id": 7})]


def ods(path, rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="one">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def ods_row(text, rows=1, columns=1):
    value = f' office:value-type="string"><text:p>{text}</text:p>' if text else ">"
    return (
        f'<table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{columns}"{value}</table:table-cell>'
        "</table:table-row>"
    )


def test_ods_with_the_empty_rows_that_libreoffice_adds(tmp_path):
    rows = ods_row("review") + ods_row(A) + ods_row(B) + ods_row("", 1_048_000, 1024)
    assert texts(ods(tmp_path / "a.ods", rows)) == [A, B]
    with pytest.raises(AspectraError, match="cells; the limit"):
        texts(ods(tmp_path / "b.ods", ods_row(A, 90_000, 1000)))


def test_parquet(tmp_path):
    when = pyarrow.array([1_714_521_600_000_000_001, None], pyarrow.timestamp("ns"))
    table = pyarrow.table({"id": ["007", "8"], "when": when, "review": [A, None]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    first, second = read(tmp_path / "a.parquet")
    assert (first.text, second.text) == (A, "")
    assert first.fields == {"id": "007", "when": datetime.datetime(2024, 5, 1)}
