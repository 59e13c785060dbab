"""The public surface of whichever Aspectra is imported, as one fact a line.

A later version may add facts. It breaks a program when a fact of a release is no longer true.
"""

import csv
import dataclasses
import inspect
import json
import re
import tempfile
import tomllib
from pathlib import Path

import httpx
import openpyxl
from typer.main import get_command

import aspectra
import aspectra.types
from aspectra.cli.main import app
from aspectra.training.recipe import Recipe, packaged

from release.uses import EXPLAINED, STORED

PACKAGE = Path(aspectra.__file__).parent
# Users make these. Of the other classes, they only read the attributes.
CONSTRUCTED = ("Analysis", "Entity", "Explanation", "Opinion", "Span")
SUMMARY = "records analysed blank failed duplicates warned opinions categories aspects".split()
SCHEMES = ("general", "restaurants", "hotels", "laptops", "phones")


def facts(address):
    """`address` is that of a running service."""
    found = [*names(), *commands(get_command(app), "aspectra"), *routes(address)]
    return sorted({*found, *recipes(), *schemes(), *outputs(), *installation()})


def signature(name, call):
    parameters = [p for p in inspect.signature(call).parameters.values() if p.name != "self"]
    yield f"{name} requires {[p.name for p in parameters if p.default is p.empty]}"
    for position, parameter in enumerate(parameters):
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"{name} takes {parameter.name}{default}"
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{name} takes {parameter.name} at position {position}"


def names():
    for module in (aspectra, aspectra.types):
        for name in module.__all__:
            value = getattr(module, name)
            yield f"{module.__name__} exports {name}"
            if inspect.isfunction(value) or name in CONSTRUCTED:
                yield from signature(name, value)
            if inspect.isclass(value) and name != "Summary":
                yield from attributes(name, value)


def attributes(name, kind):
    if dataclasses.is_dataclass(kind):
        yield from (f"{name} has {field.name}" for field in dataclasses.fields(kind))
    for attribute in vars(kind):
        if not attribute.startswith("_"):
            yield f"{name} has {attribute}"
            if inspect.isroutine(value := getattr(kind, attribute)):
                yield from signature(f"{name}.{attribute}", value)


def commands(command, name):
    yield f"{name} requires {[p.opts[0] for p in command.params if is_option(p) and p.required]}"
    for position, argument in enumerate(p for p in command.params if not is_option(p)):
        yield f"{name} takes an argument at position {position}"
        if argument.nargs == -1:
            yield f"{name} takes several arguments at position {position}"
        if not argument.required:
            yield f"{name} needs no argument at position {position}"
    for option in filter(is_option, command.params):
        for flag in option.opts:
            yield f"{name} takes {flag}{'' if option.is_flag else ' VALUE'}"
            if option.multiple:
                yield f"{name} takes {flag} repeatedly"
    for child, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {child}")


def is_option(parameter):
    return parameter.param_type_name == "option"


def keys(schema, root, prefix=""):
    """The dotted keys that a JSON Schema describes, and each value of a choice."""
    if "$ref" in schema:
        schema, path = root, schema["$ref"].split("/")[1:]
        for part in path:
            schema = schema[part]
    yield from (f"{prefix} = {value}" for value in schema.get("enum", []))
    for each in [*schema.get("anyOf", []), schema.get("items", {})]:
        if each:
            yield from keys(each, root, prefix)
    for key, each in schema.get("properties", {}).items():
        dotted = f"{prefix}.{key}".lstrip(".")
        yield dotted
        yield from keys(each, root, dotted)


def routes(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as web:
        yield from (f"GET {page} gives {web.get(page).status_code}" for page in ("/", "/docs"))
        spec = web.get("/openapi.json").json()

    def body(part):
        return part.get("content", {}).get("application/json", {}).get("schema", {})

    for path, methods in spec["paths"].items():
        for method, route in methods.items():
            name, parameters = f"{method.upper()} {path}", route.get("parameters", [])
            yield f"{name} requires {[p['name'] for p in parameters if p.get('required')]}"
            query = {"properties": {p["name"]: p["schema"] for p in parameters}}
            for schema in (query, body(route.get("requestBody", {}))):
                yield from (f"{name} takes {key}" for key in keys(schema, spec))
            for status, answer in route["responses"].items():
                if status.startswith("2"):
                    yield f"{name} gives {status}"
                    yield from (f"{name} gives {key}" for key in keys(body(answer), spec))


def recipes():
    schema = Recipe.model_json_schema()
    yield from (f"recipe {name}" for name in packaged("recipes"))
    yield from (f"recipe key {key}" for key in keys(schema, schema))
    known = tomllib.loads((PACKAGE / "corpora/benchmarks.toml").read_text("utf-8"))
    yield from (f"benchmark {name}" for name in known)


def schemes():
    analyzer = aspectra.Analyzer.load()
    yield f"the default scheme is {analyzer.scheme}"
    for name in SCHEMES:
        yield from (f"scheme {name} has {each}" for each in analyzer.with_categories(name).labels)


def outputs():
    with tempfile.TemporaryDirectory() as folder:
        for suffix, explain in [("csv", False), ("xlsx", False), ("csv", True), ("jsonl", True)]:
            path = Path(folder, f"{explain}.{suffix}")
            options = {"model": EXPLAINED, "explain": explain}
            summary = aspectra.analyze_file(STORED / "reviews.csv", path, **options)
            name = f"{suffix}, explained," if explain else suffix
            yield from (f"{name} has {part}" for part in parts(path))
    yield from (f"Summary has {name}" for name in SUMMARY if hasattr(summary, name))


def parts(path):
    if path.suffix == ".jsonl":
        return json.loads(path.read_text("utf-8").splitlines()[0])
    sheets = []
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        header, sheets = next(book["Opinions"].values), book.sheetnames
    else:
        header = next(csv.reader(path.read_text("utf-8-sig").splitlines()))
    columns = [f"column {position}: {name}" for position, name in enumerate(header)]
    return columns + [f"sheet {name}" for name in sheets]


def installation():
    project = tomllib.loads((PACKAGE.parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    yield from (f"extra {name}" for name in project["optional-dependencies"])
    yield from (f"script {name}" for name in project["scripts"])
    yield from (f"spaCy factory {name}" for name in project["entry-points"]["spacy_factories"])
    source = "".join(file.read_text("utf-8") for file in PACKAGE.rglob("*.py"))
    yield from (f"variable {name}" for name in re.findall(r'"(ASPECTRA_\w+)"', source))
