import pandas
import polars
import pytest

from aspectra import Analyzer, AspectraError, analyze_column

from helpers import TINY_MODEL

TWO = "the pizza was great. our staff was awful."
TEXTS = [TWO, None, "", "the soup was bad."]


def test_pandas_keeps_the_index_and_the_missing_values():
    texts = [*TEXTS, float("nan"), pandas.NA]
    frame = pandas.DataFrame({"review": texts}, index=list("fedcba"), dtype=object)
    found = analyze_column(frame["review"], model=TINY_MODEL)
    assert list(found.index) == list("ffedcba")
    assert found["row"].tolist() == [1, 1, 2, 3, 4, 5, 6]
    assert found["text"].isna().tolist() == [False, False, True, False, False, True, True]
    assert found["aspect"].dropna().tolist() == ["pizza", "staff", "soup"]
    expected = Analyzer.load(TINY_MODEL).analyze(TWO).opinions
    assert found.loc["f", "confidence"].tolist() == [o.confidence for o in expected]
    assert frame.join(found).loc["c", "polarity"] == "negative"


def test_polars_gives_the_same_rows():
    found = analyze_column(polars.Series(TEXTS), model=TINY_MODEL)
    assert found.select("row", "text", "aspect_start", "polarity").rows() == [
        (1, TWO, 4, "positive"),
        (1, TWO, 25, "negative"),
        (2, None, None, None),
        (3, "", None, None),
        (4, TEXTS[3], 4, "negative"),
    ]


@pytest.mark.parametrize("series", [pandas.Series, polars.Series])
def test_an_empty_column_has_the_same_types_and_a_bad_text_costs_one_row(series):
    found = analyze_column(series(["x" * 1_000_001, TWO]), model=TINY_MODEL)
    assert "limit" in found["error"].to_list()[0]
    assert found["aspect"].to_list()[1:] == ["pizza", "staff"]
    empty = analyze_column(series([]), model=TINY_MODEL)
    assert (len(empty), list(empty.dtypes)) == (0, list(found.dtypes))


def test_a_whole_frame_is_refused():
    with pytest.raises(AspectraError, match=r'frame\["review"\], not a DataFrame'):
        analyze_column(pandas.DataFrame({"review": TEXTS}))
