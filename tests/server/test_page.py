import json
import tomllib
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

from helpers import HOSTILE_HTML, json_lines
from server.support import TEXT, held, listening

expect.set_options(timeout=20_000)
REVIEWS = f"review\n{TEXT}\nthe soup was bad.\n"


@pytest.fixture(scope="module")
def home():
    with listening(file_bytes=1_000_000) as port:
        yield f"http://127.0.0.1:{port}/"


@pytest.fixture
def page(page, home):
    page.goto(home)
    return page


def drop(page, **files):
    """Each keyword is a file's name, with "_" for "."."""
    dropped = page.evaluate_handle(
        "files => { const data = new DataTransfer();"
        " for (const [name, text] of files) data.items.add(new File([text], name)); return data; }",
        [[name.replace("_", "."), text] for name, text in files.items()],
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})


def analyse(page, **files):
    if files:
        drop(page, **files)
        page.wait_for_selector(".file table")
    page.click("#start")
    page.wait_for_selector("#quotes li")


def saved(page, button):
    with page.expect_download() as download:
        page.click(button)
    return Path(download.value.path())


def expect_piles(page, **wanted):
    """Each keyword is a category, with its complaints and its praise."""
    for name, (faults, praise) in wanted.items():
        label = f"{name}: {faults} complain, {praise} praise"
        expect(page.get_by_role("button", name=label, exact=True)).to_be_visible()


def press(page, name, keys="Enter"):
    """Reach a control with the Tab key alone, and use it."""
    target = page.locator(name).first.element_handle()
    for _ in range(80):
        if target.evaluate("each => each === document.activeElement"):
            return page.keyboard.press(keys)
        page.keyboard.press("Tab")
    pytest.fail(f"The keyboard does not reach {name}.")


def test_the_whole_job_by_keyboard_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 700})
    drop(page, may_csv=REVIEWS)
    page.wait_for_selector(".file table")
    press(page, "#start")
    expect_piles(page, food=(1, 1), service=(1, 0))
    expect(page.locator("#kept")).to_contain_text("60 minutes")

    press(page, "#quotes li:has-text('soup') button:has-text('Move')")
    press(page, "#yes")
    expect_piles(page, food=(0, 1), service=(2, 0))
    press(page, "#quotes button:has-text('Is a complaint')")
    expect_piles(page, food=(1, 0))
    expect(page.locator(":focus")).to_have_text("Is praise")
    press(page, "#quotes button:has-text('Dismiss')")
    expect_piles(page, food=(0, 0))
    page.keyboard.press("Control+z")
    expect_piles(page, food=(1, 0))
    press(page, "#pile-actions button:has-text('Rename')")
    page.keyboard.type("Dishes\n")
    expect(page.locator("#pile-title")).to_have_text("Dishes")
    press(page, "#pile-actions button:has-text('keyword')")
    page.keyboard.type("waiters\n")
    expect_piles(page, Dishes=(1, 0), service=(1, 0))
    expect(page.locator("#changed")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.select_option("#format", "jsonl")
    found = [o for line in json_lines(saved(page, "#table")) for o in line["opinions"]]
    assert [(o["category"], o["polarity"]) for o in found] == [
        ("Dishes", "negative"),
        ("Dishes", "negative"),
        ("service", "negative"),
    ]
    assert "Dishes" in saved(page, "#report").read_text("utf-8")
    book = saved(page, "#codebook").read_text("utf-8")
    assert tomllib.loads(book)["categories"]["Dishes"]["keywords"] == ["waiters"]

    drop(page, june_csv="review\nour waiter was lovely.\n", book_toml=book)
    expect(page.locator("#results")).to_be_hidden()
    expect(page.locator("#understood")).to_contain_text("book.toml has 2 categories")
    analyse(page)
    expect_piles(page, Dishes=(0, 1))
    assert "may.csv" not in saved(page, "#report").read_text("utf-8")


def test_topics_are_merged_and_moved_and_hostile_text_stays_text(page):
    analyse(page, a_json=json.dumps([TEXT, f"the soup was bad.\n{HOSTILE_HTML}"]))
    page.click(".pile:has-text('soup')")
    page.click("text=Merge into")
    page.select_option("dialog select", "pizza")
    page.click("#yes")
    expect(page.locator("#changed")).to_have_text("Merged the topic “soup” into “pizza”.")
    expect(page.locator("#quotes li")).to_have_count(2)
    page.click("text=Move to a category")
    page.fill("dialog input", HOSTILE_HTML)
    page.click("#yes")
    expect(page.locator("#piles")).to_contain_text(HOSTILE_HTML)
    assert page.locator("img").count() == 0
    with page.context.expect_page() as opened:
        page.click("#open")
    opened.value.locator("button[data-open]:visible").first.click()
    expect(opened.value.locator("#list")).to_contain_text("was")


def test_a_job_and_its_corrections_survive_a_reload_back_and_a_lost_network(browser, home):
    with browser.new_context() as context:
        page, warnings = context.new_page(), []
        page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
        page.goto(home)
        analyse(page, a_csv=REVIEWS)
        context.set_offline(True)
        page.click("#quotes li:has-text('soup') >> text=Dismiss")
        page.wait_for_timeout(600)
        context.set_offline(False)
        expect_piles(page, food=(0, 1))
        page.reload()
        expect_piles(page, food=(0, 1))
        page.click("text=The API")
        page.go_back()
        expect_piles(page, food=(0, 1))
        expect(page.locator(".file h3")).to_have_text("a.csv")
        assert warnings == ["beforeunload"] * 2

        drop(page, b_csv=REVIEWS)
        expect(page.locator("#question")).to_have_text("Discard your corrections?")
        page.keyboard.press("Escape")
        other = context.new_page()
        other.goto(home)
        other.click("text=Carry on with it")
        other.click("#undo")
        expect_piles(other, food=(1, 1))


def test_a_running_job_is_picked_up_and_cancelled(page):
    pipeline, runner = held()
    with listening(pipeline) as port:
        try:
            page.goto(f"http://127.0.0.1:{port}/")
            drop(page, a_csv=REVIEWS)
            page.click("#start")
            expect(page.locator("#state")).to_have_text("Analysing: 0 of 2.")
            page.reload()
            page.context.set_offline(True)
            expect(page.locator("#state")).to_contain_text("The connection is lost")
            page.context.set_offline(False)
            expect(page.locator("#state")).to_have_text("Analysing: 0 of 2.")
            with page.expect_response(lambda answer: answer.request.method == "DELETE") as deleted:
                page.click("#cancel")
            assert deleted.value.status == 204
        finally:
            runner.go.set()
        analyse(page)


def test_several_files_and_columns_are_analysed_each_by_its_own_settings(page):
    question = "Tell us " + "all " * 60 + "about it?"
    drop(page, uk_csv=f"date,review\n3/4/25,{TEXT}\n")
    page.get_by_text("could have the day or the month first").wait_for()
    page.select_option("[name=date_order]", "dmy")
    drop(page, us_csv=f"date,{question},more\n5/6/25,{TEXT},soup bad\n", empty_csv="date,review\n")
    american = page.get_by_role("region", name="us.csv")
    expect(american.locator("[name=date_order]")).to_have_value("")
    american.get_by_label("more", exact=True).check()
    american.locator("[name=date_order]").select_option("mdy")
    page.click("#start")
    expect(page.locator("#state")).to_contain_text("empty.csv is empty, or has only a header")
    page.get_by_role("button", name="Remove empty.csv").click()
    analyse(page)
    with saved(page, "#table").open("rb") as workbook:
        header, *rows = openpyxl.load_workbook(workbook)["Opinions"].values
    assert {row[header.index("text_column")] for row in rows} == {"review", question, "more"}
    assert "6 May 2025" in saved(page, "#report").read_text("utf-8")


def test_typed_categories_are_shown_as_they_were_understood(page):
    page.get_by_label("My own").check()
    page.fill("#categories", "price; fit; delivery")
    expect(page.locator("#understood")).to_have_text("3 categories: “price”, “fit”, “delivery”.")
    page.fill("#categories", "customs")
    expect(page.locator("#understood")).to_contain_text("Did you mean 'custom'?")


def test_a_failure_is_in_plain_words_in_view_and_leaves_nothing_stale(page):
    page.set_viewport_size({"width": 390, "height": 400})
    page.fill("#review", TEXT)
    page.click("#one button")
    expect(page.locator("#found")).to_be_visible()
    page.route("**/v1/analyze", lambda route: route.abort())
    page.evaluate("() => { window.setTimeout = (action) => queueMicrotask(action); }")
    page.click("#one button")
    expect(page.locator("#said")).to_contain_text("The service cannot be reached")
    expect(page.locator("#found")).to_be_hidden()
    drop(page, big_csv="a" * 1_000_001)
    expect(page.get_by_text("over the limit of 1 MB")).to_be_in_viewport()


def test_an_encoding_can_be_chosen(page):
    content = "review\nthe soup was bad in Łódź.\n".encode("cp1250")
    page.set_input_files("#file", {"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    page.select_option("[name=encoding]", "cp1252")
    expect(page.locator(".file td")).to_contain_text("£ódŸ")
    page.select_option("[name=encoding]", "cp1250")
    expect(page.locator(".file td")).to_contain_text("Łódź")


def test_implied_and_explained_opinions_keep_their_colours_and_a_warning_shows(page):
    text = "😍 Lovely soup. Never again."
    soup = {"aspect": (9, 13), "expression": (2, 8), "sentence": (0, 14)}
    soup = {key: {"text": text[a:b], "start": a, "end": b} for key, (a, b) in soup.items()}
    soup |= {"polarity": "positive", "explanation": {"words": [soup["expression"]]}}
    never = {"polarity": "negative", "sentence": {"text": text[15:], "start": 15, "end": 27}}
    opinions = [each | {"category": "food", "confidence": 0.9} for each in (soup, never)]
    result = {"text": text, "opinions": opinions, "warnings": ["Not English."]}
    answer = {"results": [result | {"source": {"scheme": "custom"}}]}
    page.route("**/v1/analyze", lambda route: route.fulfill(json=answer))
    page.evaluate("facts.schemes.custom.food = 'Food and drink'")
    page.fill("#review", text)
    page.click("#one button")
    expect(page.locator("#marked .positive.m2.m4")).to_have_text("Lovely")
    expect(page.locator("#marked .negative.m8")).to_have_text("Never again.")
    expect(page.locator("#opinions tr").first).to_contain_text("Food and drink")
    expect(page.locator("#said")).to_have_text("2 opinions found. Not English.")


def test_a_key_is_asked_for_and_a_pasted_review_stays_text(address, page):
    page.goto(address)
    drop(page, a_csv=REVIEWS)
    page.get_by_text("API key is missing").wait_for()
    page.fill("#key", "sesame")
    page.press("#key", "Enter")
    page.wait_for_selector(".file table")
    page.fill("#review", f"{HOSTILE_HTML}\n{TEXT}")
    page.click("#one button")
    page.get_by_text("opinions found").wait_for()
    assert page.text_content("#marked") == f"{HOSTILE_HTML}\n{TEXT}"
    assert page.locator("#marked .negative.m1").last.text_content() == "waiter"
    assert page.locator("img").count() == 0
