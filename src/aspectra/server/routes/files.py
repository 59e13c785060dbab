"""The routes that take files, and start and stop their jobs."""

from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from aspectra.analysis.pipeline import Pipeline
from aspectra.codebook.codebook import Codebook
from aspectra.codebook.files import parse_codebook
from aspectra.errors import AspectraError, InputError
from aspectra.model.schemes import resolve_scheme
from aspectra.result import to_json
from aspectra.server.categories import Given, Warnings, from_file, understood
from aspectra.server.file_jobs import FileJobs, Order
from aspectra.server.file_schemas import (
    CategoriesRead,
    CategoriesRequest,
    FileOptions,
    FileSettings,
    FileStatus,
    JobRequest,
    Preview,
    Stored,
)
from aspectra.server.limits import Limits, Refusal
from aspectra.server.preview import preview
from aspectra.server.schemas import Name, problems
from aspectra.server.uploads import Upload, Uploads
from aspectra.server.wording import plainly, size_in_words
from aspectra.tables.source import open_source

BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_TAKES_A_FILE: dict[str, Any] = {
    "responses": problems(400, 408, 413, 429),
    "openapi_extra": {"requestBody": {"content": BYTES}},
}


def as_json(answer: BaseModel) -> Response:
    """FastAPI's own encoding fails on half of a surrogate pair, which a review may hold."""
    return Response(to_json(answer.model_dump()), media_type="application/json")


def add_uploads(router: APIRouter, uploads: Uploads, pipeline: Pipeline, limits: Limits) -> None:
    @router.post("/uploads", status_code=201, **_TAKES_A_FILE)
    async def upload(call: Request, name: Name = "reviews") -> Stored:
        """Keep a file, to preview it and then analyse it. The body is the file itself."""
        return _stored(await uploads.receive(name, _body(call)))

    @router.get("/uploads/{upload_id}", responses=problems(404))
    async def keep_upload(upload_id: str) -> Stored:
        """Say that a file is still there. Any use keeps it for another hour."""
        return _stored(uploads.find(upload_id))

    @router.delete("/uploads/{upload_id}", status_code=204, responses=problems(404))
    async def delete_upload(upload_id: str) -> None:
        """Delete a file. A job that was started on it keeps its own copy."""
        uploads.remove(uploads.find(upload_id))

    @router.post(
        "/uploads/{upload_id}/preview",
        response_model=Preview,
        responses=problems(400, 404, 408, 413),
    )
    def preview_upload(upload_id: str, settings: FileSettings) -> Response:
        """Show a file's columns, and which would be read under these settings. Send {} at first."""
        return as_json(preview(uploads.find(upload_id).path, settings, limits, uploads.root))

    @router.post(
        "/categories", response_model=CategoriesRead, responses=problems(400, 404, 408, 413)
    )
    def read_categories(asked: CategoriesRequest) -> Response:
        """Check typed categories or an uploaded codebook, and give them as the routes take them."""
        model, warnings, text = pipeline.model, Warnings(), None
        if (asked.typed is None) == (asked.upload is None):
            raise InputError("Give either 'typed' or 'upload'.")
        try:
            given: Given = asked.typed or ""
            if asked.upload:
                given, text = _read_file(uploads.find(asked.upload), limits)
            given = understood(model, given, warnings)
            scheme = resolve_scheme(model, given, warnings)
        except AspectraError as error:
            raise InputError(plainly(str(error), uploads.root)) from None
        labels = replace(pipeline, scheme=scheme and replace(scheme, examples=())).labels
        read = CategoriesRead(
            categories=given.to_dict() if isinstance(given, Codebook) else given,
            names=list(labels.values()),
            text=text,
            warning=" ".join(warnings.heard) or None,
        )
        return as_json(read)


def add_jobs(router: APIRouter, uploads: Uploads, jobs: FileJobs) -> None:
    @router.post("/jobs", status_code=202, responses=problems(400, 404, 408, 413, 429))
    async def start_job(asked: JobRequest) -> FileStatus:
        """Start a job on uploaded files. It is then at /v1/files/ID."""
        if asked.discover and asked.categories is not None:
            raise InputError("Give either 'categories' or 'discover'.")
        if asked.codebook_text:
            parse_codebook(asked.codebook_text)
        order = Order(
            files=[(uploads.find(file.upload), file) for file in asked.files],
            categories=asked.categories,
            explain=asked.explain,
            codebook_text=asked.codebook_text,
            discover=asked.discover,
            compare_files=asked.compare_files,
        )
        return jobs.start(order).status()

    @router.post("/files", status_code=202, **_TAKES_A_FILE)
    async def send_file(call: Request, options: Annotated[FileOptions, Query()]) -> FileStatus:
        """Send one file and start its job. The body is the file, in any format that is read."""
        jobs.check_room()
        sent = await uploads.receive(options.name, _body(call))
        order = Order(
            files=[(sent, options)],
            categories=options.categories,
            explain=options.explain,
            table=options.table,
        )
        try:
            return jobs.start(order).status()
        finally:
            uploads.remove(sent)

    @router.get("/files/{job_id}", responses=problems(404))
    async def progress(job_id: str) -> FileStatus:
        """Say how far a job is."""
        return jobs.find(job_id).status()

    @router.delete("/files/{job_id}", status_code=204, responses=problems(404))
    async def delete(job_id: str) -> None:
        """Stop a job, and delete its files."""
        jobs.remove(jobs.find(job_id))


def _body(call: Request) -> AsyncIterator[bytes]:
    if call.headers.get("content-type", "").lower().startswith("multipart/"):
        raise Refusal(422, "Send the file as the body, as curl --data-binary does, not a form.")
    return call.stream()


def _stored(upload: Upload) -> Stored:
    return Stored(id=upload.id, name=upload.path.name, size=upload.size)


def _read_file(upload: Upload, limits: Limits) -> tuple[Given, str | None]:
    """The categories, and the text of a codebook in TOML. Both must fit in a job's request."""
    most = limits.body_bytes // 4
    with open_source(upload.path) as source:
        if len(source.head(most + 1)) > most:
            raise InputError(f"{source.name} is over {size_in_words(most)}, so it is no codebook.")
        given = from_file(upload.path)
        is_toml = isinstance(given, Codebook) and source.suffix != ".json"
        return given, source.text_head(most) if is_toml else None
