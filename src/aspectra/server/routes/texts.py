"""The routes that analyse the texts in a request."""

import asyncio
from collections.abc import Sequence

from fastapi import APIRouter, Response
from fastapi import Request as HttpRequest
from starlette.requests import ClientDisconnect

from aspectra.analysis.pipeline import Request
from aspectra.result import to_json
from aspectra.server.categories import scheme_labels
from aspectra.server.schemas import (
    AnalyzeRequest,
    ClassifyRequest,
    Results,
    Schemes,
    problems,
)
from aspectra.server.texts import Service

_WITH_BODY = problems(400, 408, 413, 503)


def add_texts(router: APIRouter, service: Service) -> None:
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
        pipeline = service.pipeline
        return Schemes(default=pipeline.scheme_name, schemes=scheme_labels(pipeline.model))
