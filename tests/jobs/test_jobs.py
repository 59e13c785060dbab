import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import openpyxl
import pytest

from aspectra import AspectraError, analyze_file, write_report
from aspectra.analysis import pipeline
from aspectra.errors import ServiceError
from aspectra.jobs.journal import Journal
from aspectra.system.atomic import Destination

from helpers import COMMAND, EXAMPLE, TINY_MODEL, Notes, json_lines, records, run, write

GOOD, BAD = "the pizza was great.", "our staff was bad."


def source(tmp_path, *reviews):
    lines = (json.dumps({"id": i, "review": review}) for i, review in enumerate(reviews))
    return write(tmp_path / "in.jsonl", "\n".join(lines))


def analyze(path, out=None, **options):
    return analyze_file(path, out, **{"model": TINY_MODEL} | options)


def test_blank_failed_and_duplicate_texts_keep_their_lines_and_are_counted(tmp_path):
    path = source(tmp_path, GOOD, " ", "N/A", "a" * 1_000_001, f" {GOOD}", f"{BAD} {BAD}")
    summary = analyze(path, tmp_path / "out.jsonl")
    lines = json_lines(tmp_path / "out.jsonl")
    assert [len(line["opinions"]) for line in lines] == [1, 0, 0, 0, 1, 2]
    assert "limit for one review" in lines[3]["error"]
    counts = (summary.records, summary.analysed, summary.blank, summary.duplicates)
    assert (*counts, summary.failed_rows) == (6, 3, 2, 1, [4])
    tallies = [(tally.name, tally.positive, tally.negative) for tally in summary.categories()]
    assert tallies == [("food", 2, 0), ("service", 0, 1)]

    dropped = analyze(path, tmp_path / "out.jsonl", drop_duplicates=True)
    assert (dropped.opinions, dropped.categories()[0].positive) == (3, 1)
    assert "Repeats row 1" in json_lines(tmp_path / "out.jsonl")[4]["warnings"][0]
    lines = json_lines(tmp_path / "out.jsonl")
    assert {line["row"]: line["duplicate_of"] for line in lines if "duplicate_of" in line} == {5: 1}


def test_an_unforeseen_failure_costs_one_record(tmp_path, monkeypatch):
    def answer(self, tasks, real=pipeline.Pipeline._answer):
        return 1 / 0 if any("staff" in task.text for task in tasks) else real(self, tasks)

    monkeypatch.setattr(pipeline.Pipeline, "_answer", answer)
    summary = analyze(source(tmp_path, GOOD, BAD, GOOD))
    assert (summary.failed_rows, summary.opinions) == ([2], 2)


def test_limit_and_min_confidence(tmp_path):
    path = source(tmp_path, GOOD, BAD, GOOD)
    assert analyze(path, limit=2).opinions == 2
    assert analyze(path, min_confidence=1).opinions == 0
    with pytest.raises(AspectraError, match="from 0 to 1"):
        analyze(path, min_confidence=80)


def test_an_aspect_column(tmp_path):
    content = f"review,Topic\n{GOOD} {BAD},Staff; pizza\n{GOOD},soup\n{GOOD},\n"
    analyze(write(tmp_path / "in.csv", content), tmp_path / "out.jsonl", aspect_column="topic")
    both, absent, empty = json_lines(tmp_path / "out.jsonl")
    found = [(o["aspect"]["text"], o["polarity"]) for o in both["opinions"]]
    assert found == [("staff", "negative"), ("pizza", "positive")]
    assert absent["opinions"] == empty["opinions"] == []
    assert "'soup'" in absent["warnings"][0]
    assert "names no aspect" in empty["warnings"][0]


def test_auto_picks_the_scheme_and_another_language_is_warned_of_once(tmp_path):
    notes = Notes()
    assert analyze_file(EXAMPLE, limit=5, monitor=notes).scheme == "restaurants"
    assert notes.has("'restaurants'")
    assert not notes.warnings
    analyze_file(
        source(tmp_path, *["Das Essen war kalt und der Kellner unfreundlich."] * 40), monitor=notes
    )
    [warning] = notes.warnings
    assert "only English" in warning


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        (None, ["Pros:", "Suggestions:", None]),
        ("Cons", ["Cons:"] * 3),
        ({"liked": "none", "Q3": "cons"}, [None, "Suggestions:", "Cons:"]),
    ],
)
def test_a_columns_heading_reaches_the_model(tmp_path, monkeypatch, heading, expected):
    def watching(self, requests, real=pipeline.Pipeline.run):
        asked.extend(requests)
        return real(self, asked)

    asked, notes, columns = [], Notes(), ["Liked", "What could we improve?", "Q3"]
    monkeypatch.setattr(pipeline.Pipeline, "run", watching)
    path = write(tmp_path / "a.csv", f"{','.join(columns)}\nthe soup,our staff,{GOOD}\n")
    analyze(path, text_column=columns, heading=heading, monitor=notes)
    assert [request.heading for request in asked] == expected
    assert notes.has("Read 'Liked' as pros") == (heading is None)


@pytest.mark.parametrize(
    ("heading", "message"), [("bad", "one of pros, cons"), ({"id": "cons"}, "not a --text-column")]
)
def test_a_wrong_heading_is_refused(tmp_path, heading, message):
    with pytest.raises(AspectraError, match=message):
        analyze(source(tmp_path, GOOD), heading=heading)


class StopAfter(Notes):
    def __init__(self, count):
        super().__init__()
        self.left = count

    @contextmanager
    def task(self, title, **_):
        def advance(amount):
            self.left -= amount
            if not self.left:
                raise KeyboardInterrupt

        yield advance


def interrupted(path, out, **options):
    with pytest.raises(KeyboardInterrupt):
        analyze(path, out, monitor=StopAfter(7), **options)


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx", "parquet"])
def test_a_resumed_job_equals_an_unbroken_one(tmp_path, ending):
    path, out = source(tmp_path, *[GOOD, "", BAD, {"a": 1}] * 5), tmp_path / f"out.{ending}"
    whole = analyze(path, tmp_path / f"whole.{ending}", drop_duplicates=True)
    interrupted(path, out, drop_duplicates=True)
    interrupted(path, out, drop_duplicates=True)
    assert not out.exists()
    notes = Notes()
    assert analyze(path, out, drop_duplicates=True, threads=1, monitor=notes) == whole
    assert notes.has("Resuming: 14 of 20")
    assert records(out) == records(tmp_path / f"whole.{ending}")
    assert len(list(tmp_path.iterdir())) == 3


def test_a_job_resumes_only_with_the_same_codebook(tmp_path):
    path, out = source(tmp_path, *[GOOD] * 9), tmp_path / "out.jsonl"
    for change, said in [("# a comment", "Resuming"), ('ignore = ["x"]', "the codebook changed")]:
        book, notes = write(tmp_path / "book.toml", "format = 1\n"), Notes()
        interrupted(path, out, categories=book)
        analyze(path, out, categories=write(book, f"format = 1\n{change}"), monitor=notes)
        assert notes.has(said)


@pytest.mark.parametrize(
    ("change", "said"),
    [({}, "input"), ({"model": None}, "model"), ({"min_confidence": 0.1}, "options")],
)
def test_a_changed_job_starts_afresh(tmp_path, change, said):
    path, out = source(tmp_path, *[GOOD] * 9), write(tmp_path / "out.jsonl", "older results")
    interrupted(path, out)
    assert out.read_text() == "older results"
    if not change:
        source(tmp_path, *[BAD] * 9)
    notes = Notes()
    fresh = analyze(path, **change)
    assert analyze(path, out, monitor=notes, **change) == fresh
    assert notes.has(f"Starting afresh: the {said}")


@pytest.mark.parametrize("page", [0, 1, 2, 4])
def test_a_damaged_journal_starts_afresh(tmp_path, page):
    path, out = source(tmp_path, *[f"{GOOD} " * 4] * 9), tmp_path / "out.csv"
    interrupted(path, out)
    with (tmp_path / "out.csv.aspectra-partial/journal.sqlite").open("r+b") as journal:
        journal.seek(page * 4096)
        journal.write(bytes(4096))
    notes = Notes()
    assert analyze(path, out, monitor=notes) == analyze(path)
    assert notes.has("it is damaged")


def test_an_input_that_is_overwritten_stops_the_job_and_spoils_no_saved_work(tmp_path):
    reviews = [f"{GOOD} {' ' * 1000}{i}" for i in range(60)]
    path, out = source(tmp_path, *reviews), tmp_path / "out.jsonl"

    class Overwriting(Notes):
        @contextmanager
        def task(self, title, **_):
            yield lambda amount: source(tmp_path, *[f"{BAD} {' ' * 1000}1"] * 30)

    with pytest.raises(AspectraError, match="changed while it was being read"):
        analyze(path, out, threads=1, monitor=Overwriting())
    assert not out.exists()
    assert analyze(source(tmp_path, *reviews), out) == analyze(path)


@pytest.mark.parametrize("output", ["out.csv", None])
def test_the_analysis_outlasts_an_interrupted_report(tmp_path, monkeypatch, output):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    path, page, notes = source(tmp_path, GOOD, BAD), tmp_path / "page.html", Notes()
    with monkeypatch.context() as patch:
        patch.setattr(Destination, "write_whole", interrupt)
        with pytest.raises(KeyboardInterrupt):
            analyze(path, output and tmp_path / output, report=page)
    analyze(path, output and tmp_path / output, report=page, monitor=notes)
    assert notes.has("Resuming: 2 of 2")
    assert {each.name for each in tmp_path.iterdir()} == {"in.jsonl", "page.html", output} - {None}


def test_a_passing_failure_is_tried_again(tmp_path, monkeypatch):
    def failing(self, requests, real=pipeline.Pipeline.run):
        for found in real(self, requests):
            yield ServiceError("The linker is down.") if found.text == BAD else found

    path, out, notes = source(tmp_path, *[GOOD, BAD] * 5), tmp_path / "out.jsonl", Notes()
    with monkeypatch.context() as patch:
        patch.setattr(pipeline.Pipeline, "run", failing)
        interrupted(path, out)
    assert analyze(path, out, monitor=notes) == analyze(path)
    assert notes.has("Resuming: 4 of 10")


def test_a_command_in_which_every_text_failed_says_so_and_fails(tmp_path):
    done = run("analyze", source(tmp_path, "a" * 1_000_001, ""), "--model", TINY_MODEL)
    assert done.returncode == 2
    assert "Row 1 could not be analysed. The text has 1,000,001" in done.stderr
    assert "No text could be analysed" in done.stderr


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs Linux's list of open files")
def test_an_interrupted_workbook_job_deletes_no_open_file(tmp_path):
    book = openpyxl.Workbook()
    for cell in ["review", *[GOOD] * 2000]:
        book.active.append([cell])
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(KeyboardInterrupt) as caught:  # its traceback keeps the readers alive
        analyze(tmp_path / "in.xlsx", tmp_path / "out.xlsx", threads=1, monitor=StopAfter(7))
    held = [os.path.realpath(each) for each in Path("/proc/self/fd").iterdir()]
    assert caught.traceback
    assert [name for name in held if "aspectra-" in name and name.endswith("(deleted)")] == []
    assert analyze(tmp_path / "in.xlsx", sheet=1, limit=1).opinions == 1


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_terminated_command_leaves_no_reviews_in_the_temporary_folder(tmp_path):
    with subprocess.Popen(
        [*COMMAND, "analyze", "-", "--model", TINY_MODEL],
        stdin=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as job:
        while job.poll() is None and not any(tmp_path.glob("*/input")):
            time.sleep(0.01)
        job.terminate()
        assert job.wait(60) == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "options", [{"text_column": 4}, {"sheet": 1.5}, {"encoding": 8}, {"report": 1}, {"out": 3}]
)
def test_an_argument_of_the_wrong_type_is_named(tmp_path, options):
    with pytest.raises(AspectraError, match=r"is a|is given by"):
        analyze(source(tmp_path, GOOD), **options)


def test_an_entity_of_thousands_of_digits_in_a_group_is_only_text(tmp_path):
    path = write(tmp_path / "a.csv", f"review,shop\n{GOOD},&#{'9' * 5000};\n{BAD},north\n")
    analyze(path, by="shop", report=tmp_path / "page.html")
    assert "&amp;#99999" in (tmp_path / "page.html").read_text("utf-8")


def test_results_that_are_cut_off_between_two_lines_are_refused(tmp_path):
    analyze(source(tmp_path, GOOD, BAD), out := tmp_path / "out.json")
    write(out, "\n".join(out.read_text().splitlines()[:2]))
    with pytest.raises(AspectraError, match="cut off"):
        write_report(out, tmp_path / "page.html")


def test_two_jobs_cannot_share_an_output(tmp_path):
    work = tmp_path / "out.csv.aspectra-partial"
    work.mkdir()
    with (
        closing(Journal(work / "journal.sqlite", {})),
        pytest.raises(AspectraError, match="Another"),
    ):
        analyze(source(tmp_path, GOOD), tmp_path / "out.csv")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_killed_command_carries_on(tmp_path, name, status):
    path = source(tmp_path, *(f"{i} {GOOD}" for i in range(2000)))
    arguments = ["analyze", path, "-o", tmp_path / "out.jsonl", "--model", TINY_MODEL]
    journal = tmp_path / "out.jsonl.aspectra-partial/journal.sqlite"
    # A quick machine would end the job before it first saves its work.
    eager = "import runpy, aspectra.jobs.journal as j; j._COMMIT_SECONDS = 0.02; "
    command = [sys.executable, "-c", eager + "runpy.run_module('aspectra', run_name='__main__')"]
    with subprocess.Popen(
        [*command, *arguments], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as job:
        while job.poll() is None and not (journal.exists() and journal.stat().st_size > 50_000):
            time.sleep(0.01)
        time.sleep(0.05)
        job.send_signal(getattr(signal, name))
    assert job.returncode == status
    assert not (tmp_path / "out.jsonl").exists()
    with closing(sqlite3.connect(journal)) as saved:
        [count] = saved.execute("SELECT count(*) FROM outcomes").fetchone()
    assert f"Resuming: {count:,} of 2,000" in run(*arguments).stderr
    analyze(path, tmp_path / "whole.jsonl", threads=1)
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx", "parquet"])
def test_running_out_of_room_is_a_clear_error_and_the_job_resumes(tmp_path, ending):
    resource = pytest.importorskip("resource", reason="needs POSIX resource limits")
    lines = (json.dumps({"review": GOOD, "noise": os.urandom(500).hex()}) for _ in range(400))
    path, out = write(tmp_path / "in.jsonl", "\n".join(lines)), tmp_path / f"out.{ending}"
    arguments = ["analyze", path, "-o", out, "--model", TINY_MODEL]
    done = run(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2)
    )
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith(f"Error: Cannot write {out}")
    assert "Traceback" not in done.stderr
    assert not out.exists()
    assert "Resuming" in run(*arguments).stderr
    assert len(records(out)) == 400


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("in.jsonl", "also the input"),
        ("link.jsonl", "also the input"),
        ("missing/out.csv", "no folder"),
        ("in.jsonl/out.csv", "no folder"),
        (".", "is a folder"),
        ("out.docx", "does not name a format"),
    ],
)
def test_a_bad_output_is_refused_before_the_model_is_even_loaded(tmp_path, name, message):
    path = source(tmp_path, GOOD)
    os.link(path, tmp_path / "link.jsonl")
    with pytest.raises(AspectraError, match=message):
        analyze(path, tmp_path / name, model="no-such-model")
