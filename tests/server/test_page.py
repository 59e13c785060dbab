from helpers import HOSTILE_HTML
from server.support import TEXT


def test_the_page_highlights_a_pasted_review(address, page):
    page.goto(address)
    page.fill("#review", f"{HOSTILE_HTML}\n{TEXT}")
    page.click("#one button")
    page.get_by_text("API key is missing").wait_for()
    page.fill("#key", "sesame")
    page.click("#one button")
    page.get_by_text("opinions found").wait_for()
    assert page.text_content("#marked") == f"{HOSTILE_HTML}\n{TEXT}"
    assert page.locator("#marked .negative.m1").last.text_content() == "waiter"
    assert page.locator("img").count() == 0
    page.click("text=The API")
    assert "POST /v1/classify" in page.inner_text("main")


def test_the_page_turns_a_dropped_file_into_a_report_and_a_table(address, page):
    page.goto(address)
    page.fill("#key", "sesame")
    dropped = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.csv'));"
        " return data; }",
        f"date,review\n3/4/25,{TEXT}\n",
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    page.get_by_text("could have the day or the month first").wait_for()
    page.select_option("[name=date_order]", "dmy")
    page.click("text=Analyse again")
    with page.expect_download() as download:
        page.click("#table")
    assert download.value.path().read_bytes().startswith(b"PK")
    assert page.get_attribute("#progress", "value") == "1"
    with page.context.expect_page() as opened:
        page.click("#open")
    opened.value.click(".lead button")
    assert "3 Apr 2025" in opened.value.inner_text("#list")
