from datetime import date

import pytest

from aspectra import AspectraError
from aspectra.tables.columns.choose import ReportOptions, choose_columns
from aspectra.tables.columns.dates import read_date
from aspectra.tables.columns.ratings import read_rating
from aspectra.tables.profile import profile_table
from aspectra.tables.table import Record, Table

from helpers import Notes


@pytest.mark.parametrize(
    "cell",
    [
        *("2018-07-31", "2018-07-31T23:30:00-05:00", "2018/7/31 9:00", "20180731", "43312"),
        *("31-Jul-18", "July 31, 2018", "31st July 2018", "7/31/18 17:30", "07 31, 2018"),
        *("1533038400", "1533038400.5", "1533038400000", "Tue Jul 31 11:35:52 -0800 2018"),
        *(
            "Reviewed in the United States on July 31, 2018",
            "Jul 31, 2018 at 5:03 PM",
            "07.31.2018",
            "Tue 07/31/2018",
            "20180731103000",
            "July 31, 2018 at 3pm",
            "Jul 31, 2018 10:00 AM -0500",
        ),
    ],
)
def test_date_spellings(cell):
    assert read_date(cell, "mdy") == date(2018, 7, 31)


@pytest.mark.parametrize(
    "cell", ["", "5", "3.5", "31/31/2018", "May 5", "marvellous 1 2", "9" * 19]
)
def test_what_is_no_date(cell):
    assert read_date(cell, "dmy") is None


def test_rating_spellings():
    cells = [
        "4",
        "4.0",
        "4,0",
        "4/5",
        "4.0 out of 5 stars",
        "★★★★☆",
        "4 Stars",
        "Rated 4 of 5",
        "4 - Good",
        "FOUR",
    ]
    assert set(map(read_rating, cells)) == {4}
    assert [read_rating(cell) for cell in ("", "n/a", "4 days ago")] == [None] * 3


def chosen(columns, monitor=None, **options):
    rows = [Record(dict(zip(columns, x, strict=True))) for x in zip(*columns.values(), strict=True)]
    found = profile_table(Table("t", lambda: iter(rows)))
    return choose_columns(found, ReportOptions(**options), monitor or Notes())


def test_look_alike_columns_are_passed_over():
    found = chosen(
        {
            "order_id": [1533038400, 1533038401],
            "date_of_birth": ["1990-01-20"] * 2,
            "reviewTime": ["09 4, 2015"] * 2,
            "unixReviewTime": [1441324800] * 2,
            "helpful_score": [3, 4],
            "food_rating": [3, 4],
            "meta": [{"stars": 1}, {"stars": 5}],
            "overall": [5.0, 2.0],
        }
    )
    assert (found.dates, found.ratings) == ("unixReviewTime", "overall")


def test_the_reviews_own_columns_come_before_the_shops():
    columns = {"dateAdded": ["2020-01-01"] * 9, "Delivery date": ["2020-01-01"] * 9}
    columns |= {"reviews.date": ["13/1/20"] * 9, "rating": [4] * 9, "review_rating": [1] * 8 + [99]}
    found = chosen(columns)
    assert (found.dates, found.ratings) == ("reviews.date", "review_rating")
    assert [found.rating({"review_rating": cell}) for cell in (5, 99)] == [5, None]


def test_one_late_day_settles_the_order():
    assert chosen({"date": ["3/4/25"] * 400 + ["13/4/25"]}).order == "dmy"
    assert chosen({"date": ["3/4/25", "4/13/25"]}).order == "mdy"


@pytest.mark.parametrize("cells", [["3/4/25", "5/4/25"], ["13/4/25", "4/13/25"]])
def test_an_unknown_order_is_asked_about_and_never_guessed(cells):
    with pytest.raises(AspectraError, match="--date-order"):
        chosen({"date": cells})

    class Answering(Notes):
        def ask(self, question, choices):
            return "month"

    assert chosen({"date": cells}, Answering()).order == "mdy"
    assert chosen({"date": cells}, date_order="mdy").order == "mdy"
    assert chosen({"date": cells}, date_column="none").dates is None


def test_a_named_column_must_exist_and_fit():
    with pytest.raises(AspectraError, match="Did you mean 'branch'"):
        chosen({"branch": ["North"]}, by="brnach")
    with pytest.raises(AspectraError, match="'North', and no dates"):
        chosen({"branch": ["North"]}, date_column="Branch")
