"""Version 1 of the routes."""

import asyncio
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response, Security
from fastapi import Request as HttpRequest
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from starlette.requests import ClientDisconnect

from aspectra.analysis.pipeline import Request
from aspectra.result import to_json
from aspectra.server.file_jobs import Upload, Uploads
from aspectra.server.limits import Refusal
from aspectra.server.schemas import (
    AnalyzeRequest,
    ClassifyRequest,
    FileOptions,
    FileStatus,
    Results,
    Schemes,
    problems,
)
from aspectra.server.texts import Service

_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_WITH_BODY = problems(400, 408, 413, 503)


def version_1(service: Service, uploads: Uploads, *, keyed: bool) -> APIRouter:
    # `Guard` checks the key before a body is read. This only describes it.
    key = [Security(HTTPBearer(auto_error=False))] * keyed
    router = APIRouter(prefix="/v1", dependencies=key, responses=problems(401, 403, 422))
    _add_texts(router, service)
    _add_files(router, uploads)
    return router


def _add_texts(router: APIRouter, service: Service) -> None:
    async def answer(
        call: HttpRequest, asked: AnalyzeRequest | ClassifyRequest, requests: Sequence[Request]
    ) -> Response:
        work = asyncio.create_task(service.answer(asked, requests))
        # Once the body is read, the only message left is that the client has gone.
        gone = asyncio.ensure_future(call.receive())
        try:
            await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise ClientDisconnect
        finally:
            work.cancel()
            gone.cancel()
        return Response(to_json({"results": work.result()}), media_type="application/json")

    @router.post("/analyze", response_model=Results, responses=_WITH_BODY)
    async def analyze(call: HttpRequest, asked: AnalyzeRequest) -> Response:
        """Find the opinions in each text."""
        return await answer(call, asked, [Request(text) for text in asked.texts])

    @router.post("/classify", response_model=Results, responses=_WITH_BODY)
    async def classify(call: HttpRequest, asked: ClassifyRequest) -> Response:
        """Give the polarity of the aspects that you name."""
        requests = [
            Request(item.text, [a if isinstance(a, str) else (a[0], a[1]) for a in item.aspects])
            for item in asked.items
        ]
        return await answer(call, asked, requests)

    @router.get("/schemes")
    async def schemes() -> Schemes:
        """List the model's schemes of categories."""
        known = service.pipeline.model.schemes
        return Schemes(
            default=service.pipeline.scheme_name,
            schemes={n: {c.name: c.label for c in known[n].info.categories} for n in known},
        )


def _add_files(router: APIRouter, uploads: Uploads) -> None:
    def finished(job_id: str) -> Upload:
        if (job := uploads.find(job_id)).state != "done":
            raise Refusal(409, f"The job's state is '{job.state}', so it has no files.")
        return job

    @router.post(
        "/files",
        status_code=202,
        responses=problems(400, 408, 413, 429),
        openapi_extra={"requestBody": {"content": _BYTES}},
    )
    async def send_file(call: HttpRequest, options: Annotated[FileOptions, Query()]) -> FileStatus:
        """Start a job. The body is the file itself, in any format that `aspectra analyze` reads."""
        if call.headers.get("content-type", "").lower().startswith("multipart/"):
            raise Refusal(422, "Send the file as the body, as curl --data-binary does, not a form.")
        job = uploads.admit(options)
        try:
            with job.file.open("wb") as file:
                async for chunk in call.stream():
                    file.write(chunk)
        except BaseException:
            uploads.remove(job)
            raise
        uploads.start(job)
        return job.status()

    @router.get("/files/{job_id}", responses=problems(404))
    async def progress(job_id: str) -> FileStatus:
        """Say how far a job is."""
        return uploads.find(job_id).status()

    @router.delete("/files/{job_id}", status_code=204, responses=problems(404))
    async def delete(job_id: str) -> None:
        """Stop a job, and delete its files."""
        uploads.remove(uploads.find(job_id))

    @router.get(
        "/files/{job_id}/report",
        response_class=FileResponse,
        responses={200: {"content": {"text/html": {}}}, **problems(404, 409)},
    )
    async def report(job_id: str) -> FileResponse:
        """Fetch a finished job's report."""
        return FileResponse(finished(job_id).report)

    @router.get(
        "/files/{job_id}/table",
        response_class=FileResponse,
        responses={200: {"content": _BYTES}, **problems(404, 409)},
    )
    async def table(job_id: str) -> FileResponse:
        """Fetch a finished job's opinions."""
        path = finished(job_id).table
        return FileResponse(path, filename=path.name, media_type="application/octet-stream")
