import csv
import gzip
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectra import AspectraError
from aspectra.tables.open import open_table
from aspectra.tables.source import open_source

from helpers import read, records, texts, write

REVIEWS = ['Great café, "best" in town; go!', "Slow service.\nNever again…", "It’s fine | ok"]
ROWS = [["id", "review", "stars"], *([f"00{i}", text, "5"] for i, text in enumerate(REVIEWS))]


def as_csv(rows, **options):
    out = io.StringIO()
    csv.writer(out, **options).writerows(rows)
    return out.getvalue()


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lineterminator": "\n"},
        {"lineterminator": "\r", "quoting": csv.QUOTE_ALL},
        {"lineterminator": "\r\r\n"},
        {"quotechar": "'", "quoting": csv.QUOTE_ALL},
        {"doublequote": False, "escapechar": "\\", "quoting": csv.QUOTE_ALL},
    ],
)
def test_separators_quoting_and_line_ends(tmp_path, separator, options):
    path = write(tmp_path / "a.csv", as_csv(ROWS, delimiter=separator, **options))
    assert records(path) == [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings(tmp_path, encoding, pack):
    assert texts(write(tmp_path / "a", pack(as_csv(ROWS).encode(encoding)))) == REVIEWS


@pytest.mark.parametrize("words", [1, 300])
def test_the_first_odd_byte_may_come_late(tmp_path, words):
    content = "id,review\n" + f"1,{'the food was good ' * words}\n" * 1000 + "2,Café – £5\n"
    assert texts(write(tmp_path / "a.csv", content, "cp1252"))[-1] == "Café – £5"


@pytest.mark.parametrize(("lines", "encoding"), [(1000, None), (1, "utf-8")])
def test_a_byte_that_does_not_fit_gives_its_record_a_warning(tmp_path, lines, encoding):
    path = write(tmp_path / "a.txt", "Café 😍\n".encode() * lines + b"It\x92s ok\nFine\n")
    with open_source(path, encoding=encoding) as source:
        found = [(r.values["text"], bool(r.warning)) for r in open_table(source).read()]
    assert found == [("Café 😍", False)] * lines + [("It\ufffds ok", True), ("Fine", False)]


@pytest.mark.parametrize(
    ("encoding", "review"),
    [
        ("cp1251", "Очень хороший телефон, батарея держит долго и экран яркий"),
        ("cp1250", "Bardzo dobra obsługa, jedzenie świeże i smaczne. Polecam każdemu"),
        ("cp1250", "Jídlo bylo výborné, obsluha příjemná a rychlá"),
        ("cp932", "料理はとても美味しかったですが、サービスが遅い"),
        ("cp1252", "The café was lovely, and the staff were kind to us"),
    ],
)
def test_another_code_page_is_detected(tmp_path, encoding, review):
    assert texts(write(tmp_path / "a.txt", f"{review}\n" * 5, encoding)) == [review] * 5


@pytest.mark.parametrize("order", ["le", "be"])
def test_utf_16_may_be_named_for_a_file_with_no_mark(tmp_path, order):
    path = write(tmp_path / "a.csv", as_csv(ROWS), f"utf-16-{order}")
    with open_source(path, encoding="utf-16") as source:
        assert [record.values["review"] for record in open_table(source).read()] == REVIEWS
    with (
        pytest.raises(AspectraError, match="cannot be read as utf-16"),
        open_source(write(path, as_csv(ROWS)), encoding="utf-16") as source,
    ):
        open_table(source)


def zipped(path, *names):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, as_csv(ROWS))
    return path


def test_a_zip_of_one_table_is_read_and_one_of_several_is_refused(tmp_path):
    path = zipped(tmp_path / "a.zip", "README.txt", "x/a.csv", "__MACOSX/x/._a.csv")
    assert texts(path) == REVIEWS
    with pytest.raises(AspectraError, match=r"2 files \('a.csv', 'b.csv'\)"):
        texts(zipped(path, "a.csv", "b.csv"))


A, B = "The food was good", "The staff were rude"


@pytest.mark.parametrize(
    "content",
    [
        f"Customer reviews\n\nid,review\n1,{A}\n2,{B}\n",
        f"Reviews,,\nExported 2024-01-01,,\n,,\nid,review,stars\n1,{A},5\n2,{B},1\n",
        f"Exported on,1 May\nid,review\n1,{A}\n2,{B}\n",
        f"Reviews, May 2024\nid;review;stars\n1;{A};5,0\n2;{B};1,5\n",
        f"sep=;\nid;review\n1;{A}\n2;{B}\n",
        f"1,{A},5\n2,{B},1\n",
        f"Ann,{A}\nBob,{B}\n",
        f",review\n0,{A}\n1,{B}\n",
        f",0\n0,{A}\n1,{B}\n",
        f"Kunde,Meinung\nAnn,{A}\nBob,{B}\n",
        f"id,review\n\n1,{A}\n,\n2,{B}\n\n\n",
        f"id,review,\n1,{A},\n2,{B},\n",
        f'id, review, stars\n1, "{A}", 5\n2, {B}, 1\n',
        f"review,price\n,EUR\n{A},5\n{B},7\nTotal,12\n",
        f"```csv\nid,review\n1,{A}\n2,{B}\n```\n",
        f"review\n{A}\n{B}\n",
        f'"{A}"\n"{B}"\n',
        f"What did you think of us?\n{A}\n{B}\n",
        "StartDate,Q1\nStart Date,How was it?\n"
        f'"{{""ImportId"":""s""}}",x\n2024-01-01,{A}\n2024-01-02,{B}',
        f"Respondent ID,How was your stay?\n,Open-Ended Response\n11,{A}\n12,{B}\n",
        f"Hotel,Grand Plaza\nFrom,2024-01-01\n\nDate,Guest,Review\n1 May,Al,{A}\n2 May,Bo,{B}\n",
        f"# Date: 2024-01-01, 10:00\nid,review\n1,{A}\n2,{B}\n",
        f'"review"\t"stars"\n"1"\t"{A}"\t4\n"2"\t"{B}"\t1\n',
        f'"review" "stars"\n"1" "{A}" 4\n"2" "{B}" 1\n',
        f"Customer says,T1,T2\n{A},1,2\n{B},3,4\n",
        f"review,1,2,3\n{A},1,2,3\n{B},3,4,5\n",
        f"StartDate,Progress,Q1\nStart Date,Progress,How was it?\n1 May,9,{A}\n2 May,9,{B}\n",
        f"<Date>,<Review>\n1 May,{A}\n2 May,{B}\n",
        f"id,stars,review\n1,n/a,{A}\n2,4,{B}\n",
    ],
)
def test_what_stands_round_the_records(tmp_path, content):
    found = read(write(tmp_path / "a.csv", content))
    assert [(each.row, each.text) for each in found] == [(1, A), (2, B)]


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Great pizza, rude waiter", "Good wine, bad view"],
        ["Excellent", "", "Slow; cold; dear"],
        ["Great product", "5 stars", "No comment"],
        ["[update] It broke", '"Best" is a stretch'],
        ["<p>Good, very good</p>", "<p>Bad</p>"],
        ["Why did you sell me this?", "Good stuff, thanks"],
        ["Good bed, bad bath", "Location, location, location", "Fine, I guess"],
        ["Product, price and service were all fine", "Good, but dear"],
        ["[[VIDEOID:abc123]] It broke", "Fine"],
        [
            "The room was very clean,the bed was too hard",
            "We liked the big pool,but not the loud bar",
        ],
        ["<sigh> It broke", "Fine"],
        ["Food, service, price, all good", "Nice"],
    ],
)
def test_lines_of_prose_are_one_column_with_no_header(tmp_path, name, lines):
    assert texts(write(tmp_path / name, "\n".join(lines) + "\n")) == lines


def test_one_named_column_keeps_its_commas_and_blank_answers(tmp_path):
    path = write(tmp_path / "a.csv", 'Review\nGood, hot\n\nBad, cold\n"So, so"\n')
    assert texts(path) == ["Good, hot", "", "Bad, cold", "So, so"]


def test_unnamed_and_repeated_columns_are_all_kept(tmp_path):
    path = write(tmp_path / "a.csv", f"id,,id,id_2,review\n1,2,3,4,{A}\n")
    assert records(path) == [{"id": "1", "column_2": "2", "id_3": "3", "id_2": "4", "review": A}]


def test_ragged_rows_lose_nothing_and_are_flagged(tmp_path):
    content = f"id,review,stars\n1,{A},5\n2,Good, but dear, sadly,3\n3,{B}\n4,{A},5,extra\n"
    full, split, short, long = read(write(tmp_path / "a.csv", content))
    assert (split.text, split.fields["stars"]) == ("Good, but dear, sadly", "3")
    assert (short.text, short.fields["stars"]) == (B, "")
    assert long.fields["column_4"] == "extra"
    assert [bool(each.warnings) for each in (full, split, short, long)] == [False, True, True, True]


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(
    "reviews",
    [
        ['"Never closed', A, B],
        ['"Opened here', A, 'a screen of 15"'],
        ['"Best" is a stretch', 'He said "no" twice', A],
    ],
)
def test_a_stray_quote_swallows_no_rows(tmp_path, separator, reviews):
    rows = [["id", "review", "stars"], *([str(i), text, "5"] for i, text in enumerate(reviews))]
    content = "".join(separator.join(row) + "\n" for row in rows)
    assert texts(write(tmp_path / "a.csv", content)) == reviews


def test_unescaped_quotes_inside_a_quoted_cell(tmp_path):
    path = write(tmp_path / "a.csv", 'id,review,stars\n1,"He said "no", then left",2\n')
    [found] = read(path)
    assert found.text == 'He said "no", then left'
    assert "quotes do not pair" in found.warnings[0]


@given(
    st.lists(st.lists(st.text(max_size=20), min_size=2, max_size=2), min_size=1, max_size=6),
    st.sampled_from([",", ";", "\t"]),
)
def test_any_well_formed_table_reads_back(tmp_path_factory, cells, separator):
    rows = [[str(i), *row] for i, row in enumerate(cells)]
    content = as_csv([["id", "review", "title"], *rows], delimiter=separator)
    path = write(tmp_path_factory.getbasetemp() / "any.csv", content)
    assert [list(record.values()) for record in records(path)] == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.7 ...", "a PDF file"),
        (bytes(range(256)) * 4, "neither text nor a workbook"),
        (gzip.compress(b"id,review\n" * 1000)[:-20], "damaged or incomplete gzip"),
        (b"PK\x03\x04 cut short", "damaged workbook"),
        (b"<html><table><tr><td>a", "a web page"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, content, message):
    with pytest.raises(AspectraError, match=message):
        texts(write(tmp_path / "a.csv", content))


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ('id,review\n1,"Good.\nIt cost 1,200 dollars"\n2,Fine\n', "Good.\nIt cost 1,200 dollars"),
        ('id;review\n1;"Nice.\nGood food ;)"\n2;Fine\n', "Nice.\nGood food ;)"),
        ("rating,review\n,Why do you charge twice?\n4,Fine\n", "Why do you charge twice?"),
        ("rating,review\nN/A,\n4,Fine\n", ""),
        ("Great food,positive\nThe soup was cold and late,negative\n", "Great food"),
    ],
)
def test_a_first_record_that_looks_like_something_else(tmp_path, content, first):
    found = texts(write(tmp_path / "a.csv", content))
    assert (found[0], len(found)) == (first, 2)


@pytest.mark.parametrize("review", ["Waited and waited……", "Costs £££ or €€€", "“Très”…"])
def test_runs_of_windows_bytes_are_not_another_script(tmp_path, review):
    assert texts(write(tmp_path / "a.txt", f"{review}\n" * 20, "cp1252")) == [review] * 20
