"""The report as a reader uses it, in Chromium."""

import csv
import re
from dataclasses import replace

import pytest

from aspectra import Explanation, write_report
from aspectra.opinions import Mode, ScoredEntity, ScoredSpan, Span

from helpers import made_up_result, save_results, topical_result

SHOPS = ["Northamptonshire", "South", "=Online"]


def written(folder, results, **options):
    saved = save_results(folder / "r.jsonl", results)
    return write_report(saved, folder / "r.html", **options).as_uri()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """150 reviews of three shops in five months, and one more in a sixth. Every fifth is silent."""

    def result(row):
        said = ["-refund delay"] if row % 5 < 3 else ["+uncomplicated subscriptions"]
        said += ["-queues", {"topic": "-lifts", "confidence": 0.3}] if row % 3 == 1 else []
        said += ["?gift wrap"] if row % 25 == 1 else []
        month = (1, 2, 3, 4, 6, 5)[row // 30]
        fields = {"date": f"2025-0{month}-01", "shop": SHOPS[row % 3], "stars": row % 5 + 1}
        return topical_result(row + 1, *([] if row % 5 == 4 else said), text="We came. ", **fields)

    return written(tmp_path_factory.mktemp("report"), map(result, range(151)), by="shop")


@pytest.fixture
def report(page, address):
    page.goto(address)
    return page


def is_open(page, expected=True):
    page.wait_for_function("open => document.querySelector('dialog').open === open", arg=expected)
    return True


def reviews_shown(page):
    return int(re.search(r"from (\d+) review", page.inner_text("#count"))[1])


def test_back_closes_the_quotes_and_a_view_has_an_address(report, address):
    report.select_option("#show", label="South")
    report.wait_for_selector(".narrowed")
    report.click("#fixes h3 button:has-text('queues')")
    report.fill("dialog [name=words]", "awful")
    shared, title = report.url, report.inner_text("#title")
    assert title == "Complaints · queues · South · “awful”"
    report.go_back()
    assert is_open(report, False)
    assert "50 reviews for South" in report.inner_text("#sentences")

    other = report.context.new_page()
    other.goto(shared)
    assert (other.inner_text("#title"), reviews_shown(other)) == (title, 40)
    other.keyboard.press("Escape")
    assert is_open(other, False)
    other.click("text=Show all reviews")
    assert "Of 151 reviews," in other.inner_text("#sentences")
    assert other.url == address


def test_the_page_keeps_its_place_and_the_panel_starts_at_its_top(report):
    opener = report.locator("#topics .negative button").first
    opener.scroll_into_view_if_needed()
    place = report.evaluate("scrollY")
    opener.click()
    report.keyboard.press("PageDown")
    report.wait_for_function("() => document.getElementById('reading').scrollTop > 0")
    report.mouse.move(5, 300)
    report.mouse.wheel(0, -900)
    while report.is_visible("#more"):
        report.click("#more")
    assert report.evaluate("[...list.children].indexOf(document.activeElement)") == 80
    report.keyboard.press("PageDown")
    report.click("#close")
    assert is_open(report, False)
    assert report.evaluate("scrollY") == place > 0
    assert opener.evaluate("button => button === document.activeElement")
    opener.click()
    assert report.evaluate("reading.scrollTop") == 0


def test_the_title_names_every_filter_and_one_control_clears_them(report):
    report.locator("#trend .bars").nth(1).locator("td button").nth(1).click()
    assert report.inner_text("#title") == "Complaints · refund delay · Feb 2025"
    report.click("#clear")
    assert (report.inner_text("#title"), reviews_shown(report)) == ("All quotes", 151)


def test_every_count_opens_as_many_reviews_as_it_says(report):
    pairs = report.evaluate(
        """() => [...document.querySelectorAll(
            ".amount, .chips button, :is(.total, .side, .asks, .groups td) button"
        )].map((button) => {
            button.click();
            const text = button.textContent;
            const said = text.match(/\\((\\d+)\\)/) ?? text.match(/(\\d+)/);
            return [said[1], document.getElementById("count").textContent.match(/from (\\d+)/)[1]];
        })"""
    )
    assert len(pairs) > 50
    assert [said for said, _ in pairs] == [opened for _, opened in pairs]


def test_silent_reviews_and_whole_reviews_can_be_read(report):
    report.click("text=gave no opinion")
    assert (reviews_shown(report), report.inner_text(".said")) == (30, "We came.")
    report.click("#close")
    report.click("#fixes blockquote >> nth=0")
    assert report.inner_text(".said") == "We came. refund delay was awful."
    report.click("#close")
    report.click("#likes .meter")
    assert report.inner_text(".said") == "uncomplicated subscriptions was great."
    report.click("text=Whole review >> nth=0")
    assert report.inner_text(".said").startswith("We came. uncomplicated")


def test_doubtful_opinions_can_be_hidden_and_lead_no_card(report):
    assert "lifts" not in report.text_content(".answers")
    assert "lifts" in report.text_content("#topics")
    report.check("#sure")
    report.wait_for_selector("#topics:not(:has-text('lifts'))")
    report.fill("#find input", "awful")
    report.keyboard.press("Enter")
    assert "doubtful" not in report.inner_text("#list")
    report.fill("dialog [name=words]", "lifts")
    report.select_option("[name=doubtful]", "")
    assert "Complaint: lifts (doubtful)" in report.inner_text("#list")


def test_a_category_opens_into_its_topics(report):
    report.click("#categories .unfold")
    assert report.locator("#categories .inner:visible bdi").first.text_content() == "refund delay"


def test_the_reader_chooses_the_subjects_and_saves_the_table(report):
    report.click("text=Choose the subjects")
    report.uncheck("#subjects label:has-text('refund delay') input")
    report.check("#subjects label:has-text('gift wrap') input")
    report.reload()
    with report.expect_download() as download:
        report.click("#groups [data-save]")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[4:] == ["Any complaint", "queues", "Ask: gift wrap"]
    assert [(row[0], row[1], row[5]) for row in rows] == [
        ("Northamptonshire", "51", "0%"),
        ("South", "50", "80%"),
        ("'=Online", "50", "0%"),
    ]


def test_search_finds_words_and_phrases_once_and_marks_them(tmp_path, page):
    texts = ["😍 &amp; I don’t like the new app.", "I don't feel happy.", "The apps like me, new."]

    def result(row, text):
        made = made_up_result(row, (None, "a", "negative"), (None, "b", "negative"))
        whole = {"sentence": Span.of(text, 0, len(text)), "expression": None}
        opinions = tuple(replace(opinion, **whole) for opinion in made.analysis.opinions)
        return replace(made, analysis=replace(made.analysis, text=text, opinions=opinions))

    page.goto(written(tmp_path, [result(row, text) for row, text in enumerate(texts)]))
    page.click("#find button")
    for query, marked in [
        ("DON'T", ["don't", "don’t"]),
        ("app", ["app", "apps"]),
        ('"like the new"', ["like the new"]),
        ("“new app” (", []),
        ("hap*", ["happy"]),
    ]:
        page.fill("dialog [name=words]", query)
        assert sorted(page.locator("#list .m8").all_text_contents()) == marked
        assert page.locator("#list li").count() == len(marked)


def test_an_explanation_shows_only_what_decided_something(tmp_path, page):
    def explained(row, mode):
        result = made_up_result(row, ("soup", "food", "negative", "broth"), text="😍 ")
        words = (ScoredSpan("awful", 11, 16, 0.7), ScoredSpan("was", 7, 10, 0.3))
        why = Explanation(words, (ScoredEntity("1", "stew", 0.5),), mode)
        opinion = replace(result.analysis.opinions[0], explanation=why)
        return replace(result, analysis=replace(result.analysis, opinions=(opinion,)))

    modes = [Mode.TEXT, Mode.NONE, Mode.GRAPH]
    page.goto(written(tmp_path, [explained(row, mode) for row, mode in enumerate(modes)]))
    page.keyboard.press("Tab")
    page.keyboard.type("SOUP\n")
    entries = page.locator("#list li").all()
    assert [each.locator(".m4").all_text_contents() for each in entries] == [["awful"], [], []]
    assert ["stew" in each.inner_text() for each in entries] == [False, False, True]
    assert "words that decided it" in page.inner_text("dialog .key")
    assert not re.search(r"\d\.\d|%", page.inner_text("#list"))


BROKEN_WORDS = """() => {
    const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    const [range, broken] = [document.createRange(), []];
    while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/\\p{L}{2,}/gu)) {
        range.setStart(walker.currentNode, word.index);
        range.setEnd(walker.currentNode, word.index + word[0].length);
        const [first, ...rest] = range.getClientRects();
        if (rest.some((box) => box.top >= first.bottom - 2)) broken.push(word[0]);
    }
    return broken;
}"""


@pytest.mark.parametrize("width", [320, 390, 740])
def test_a_narrow_screen(report, width):
    report.set_viewport_size({"width": width, "height": 360})
    assert report.evaluate("document.documentElement.scrollWidth") <= width
    assert report.evaluate(BROKEN_WORDS) == []
    for cell in report.locator("#groups tbody:first-of-type tr > :visible").all():
        box = cell.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= width
    report.click(".lead button")
    second = report.locator("#list li").nth(1).bounding_box()
    assert second["y"] + second["height"] < 360 or width < 400


def test_a_printed_table_repeats_its_headings(report):
    """Chromium repeats a header group that is one piece, in a table that is in no scrolling box."""
    report.emulate_media(media="print")
    faults = report.locator("table").evaluate_all(
        """tables => tables.map((table) => {
            const [head, box] = [table.tHead, table.parentElement].map((e) => getComputedStyle(e));
            return [head.display, head.breakInside, box.overflowX].join();
        })"""
    )
    assert set(faults) == {"table-header-group,avoid,visible"}


def test_a_chart_labels_every_period_and_draws_every_bar_to_scale(report):
    heads = report.locator("#trend thead th").all_text_contents()[1:]
    assert heads == [f"{month} 2025" for month in "Jan Feb Mar Apr May Jun".split()]
    cells = report.locator("#trend .bars").nth(1).locator("td")
    assert cells.all_inner_texts() == ["60%"] * 4 + ["1 of 1", "60%"]
    assert "fewer than 5 reviews has counts and no bar" in report.inner_text("#trend")
    heights = [
        report.locator("#trend .bars").nth(row).locator("i").first.bounding_box()["height"]
        for row in (1, 2)
    ]
    assert heights[1] / heights[0] == pytest.approx(8 / 18, abs=0.02)
