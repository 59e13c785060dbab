"""Put the service together: its routes, its pages, its errors and its end."""

import asyncio
import re
import tempfile
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer

from aspectra import __version__
from aspectra.analysis.pipeline import Pipeline
from aspectra.errors import AspectraError
from aspectra.server.access import Guard, refusal
from aspectra.server.categories import of_scheme
from aspectra.server.file_jobs import FileJobs
from aspectra.server.file_schemas import JobRequest
from aspectra.server.limits import Limits
from aspectra.server.pages import add_pages
from aspectra.server.routes.files import add_jobs, add_uploads
from aspectra.server.routes.review import add_review
from aspectra.server.routes.texts import add_texts
from aspectra.server.schemas import AnalyzeRequest, ClassifyRequest, Health, problems
from aspectra.server.texts import Service
from aspectra.server.turns import Workers
from aspectra.server.uploads import Uploads
from aspectra.server.wording import plainly

_SWEEP_SECONDS = 60
# pydantic puts the name of each type that it tried into a problem's place.
_TYPE = re.compile(r"\[|^constrained-|^Codebook$")


def make_app(
    pipeline: Pipeline,
    *,
    limits: Limits,
    guess: bool = True,
    api_key: str | None = None,
    hosts: tuple[str, ...] = (),
) -> FastAPI:
    """With `guess`, a file that names no categories gets the scheme that suits it."""
    root, workers = Path(tempfile.mkdtemp(prefix="aspectra-serve-")), Workers(pipeline.threads)
    default = "auto" if guess else of_scheme(pipeline.model, pipeline.scheme)
    service, uploads = Service(pipeline, limits, workers), Uploads(root, limits)
    jobs = FileJobs(root, pipeline, default, limits, workers)

    async def sweep() -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            uploads.sweep()
            jobs.sweep()

    def close() -> None:
        service.batcher.close()
        jobs.close()
        workers.close()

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
    # `Guard` checks the key before a body is read. This only describes it.
    key = [] if api_key is None else [Security(HTTPBearer(auto_error=False))]
    router = APIRouter(prefix="/v1", dependencies=key, responses=problems(401, 403, 422))
    add_texts(router, service)
    add_uploads(router, uploads, pipeline, limits)
    add_jobs(router, uploads, jobs)
    add_review(router, jobs)
    app.include_router(router)

    @app.exception_handler(AspectraError)
    async def unusable(_: Request, error: AspectraError) -> Response:
        return refusal(422, plainly(str(error), root))

    @app.exception_handler(CancelledError)
    async def deleted(_: Request, error: CancelledError) -> Response:
        return refusal(404, "The job has been deleted.")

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

    add_pages(app, pipeline.model, limits, keyed=api_key is not None, guess=guess)
    named = {"type": "string", "enum": ["auto", *pipeline.model.schemes]}
    for request in (AnalyzeRequest, ClassifyRequest, JobRequest):
        described = app.openapi()["components"]["schemas"][request.__name__]["properties"]
        described["categories"]["anyOf"].insert(0, named)
    return app


def _describe(problem: Mapping[str, Any]) -> str:
    """Where a request is wrong, without the value, which FastAPI would send back whole."""
    if problem["type"] == "json_invalid":
        return "The body is not valid JSON."
    place = [str(part)[:40] for part in problem["loc"][1:] if not _TYPE.search(str(part))]
    if not place:
        return "Send a JSON object, with 'Content-Type: application/json'."
    return f"{'.'.join(place)}: {problem['msg']}."
