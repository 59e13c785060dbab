from dataclasses import replace

from aspectra import Polarity
from aspectra.cli.display import show_summary
from aspectra.summary import ledger
from aspectra.summary.totals import summarise

from helpers import made_up_result, topical_result

FOOD = "FOOD#QUALITY"


def spellings(*terms):
    result = made_up_result(1, *((term, None, "positive", *link) for term, *link in terms))
    counts = summarise([result]).counts()
    assert {counts.of(heading) for heading in counts.ranked("aspect")} == {1}
    return {heading.name: sorted(heading.spellings) for heading in counts.ranked("aspect")}


def test_aspects_are_grouped_by_inflection_and_usual_entity():
    terms = [("Rooms",), ("room",), ("the room",), ("waiter", "w"), ("waiter", "w"), ("waiter",)]
    terms += [("servers", "w"), ("glass",), ("glasses",), ("C",), ("C++",), ("wi-fi",), ("WiFi",)]
    assert sorted(spellings(*terms).values()) == [
        ["c"],
        ["c++"],
        ["glass", "glasses"],
        ["room", "rooms", "the room"],
        ["servers", "waiter"],
        ["wi-fi", "wifi"],
    ]


def test_a_group_is_named_in_the_customers_words():
    terms = [("set up", "apparatus")] * 2 + [("setup", "apparatus"), ("install", "apparatus")]
    terms += [("sound quality", "caliber"), ("picture quality", "caliber")]
    assert sorted(spellings(*terms)) == ["quality", "setup"]


def test_topics_are_merged_by_their_words():
    said = ["-app crashes", "-app crashes", "-app crash", "-login", "-login problems", "-logo"]
    counts = summarise(topical_result(row, each) for row, each in enumerate(said)).counts()
    found = [(heading.name, counts.of(heading)) for heading in counts.ranked("topic")]
    assert found == [("app crashes", 3), ("login", 2), ("logo", 1)]


def test_a_record_is_one_review_and_every_text_is_accounted_for():
    liked = ("Soup", FOOD, "positive")
    summary = summarise(
        [
            made_up_result(1, liked, column="pros"),
            made_up_result(1, liked, ("soups", FOOD, "positive"), column="cons"),
            replace(made_up_result(2, liked), duplicate_of=1),
            made_up_result(3, text="n/a"),
            made_up_result(4, text="Hm", error="Too long."),
        ]
    )
    assert (summary.records, summary.analysed, summary.duplicates, summary.blank) == (4, 2, 1, 1)
    assert (summary.failed_rows, summary.non_answers) == ([4], 1)
    assert [(t.label, t.positive) for t in summary.categories()] == [("Food quality", 2)]
    assert [(t.name, t.positive) for t in summary.aspects()] == [("soup", 2), ("soups", 1)]
    assert summary.quote(FOOD, Polarity.POSITIVE).aspect.text == "Soup"
    counts = summary.counts()
    assert [counts.reviews, *map(counts.of, counts.ranked("aspect"))] == [1, 1]


def test_counts_can_be_read_while_results_come_in(monkeypatch):
    monkeypatch.setattr(ledger, "_BLOCK", 20)
    summary = summarise([])
    assert summary.topics() == summary.counts().ranked("topic") == []
    for row in range(1, 30):
        summary.add(topical_result(row, "-fees", "-fees", "+fees"))
        [tally] = summary.topics()
        assert (tally.negative, tally.positive, tally.mentions) == (row, row, row)


def test_a_request_is_no_complaint_in_a_tally_or_the_terminal(capsys):
    said = ["?dark mode", "?dark mode", "?dark mode", "-late delivery", "-overall"]
    summary = summarise(topical_result(row, each) for row, each in enumerate(said))
    assert [(t.negative, t.requests, t.mentions) for t in summary.categories()] == [(2, 3, 5)]
    show_summary(summary)
    shown = capsys.readouterr().out
    assert "Complaints: late delivery (1)\n" in shown
    assert 'Requests: dark mode (3)\n  dark mode: "dark mode was awful."' in shown
