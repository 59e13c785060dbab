import json

import pytest

from aspectra import AspectraError, analyze_file

from helpers import TINY_MODEL, Notes, json_lines, read, write

SHORT = ["Love it", "Too slow for me", "Works fine"]
LONG = [f"{text}, and here is a good deal more about why I think that is so" for text in SHORT]
NAMES = [f"Acme {colour} wireless speaker with a very long product name" for colour in "RGB"]
LINKS = [f"https://shop.test/some/long/path/to/{i}" for i in range(3)]
NUMBERS = [1, 0, 1]


def table(tmp_path, columns):
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return write(tmp_path / "a.json", json.dumps(rows))


@pytest.mark.parametrize(
    ("expected", "columns"),
    [
        ("Text", {"Summary": LONG, "Text": SHORT}),
        ("reviewText", {"reviewTitle": LONG, "reviewerName": NAMES, "reviewText": SHORT}),
        ("content", {"content": SHORT, "replyContent": LONG}),
        ("review_text", {"review_text": SHORT, "owner_answer": LONG}),
        ("text", {"text": SHORT, "responseFromOwnerText": LONG}),
        ("comment", {"comment": SHORT, "response": LONG}),
        ("Review", {"Review": SHORT, "Response Text": LONG}),
        ("what", {"what": SHORT, "Management response": LONG}),
        ("said", {"product": NAMES, "said": SHORT, "review_url": LINKS, "page": LINKS}),
        ("said", {"product_description": LONG, "said": SHORT}),
        ("said", {"feedback": NUMBERS, "said": SHORT}),
        ("said", {"feedback": ["positive", "negative", "neutral"], "said": LONG}),
        ("said", {"reviews": NUMBERS, "said": LONG}),
        ("Product Review", {"Product": NAMES, "Product Review": SHORT}),
        ("review", {"review": ["Good", "Bad", "Fine"], "item": NAMES}),
        ("review", {"review": ["", None, ""], "title": SHORT}),
        (
            "Why that score?",
            {"How likely are you to recommend us?": NUMBERS, "Why that score?": SHORT},
        ),
        ("review_content", {"review_content": SHORT, "comment_content": LONG}),
        ("comment", {"comment": SHORT, "seller_comment": LONG}),
        ("Guest comment", {"Guest comment": SHORT, "Hotel comment": LONG}),
        ("snippet", {"snippet": SHORT, "response": LONG}),
        ("Rezension", {"Rezension": SHORT, "Antwort": LONG}),
        ("Response", {"id": NUMBERS, "Response": SHORT}),
        ("rating_comment", {"rating": NUMBERS, "rating_comment": SHORT}),
        ("Reason for score", {"Reason for score": SHORT, "Agent notes": LONG}),
        ("Review (original language)", {"Review Title": SHORT, "Review (original language)": LONG}),
        ("description", {"reviews": [f"{n} reviews" for n in (3, 4, 5)], "description": SHORT}),
        ("Details", {"Review": [f"{n}.0 out of 5 stars" for n in (3, 4, 5)], "Details": SHORT}),
        ("Summary", {"Review": ["Nice product"] * 3, "Summary": LONG}),
        ("summary", {"id": NUMBERS, "summary": LONG}),
        (
            "评论",
            {"id": NUMBERS, "评论": ["电池很好用但是屏幕太暗了", "服务态度非常差", "很好很好很好"]},
        ),
    ],
)
def test_the_review_is_found(tmp_path, expected, columns):
    assert read(table(tmp_path, columns))[0].column == expected


@pytest.mark.parametrize(
    "columns",
    [
        {"pros": SHORT, "cons": LONG},
        {"Q1": LONG, "Q2": SHORT},
        {"Positive_Review": SHORT, "Negative_Review": LONG},
        {"What did you like?": SHORT, "Comments": LONG},
        {"morning": LONG, "evening": LONG},
    ],
)
def test_equally_likely_columns_are_listed(tmp_path, columns):
    with pytest.raises(AspectraError, match="--text-column") as caught:
        read(table(tmp_path, {"id": NUMBERS} | columns))
    assert all(f"'{name}'" in str(caught.value) for name in columns)


def test_a_table_without_reviews_is_refused(tmp_path):
    with pytest.raises(AspectraError, match=r"No column.*'product_name'"):
        read(table(tmp_path, {"id": NUMBERS, "product_name": NAMES}))


@pytest.mark.parametrize(
    ("name", "column", "with_text", "scheme"),
    [
        ("smart-speaker.tsv", "verified_reviews", 198, "general"),
        ("groceries.csv", "Text", 200, "general"),
        ("app-store.csv", "Review", 200, "apps"),
        ("fashion.json", "reviewText", 199, "clothing"),
        ("insurer-utf16.csv", "review_text", 200, "general"),
    ],
)
def test_real_exports_need_no_flags(real_data, tmp_path, name, column, with_text, scheme):
    found = read(real_data / "exports" / name)
    assert (len(found), found[0].column) == (200, column)
    assert sum(each.is_readable for each in found) == with_text
    assert not any(each.warnings for each in found)

    notes = Notes()
    summary = analyze_file(real_data / "exports" / name, limit=12, monitor=notes)
    assert summary.scheme == scheme
    assert len(notes.warnings) == (
        name in ("insurer-utf16.csv", "app-store.csv")
    )  # Finnish, Spanish


def test_several_columns_give_a_result_each_and_a_caption_names_one(tmp_path):
    content = "id,Q1,Q2\nResponse ID,What did you like?,What did you not?\n7,the soup,the staff\n"
    path, out = write(tmp_path / "a.csv", content), tmp_path / "out.jsonl"
    analyze_file(path, out, text_column=["q2", "what did you like?"], model=TINY_MODEL)
    assert [(r["row"], r["source"]["column"], r["text"], r["fields"]) for r in json_lines(out)] == [
        (1, "Q2", "the staff", {"id": "7"}),
        (1, "Q1", "the soup", {"id": "7"}),
    ]
    with pytest.raises(AspectraError, match="no column 'Q3'"):
        analyze_file(path, text_column="Q3", model=TINY_MODEL)
