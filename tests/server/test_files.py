import csv
import datetime
import gzip
import io

import openpyxl
import pytest

from aspectra.discovery.draft import Discovery, Theme
from aspectra.server import file_jobs

from helpers import EXAMPLE, write
from server.support import TEXT, analysed, client, ended, finished, upload


def test_a_file_gives_its_report_and_table_until_it_is_deleted():
    with client() as service:
        job = finished(service, EXAMPLE.read_bytes(), name="../a.csv", table="csv", by="branch")
        assert (job["state"], job["done"], job["total"]) == ("done", 40, 40)
        address = f"/v1/files/{job['id']}"
        assert "Side by side" in service.get(f"{address}/report").text
        assert "Old Town" in service.get(f"{address}/table").text
        assert service.delete(address).status_code == 204
        assert service.get(f"{address}/table").status_code == 404


def test_a_files_faults_are_told_without_the_servers_paths():
    with client(unpacked_bytes=10_000, file_texts=5, kept_files=2) as service:
        jobs = [
            finished(service, b"%PDF-1.4", name="a.pdf"),
            finished(service, gzip.compress(b"soup\n" * 5000)),
            finished(service, b"the soup was great.\n" * 6),
        ]
        assert jobs[0]["error"].startswith("a.pdf is a PDF file")
        assert "Unpacked" in jobs[1]["error"]
        assert "6 texts" in jobs[2]["error"]
        statuses = [service.get(f"/v1/files/{job['id']}/report").status_code for job in jobs]
        assert statuses == [404, 409, 409]


def preview(service, content, name="a.csv", **settings):
    return service.post(
        f"/v1/uploads/{upload(service, content, name)}/preview", json=settings
    ).json()


def test_a_preview_has_the_columns_and_what_was_found():
    with client() as service:
        seen = preview(service, EXAMPLE.read_bytes())
    assert (seen["records"], seen["problem"]) == (40, None)
    assert seen["columns"][2]["cells"] == ["Old Town", "Harbour", "Old Town"]
    chosen = [seen["settings"][key] for key in ("text_column", "date_column", "rating_column")]
    assert chosen == [["review"], "date", "stars"]


@pytest.mark.parametrize(
    ("content", "settings", "problem"),
    [
        (b"", {}, "a.csv is empty"),
        (b"date,review\n", {}, "has only a header"),
        (f"date,review\n3/4/25,{TEXT}\n", {}, "could have the day or the month first"),
        (f"id,review\nx,{TEXT}\n", {"rating_column": "id"}, "no ratings"),
        (TEXT, {"encoding": "klingon"}, "not an encoding"),
        (TEXT, {"sheet": "Two"}, "not a workbook"),
    ],
)
def test_a_previews_problem_names_no_flag_and_no_path(content, settings, problem):
    with client() as service:
        said = preview(service, content, **settings)["problem"]
    assert (problem in said, "--" in said, "aspectra-serve" in said) == (True, False, False)


def test_a_workbooks_sheets_are_offered_and_its_dates_stay_dates():
    book, day = openpyxl.Workbook(), datetime.datetime(2026, 3, 4, 12)
    for sheet in (book.active, book.create_sheet("Two")):
        sheet.append(["date", "review"])
        sheet.append([day, TEXT])
    book.save(content := io.BytesIO())
    with client() as service:
        seen = preview(service, content.getvalue(), "a.xlsx")
        job = analysed(service, (content.getvalue(), "a.xlsx", {"sheet": "Two"}))
        table = openpyxl.load_workbook(io.BytesIO(service.get(f"{job}/table").content))
    assert (seen["sheets"], "“sheet” setting" in seen["problem"]) == (["Sheet", "Two"], True)
    assert table["Opinions"]["B2"].value == day


def test_several_files_give_one_table_and_one_report_each_by_its_own_settings():
    question = "Tell us " + "all " * 60 + "about it?"
    british = (f"day,review\n3/4/25,{TEXT}\n", "a.csv", {"date_order": "dmy"})
    american = (
        f"when,{question},file\n5/6/25,the soup was bad.,x\n",
        "a.csv",
        {"date_order": "mdy", "text_column": [question]},
    )
    with client() as service:
        job = analysed(service, british, american, compare_files=True)
        table = service.get(f"{job}/table", params={"format": "csv"}).content.decode("utf-8-sig")
        report = service.get(f"{job}/report").text
    rows = csv.DictReader(io.StringIO(table))
    assert [(r["source_file"], r["day"], r["when"], r["file"], r["aspect"]) for r in rows] == [
        ("a.csv", "3/4/25", "", "", "pizza"),
        ("a.csv", "3/4/25", "", "", "waiter"),
        ("a.csv (2)", "", "5/6/25", "x", "soup"),
    ]
    assert [word in report for word in ("3 Apr", "6 May 2025", "a.csv (2)")] == [True] * 3


def test_typed_categories_and_an_uploaded_codebook_are_read_as_the_library_reads_them(tmp_path):
    secret = str(write(tmp_path / "secret.txt", "swordfish"))
    with client() as service:

        def read(**asked):
            return service.post("/v1/categories", json=asked).json()

        assert read(typed="price; fit\ndelivery")["categories"] == ["price", "fit", "delivery"]
        assert "Did you mean 'custom'?" in read(typed="customs")["warning"]
        assert "swordfish" not in str(read(typed=secret))
        book = read(upload=upload(service, 'format = 1\nextends = "custom"', "b.toml"))
        assert (book["categories"]["extends"], book["names"]) == ("custom", ["food", "service"])
        bad = read(upload=upload(service, "format = 1\ncolour = 2", "b.toml"))
        assert bad["detail"].startswith("Cannot use b.toml: 'colour' is an unknown key")


def test_the_least_used_upload_makes_way_and_its_job_does_not_need_it():
    with client(stored_bytes=100) as service:
        job = analysed(service, TEXT)
        first, second = upload(service, b"a" * 50), upload(service, b"b" * 50)
        service.get(f"/v1/uploads/{first}")
        upload(service, b"c")
        assert [service.get(f"/v1/uploads/{each}").status_code for each in (first, second)] == [
            200,
            404,
        ]
        assert "pizza" in service.get(f"{job}/table", params={"format": "csv"}).text
        assert service.post("/v1/uploads", content=b"d" * 101).status_code == 429


def test_a_job_drafts_a_codebook_from_all_its_files_and_analyses_under_it(monkeypatch):
    def draft(pipeline, requests, monitor):
        drafted.extend((request.text, request.heading) for request in requests)
        themes = (Theme("Q1", "food", 2, ("soup",), ()), Theme("Q2", "service", 1, (), ()))
        return Discovery(themes, 2)

    drafted, cons = [], ("review\nthe soup.", "b.csv", {"heading": ["cons"]})
    with client() as service:
        asked = {"files": [{"upload": upload(service, TEXT)}], "discover": True}
        assert (
            "has no topics" in ended(service, service.post("/v1/jobs", json=asked).json())["error"]
        )
        monkeypatch.setattr(file_jobs, "draft_codebook", draft)
        job = analysed(service, TEXT, cons, discover=True)
        piles = service.get(f"{job}/review").json()["categories"]
        assert [(pile["name"], pile["mentions"]) for pile in piles] == [("Q1", 2), ("Q2", 1)]
        assert "[categories.Q1] # 2 reviews" in service.get(f"{job}/codebook").text
    assert drafted == [(TEXT, None), ("the soup.", "Cons:")]
