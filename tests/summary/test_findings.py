from dataclasses import replace

import numpy as np
import pytest

from aspectra import Span
from aspectra.summary import comparisons, findings
from aspectra.summary.catalogue import Catalogue
from aspectra.summary.counts import Counts
from aspectra.summary.ledger import Feeling
from aspectra.summary.ratings import Outcomes
from aspectra.summary.specificity import Specificity, specificity
from aspectra.summary.totals import summarise

from helpers import made_up_result, topical_result


def counted(reviews):
    results = (topical_result(row, *said, text="So. ") for row, said in enumerate(reviews))
    return summarise(results).counts()


def fixes(reviews):
    """Each review is its opinions and its rating."""
    said, ratings = zip(*reviews, strict=True)
    return findings.fixes(counted(said), Outcomes.of(np.array(ratings, float), "stars"), 5)


def names(found):
    return [each.heading.name for each in found]


@pytest.mark.parametrize(
    ("level", "listed"),
    [
        (Specificity.VERDICT, "overall, app, the apps, would not recommend, uninstalling"),
        (Specificity.BROAD, "customer service, app quality, ease of use, staff, app not working"),
        (Specificity.BROAD, "addictive, relaxing, gaming, challenging gameplay, coworkers"),
        (Specificity.SPECIFIC, "refund delay, rude staff, missing items, unclear expectations"),
    ],
)
def test_how_specific_a_name_is(level, listed):
    assert {specificity(name) for name in listed.split(", ")} == {level}


def test_the_specific_comes_before_the_broad_and_a_verdict_never_comes():
    reviews = [["-overall", "-app"]] * 30 + [["-customer service"]] * 20 + [["-refund delay"]] * 3
    counts = counted([*reviews, ["-cold chips"]])
    found = findings.leaders(counts, Feeling.COMPLAINT, 5)
    assert names(found) == ["refund delay", "customer service", "cold chips"]


def test_the_products_own_name_is_learnt_from_its_verdicts_or_its_group():
    def result(row, name, topic):
        made = topical_result(row, f"-{name}", text="So ")
        whole = Span.of(made.analysis.text, 0, len(made.analysis.text))
        opinion = replace(made.analysis.opinions[0], sentence=whole, topic=topic or name.lower())
        return replace(made, analysis=replace(made.analysis, opinions=(opinion,)))

    said = [("Acme", "overall")] * 2 + [("Acme", None)] * 9 + [("Zenith", None)] * 4
    said += [("Bluetooth", None)] * 3 + [("billing", None)] * 2
    ledger = summarise(result(row, *each) for row, each in enumerate(said)).ledger
    counts = Counts(Catalogue(ledger, {}, ["Zenith UK", "Billing"]))
    assert names(findings.leaders(counts, Feeling.COMPLAINT, 5)) == ["bluetooth", "billing"]


def test_without_topics_an_aspect_leads_only_if_it_is_a_fair_part_of_its_category():
    def first(named):
        said = [(term, "FOOD#QUALITY", "negative") for term in ["soup"] * named + [None] * 20]
        counts = summarise(made_up_result(row, each) for row, each in enumerate(said)).counts()
        return findings.leaders(counts, Feeling.COMPLAINT, 1)[0].heading.label

    assert (first(4), first(10)) == ("Food quality", "soup")


def test_a_near_twin_goes_under_the_first_and_a_doubtful_topic_leads_nothing():
    reviews = [["-too many ads"]] * 9 + [["-annoying ads"]] * 8 + [["-login"]] * 2
    reviews += [[{"topic": "-battery", "confidence": 0.4}]] * 20
    found = findings.leaders(counted(reviews), Feeling.COMPLAINT, 5)
    assert names(found) == ["too many ads", "login"]
    assert [heading.name for heading in found[0].related] == ["annoying ads"]


def test_a_rarer_complaint_comes_first_if_it_goes_with_worse_ratings():
    reviews = [(["-fees"] * 2, 4)] * 30 + [(["-outage"], 1)] * 20 + [([], 5)] * 50
    found = fixes(reviews)
    assert (names(found.ranked), found.by_cost) == (["outage", "fees"], True)
    assert found.costs[found.ranked[0].heading][:4] == pytest.approx((20, 1, 370 / 80, -4))
    unrated = fixes((said, np.nan) for said, _ in reviews)
    assert (names(unrated.ranked), unrated.by_cost) == (["fees", "outage"], False)


def test_a_complaint_that_only_keeps_bad_company_costs_nothing():
    reviews = [(["-outage", "-logo", "-overall"], 1 + n % 2) for n in range(40)]
    reviews += [(said, 4 + n % 2) for said in (["-logo"], []) for n in range(20)]
    found = fixes(reviews)
    outage, logo = (found.costs[each.heading] for each in found.ranked)
    assert names(found.ranked) == ["outage", "logo"]
    assert (outage.effect, logo.effect, logo.others - logo.mean) == pytest.approx((-3, 0, 2))
    assert 0.2 < logo.margin < 0.4


def test_noise_in_a_few_ratings_does_not_outweigh_many_complaints():
    reviews = [(["-fees"], 1 + i % 2) for i in range(400)] + [(["-logo"], 1)] * 3
    assert names(fixes(reviews).ranked) == ["fees", "logo"]


def test_a_recommend_question_out_of_ten_is_nps():
    answers = np.array([0, 6, 7, 8, 9, 10, 10, 10, np.nan])
    assert Outcomes.of(answers, "How likely are you to recommend us?").mean(np.arange(9)) == 25
    assert Outcomes.of(answers, "score").scale == "rating"


def rises(reviews, *, grouped):
    """Each review is its opinions, its period and its group."""
    said, periods, groups = zip(*reviews, strict=True)
    counts = counted(said)
    parts = [Counts(counts.catalogue, np.array(groups) == group) for group in set(groups)]
    found = comparisons.rises(
        counts, parts if grouped else [], np.array(periods), 1, counts.ranked("topic")
    )
    return [(rise.heading.name, *rise[1:]) for rise in found]


def test_only_a_real_rise_is_reported():
    reviews = [(["-fees"] * (n < 16) + ["-logo"] * (n < 20), 0, n % 2) for n in range(200)]
    reviews += [(["-fees"] * (n < 20) + ["-logo"] * (n < 6), 1, n % 2) for n in range(50)]
    for grouped in (False, True):
        assert rises(reviews, grouped=grouped) == [("fees", 16, 200, 20, 50, False)]


def test_a_new_group_with_its_own_complaint_is_a_change_of_mix():
    reviews = [(["-fees"] * (n % 40 == 0), int(n >= 160), "old") for n in range(180)]
    reviews += [(["-fees"] * (n < 10), 1, "new") for n in range(20)]
    assert rises(reviews, grouped=True) == [("fees", 4, 160, 11, 40, True)]


def test_only_a_real_difference_is_marked():
    counts = counted([["-fees"] * (n < 15) + ["-logo"] * (n % 9 == 0) for n in range(80)])
    groups = [Counts(counts.catalogue, np.arange(80) // 40 == group) for group in (0, 1)]
    piles = [(heading, Feeling.COMPLAINT) for heading in counts.ranked("topic")]
    assert comparisons.differences(groups, piles) == {(0, 0): True, (1, 0): False}
