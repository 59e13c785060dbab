"""Put the service together: its routes, its pages, its errors and its end."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse

from aspectra import __version__
from aspectra.analysis.pipeline import Pipeline
from aspectra.errors import AspectraError
from aspectra.model.schemes import Categories
from aspectra.report.templating import Assets
from aspectra.server.access import Guard, refusal
from aspectra.server.file_jobs import Uploads
from aspectra.server.limits import Limits
from aspectra.server.routes import version_1
from aspectra.server.schemas import AnalyzeRequest, ClassifyRequest, Health
from aspectra.server.texts import Service

_ASSETS = Assets("aspectra.server", "aspectra.report")
_SWEEP_SECONDS = 60
# pydantic puts the name of each type that it tried into a problem's place.
_TYPE = re.compile(r"\[|^constrained-|^Codebook$")


def make_app(
    pipeline: Pipeline,
    *,
    limits: Limits,
    file_categories: Categories = "auto",
    api_key: str | None = None,
    hosts: tuple[str, ...] = (),
) -> FastAPI:
    service, uploads = Service(pipeline, limits), Uploads(pipeline, file_categories, limits)

    async def sweep() -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            uploads.sweep()

    def close() -> None:
        service.batcher.close()
        uploads.close()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sweeping = asyncio.create_task(sweep())
        try:
            yield
        finally:
            sweeping.cancel()
            close()

    # FastAPI's own pages of documentation load their scripts from the internet.
    app = FastAPI(
        title="Aspectra",
        summary="What customers praise and complain about.",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.close = close
    app.add_middleware(Guard, limits=limits, api_key=api_key, hosts=hosts)
    app.include_router(version_1(service, uploads, keyed=api_key is not None))

    @app.exception_handler(AspectraError)
    async def unusable(_: Request, error: AspectraError) -> Response:
        return refusal(422, str(error))

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        return refusal(422, " ".join(dict.fromkeys(map(_describe, error.errors()[:5]))))

    @app.exception_handler(405)
    async def wrong_method(call: Request, _: Exception) -> Response:
        # Starlette names only the methods of the first route at this address.
        path = getattr(call.scope.get("route"), "path", "")
        allowed = ", ".join(app.openapi()["paths"].get(path, ["get"])).upper()
        answer = refusal(405, f"This address takes {allowed}.")
        answer.headers["Allow"] = allowed
        return answer

    @app.get("/health")
    async def health() -> Health:
        """Say that the model is loaded. It needs no key."""
        name, waiting = pipeline.model.name, service.batcher.waiting
        return Health(status="ok", version=__version__, model=name, waiting=waiting)

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        # A report that this page opens inherits its policy.
        policy = f"{_ASSETS.policy('home.js', 'report.js')}; connect-src 'self'"
        return _page("home", policy, keyed=api_key is not None, model=pipeline.model)

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return _page("docs", _ASSETS.policy("home.js"), spec=app.openapi())

    for request in (AnalyzeRequest, ClassifyRequest):
        described = app.openapi()["components"]["schemas"][request.__name__]["properties"]
        described["categories"]["anyOf"][0]["enum"] = ["auto", *pipeline.model.schemes]
    return app


def _page(name: str, header: str, **values: Any) -> HTMLResponse:
    page = _ASSETS.render(f"{name}.html", script="home.js", styles=["home.css"], **values)
    return HTMLResponse(page, headers={"Content-Security-Policy": header})


def _describe(problem: Mapping[str, Any]) -> str:
    """Where a request is wrong, without the value, which FastAPI would send back whole."""
    if problem["type"] == "json_invalid":
        return "The body is not valid JSON."
    place = [str(part)[:40] for part in problem["loc"][1:] if not _TYPE.search(str(part))]
    if not place:
        return "Send a JSON object, with 'Content-Type: application/json'."
    return f"{'.'.join(place)}: {problem['msg']}."
