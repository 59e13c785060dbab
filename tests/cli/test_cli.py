import json
import os
import subprocess

import pytest

from helpers import COMMAND, EXAMPLE, TINY_MODEL, json_lines, run, write

HOSTILE = (
    "the \x1b]0;title\x07\x1b[2J\x9b31m\u202e pizza [bold]was[/nope] great, and so was the soup."
)


def on_a_terminal(*arguments, encoding="utf-8"):
    pty = pytest.importorskip("pty", reason="needs a pseudo-terminal")
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "PYTHONIOENCODING": encoding}
    with subprocess.Popen([*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        screen = b""
        try:
            while chunk := os.read(ours, 4096):
                screen += chunk
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(ours)
    return screen.decode(encoding)


def test_a_pipe_gets_only_json_lines_even_in_an_ascii_locale():
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run("analyze", "-", input="né,review\n1,Lovely café 😍\n2,\n", env=environment)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["fields"], line["text"]) for line in lines] == [
        ({"né": "1"}, "Lovely café 😍"),
        ({"né": "2"}, ""),
    ]
    assert "Took 'review'" in done.stderr
    assert "2 records: 1 analysed, 1 blank, 0 failed, 0 duplicates" in done.stderr


def test_one_text():
    done = run("analyze", "--text", "The waiter was rude.", "--categories", "restaurants")
    [opinion] = json.loads(done.stdout)["opinions"]
    assert (opinion["aspect"]["text"], opinion["category"]) == ("waiter", "SERVICE#GENERAL")


def test_a_terminal_gets_a_summary_and_a_progress_bar():
    screen = on_a_terminal("analyze", EXAMPLE)
    assert all(words in screen for words in ("Food quality", "Complaints", "texts/s", " left"))
    assert '"opinions"' not in screen


def test_json_lines_on_a_terminal_have_no_progress_bar_in_them():
    screen = on_a_terminal("analyze", EXAMPLE, "--limit", "3", "-o", "-")
    lines = [line for line in screen.splitlines() if '"row"' in line]
    assert [json.loads(line)["row"] for line in lines] == [1, 2, 3]


def test_control_codes_never_reach_the_terminal(tmp_path):
    path = write(tmp_path / "a.jsonl", json.dumps({f"review {HOSTILE[4:20]}": HOSTILE}))
    screens = [
        on_a_terminal("analyze", path),
        on_a_terminal("analyze", path, "-o", "-"),
        on_a_terminal("analyze", path, "--text-column", "missing"),
        on_a_terminal("analyze", "--text", HOSTILE, "--categories", HOSTILE),
    ]
    assert "[bold]was[/nope]" in screens[0]
    for screen in screens:
        assert not any(code in screen for code in ("\x1b]", "\x07", "\x1b[2J", "\x9b", "\u202e"))
        assert "Traceback" not in screen


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyze"], "Give either a file"),
        (["analyze", "missing.csv"], "There is no file missing.csv"),
        (["analyze", EXAMPLE, "--model", "missing"], "There is no model folder"),
        (["analyze", EXAMPLE, "--text-column", "reveiw"], "Did you mean 'review'?"),
        (["analyze", EXAMPLE, "--encoding", "rot13"], "not an encoding"),
        (["analyze", EXAMPLE, "--explain", "--model", TINY_MODEL], "no explainer"),
        (["analyze", EXAMPLE, "-o", "a.csv", "-o", "b.csv"], "--output is given 2 times"),
        (["evaluate", EXAMPLE], "not a labelled file"),
        (["train", EXAMPLE, "-o", "unused", "--recipe", "hier-gnc"], "Did you mean 'hier-gcn'?"),
    ],
)
def test_a_mistake_exits_with_2_and_no_traceback(arguments, message):
    done = run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output():
    with open("/dev/full", "w") as full:
        done = run("analyze", EXAMPLE, "--model", TINY_MODEL, stdout=full)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: No space left")


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX process")
def test_a_closed_standard_output(tmp_path):
    arguments = ["analyze", EXAMPLE, "--model", TINY_MODEL]
    done = run(*arguments, preexec_fn=lambda: os.close(1))
    assert (done.returncode, "Standard output is closed" in done.stderr) == (2, True)
    done = run(*arguments, "-o", tmp_path / "out.jsonl", preexec_fn=lambda: os.close(1))
    assert (done.returncode, len(json_lines(tmp_path / "out.jsonl"))) == (0, 40)


def test_an_emoji_on_a_terminal_that_has_none(tmp_path):
    path = write(tmp_path / "a.txt", "the pizza was very great today 😍")
    screen = on_a_terminal("analyze", path, "--model", TINY_MODEL, encoding="cp1252")
    assert "great today ?" in screen


def test_evaluate_prints_a_table_or_json(tiny_labels):
    arguments = ["evaluate", tiny_labels, "--model", TINY_MODEL]
    assert "Given terms: macro-F1" in run(*arguments).stdout
    scores = json.loads(run(*arguments, "--json").stdout)
    assert scores["given_terms"]["count"] == scores["categories"]["gold"] == 192
