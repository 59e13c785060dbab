import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from aspectra.cli.main import app
from aspectra.codebook.files import parse_codebook
from aspectra.training.recipe import Recipe, load_recipe

from helpers import EXAMPLE, ROOT, blocks, write

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


# Spark's example runs beside its tests, on their cluster.
@pytest.mark.parametrize(
    "code", [code for page in PAGES if page.stem != "spark" for code in blocks(page, "python")]
)
def test_python_examples_print_what_their_comments_say(code, clone, capsys):
    exec(code, {})
    shown = re.findall(r"^# (.*)", code, re.MULTILINE)
    assert shown, "End the example with what it prints, in comments."
    assert capsys.readouterr().out.splitlines() == shown


def commands(page):
    """The arguments of each `aspectra` command on a page."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ")
    found = re.findall(r"(?:^| )aspectra ([^>\n]*)", lines, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in found]


def is_quick(arguments):
    """The others train, download, serve, or use what such a command made."""
    name, *rest = arguments
    return (name in ("analyze", "report") and "--model" not in rest) or "products.csv" in rest


def test_the_tutorial_runs_from_an_export_to_a_second_month(clone):
    def do(arguments):
        done = CliRunner().invoke(app, arguments)
        assert done.exit_code == 0, (arguments, done.exception)
        return done.output

    discover, analyze, report, *next_month = commands(TUTORIAL)
    assert "overall" in do(discover)
    with open("codebook.toml", "a", encoding="utf-8") as codebook:
        codebook.writelines(blocks(TUTORIAL, "toml"))
    assert "No opinion fell under 'home screen widget'" in do(analyze)
    book = openpyxl.load_workbook("march.xlsx")
    header, *rows = book["Opinions"].rows
    text, category = (
        next(c.column - 1 for c in header if c.value == n) for n in ("text", "category")
    )
    row = next(row for row in rows if row[text].value == "Too pricey for students.")
    row[category].value = "student discount"
    book.save("march.xlsx")
    for arguments in (report, *next_month):
        do(arguments)
    march, spring = (
        Path(f"{name}.html").read_text("utf-8").lower() for name in ("march", "spring")
    )
    assert "student discount" in march
    assert "student discount" in spring
    assert "home screen widget" in spring


def test_the_codebook_that_the_docs_show_is_a_valid_one():
    [shown] = blocks(ROOT / "docs/codebook.md", "toml")
    assert "sync" in parse_codebook(shown).categories


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page) and page != TUTORIAL], ids=lambda p: p.name
)
def test_quick_commands_run_and_the_others_parse(page, clone):
    write(Path("reviews.csv"), "".join(EXAMPLE.read_text("utf-8").splitlines(True)[:6]))
    write(Path("products.csv"), "source,target\nphone,battery\nphone,screen\nscreen,battery\n")
    for arguments in commands(page):
        if is_quick(arguments):
            done = CliRunner().invoke(app, arguments, input="The soup was cold.\n")
            assert done.exit_code == 0, (arguments, done.exception)
            continue
        command, rest = get_command(app), list(arguments)
        while hasattr(command, "commands"):
            command = command.commands[rest.pop(0)]
        if recipe := command.make_context("aspectra", rest).params.get("recipe"):
            load_recipe(recipe)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_benchmarks_that_a_page_names_exist(page):
    named = re.findall(r"python (benchmarks/\w+\.py)", page.read_text("utf-8"))
    assert [script for script in named if not (ROOT / script).is_file()] == []


def test_the_listed_recipe_defaults_are_the_real_ones(tmp_path):
    [listed] = blocks(ROOT / "docs/training.md", "toml")
    assert load_recipe(write(tmp_path / "r.toml", listed)) == Recipe()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for file, part in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        if not target.exists() or (part and part not in anchors(target)):
            broken.append(f"{file}#{part}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
