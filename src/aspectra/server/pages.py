"""The service's two pages: the analyst's, and the description of the routes."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse

from aspectra.model.model import Model
from aspectra.report.templating import Assets
from aspectra.server.categories import scheme_labels
from aspectra.server.examples import EXAMPLES
from aspectra.server.limits import MAX_CHARACTERS, MAX_FILES, MAX_QUOTES, Limits

_ASSETS = Assets("aspectra.server", "aspectra.report")
_FIRST_SCRIPT, *_SCRIPTS = "common.js", "files.js", "categories.js", "review.js", "job.js"


def add_pages(app: FastAPI, model: Model, limits: Limits, *, keyed: bool, guess: bool) -> None:
    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        facts = {
            "schemes": scheme_labels(model),
            "fileBytes": limits.file_bytes,
            "mostFiles": MAX_FILES,
            "mostCharacters": MAX_CHARACTERS,
            "mostQuotes": MAX_QUOTES,
        }
        # A report that this page opens inherits its policy.
        policy = f"{_ASSETS.policy(_FIRST_SCRIPT, *_SCRIPTS, 'report.js')}; connect-src 'self'"
        scripts = [_ASSETS.source(name) for name in _SCRIPTS]
        values = {"model": model, "guess": guess, "facts": facts, "scripts": scripts}
        return _page("home", policy, keyed=keyed, **values)

    @app.get("/docs", include_in_schema=False)
    async def docs(call: Request) -> HTMLResponse:
        values = {"spec": app.openapi(), "examples": EXAMPLES, "address": str(call.base_url)}
        return _page("docs", _ASSETS.policy(_FIRST_SCRIPT), keyed=keyed, **values)


def _page(name: str, header: str, **values: Any) -> HTMLResponse:
    page = _ASSETS.render(f"{name}.html", script=_FIRST_SCRIPT, styles=["home.css"], **values)
    return HTMLResponse(page, headers={"Content-Security-Policy": header})
