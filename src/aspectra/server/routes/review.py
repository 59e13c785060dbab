"""The routes that read, correct and save a finished job's results."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import FileResponse

from aspectra.server.file_jobs import FileJobs
from aspectra.server.file_schemas import TableFormat
from aspectra.server.review_schemas import Change, Overview, QuoteQuery, Quotes
from aspectra.server.routes.files import BYTES, as_json
from aspectra.server.schemas import problems

_NEEDS_RESULTS = problems(404, 409)
Revision = Annotated[
    int | None, Query(description="The one that you last saw. It makes a request safe to repeat.")
]


def add_review(router: APIRouter, jobs: FileJobs) -> None:
    @router.get("/files/{job_id}/review", response_model=Overview, responses=_NEEDS_RESULTS)
    def review(job_id: str) -> Response:
        """Count the reviews under each category and topic, with the changes so far."""
        return as_json(jobs.finished(job_id).review.overview())

    @router.get("/files/{job_id}/quotes", response_model=Quotes, responses=_NEEDS_RESULTS)
    def quotes(job_id: str, query: Annotated[QuoteQuery, Query()]) -> Response:
        """List the opinions of a category or a topic."""
        return as_json(jobs.finished(job_id).review.quotes(query))

    @router.post(
        "/files/{job_id}/changes",
        response_model=Overview,
        responses=problems(400, 404, 408, 409, 413),
    )
    def change(
        job_id: str,
        asked: Annotated[Change, Body(discriminator="action")],
        revision: Revision = None,
    ) -> Response:
        """Correct an opinion, or change the codebook. Nothing is analysed again."""
        return as_json(jobs.finished(job_id).review.change(asked, revision))

    @router.delete(
        "/files/{job_id}/changes/last", response_model=Overview, responses=_NEEDS_RESULTS
    )
    def undo(job_id: str, revision: Revision = None) -> Response:
        """Undo the latest change."""
        return as_json(jobs.finished(job_id).review.undo(revision))

    @router.get(
        "/files/{job_id}/report",
        response_class=FileResponse,
        responses={200: {"content": {"text/html": {}}}, **_NEEDS_RESULTS},
    )
    def report(job_id: str) -> FileResponse:
        """Fetch the report, with the changes."""
        return FileResponse(jobs.finished(job_id).downloads.report())

    @router.get(
        "/files/{job_id}/table",
        response_class=FileResponse,
        responses={200: {"content": BYTES}, **_NEEDS_RESULTS},
    )
    def table(job_id: str, format: TableFormat | None = None) -> FileResponse:
        """Fetch the opinions, with the changes. The default format is the job's, or else XLSX."""
        job = jobs.finished(job_id)
        path = job.downloads.table(format or job.order.table or "xlsx")
        return FileResponse(path, filename=path.name, media_type="application/octet-stream")

    @router.get(
        "/files/{job_id}/codebook",
        response_class=Response,
        responses={200: {"content": {"application/toml": {}}}, **_NEEDS_RESULTS},
    )
    def codebook(job_id: str) -> Response:
        """Fetch the codebook, under which another file is sorted as this one now is."""
        return Response(jobs.finished(job_id).downloads.codebook(), media_type="application/toml")
