"""The loaded model behind the routes, with each request's categories."""

import asyncio
import json
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from starlette.concurrency import run_in_threadpool

from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.codebook.codebook import Codebook
from aspectra.errors import AspectraError, InputError
from aspectra.model.guess_scheme import guess_scheme
from aspectra.model.model import Scheme
from aspectra.model.schemes import resolve_scheme
from aspectra.opinions import Analysis
from aspectra.result import Result, finish
from aspectra.server.limits import Limits
from aspectra.server.queue import Batcher
from aspectra.server.schemas import (
    AnalyzeRequest,
    ClassifyRequest,
    RequestedCategories,
)
from aspectra.text.answers import is_blank


class Service:
    """`pipeline` has the scheme for the requests that name none."""

    def __init__(self, pipeline: Pipeline, limits: Limits) -> None:
        self.pipeline = pipeline
        self.batcher = Batcher(limits, pipeline.threads)
        self._describing = threading.Lock()
        self._described = lru_cache(maxsize=32)(
            lambda given: (
                replace(pipeline, scheme=resolve_scheme(pipeline.model, json.loads(given))).scheme
            )
        )

    async def answer(
        self, asked: AnalyzeRequest | ClassifyRequest, requests: Sequence[Request]
    ) -> list[dict[str, Any]]:
        """A text that fails gets an `error` of its own, as it does in a file."""
        texts = [request.text for request in requests]
        pipeline = replace(self.pipeline, explain=asked.explain)
        if asked.categories is not None:
            self.batcher.check_room(sum(map(len, texts)))
            scheme = await run_in_threadpool(self._scheme, asked.categories, texts)
            pipeline = replace(pipeline, scheme=scheme)
        pipeline.check_ability(classify=isinstance(asked, ClassifyRequest))
        readable = [Request("") if is_blank(r.text) else r for r in requests]
        answers = await asyncio.wrap_future(self.batcher.submit(pipeline, readable))
        results = []
        for row, (text, answer) in enumerate(zip(texts, answers, strict=True), 1):
            if not isinstance(answer, Analysis | AspectraError):
                answer = AspectraError("The analysis failed.")  # a bug's details are not sent
            analysis, error = finish(text, answer, asked.min_confidence)
            result = Result(
                row=row,
                fields={},
                analysis=analysis,
                error=error,
                model=pipeline.model.name,
                scheme=pipeline.scheme_name,
                column="text",
            )
            results.append(result.to_dict())
        return results

    def _scheme(self, categories: RequestedCategories, texts: Sequence[str]) -> Scheme | None:
        """A string is never a file here: that would let a client read the server's."""
        model = self.pipeline.model
        if categories == "auto":
            return guess_scheme(model, texts)
        if isinstance(categories, str):
            if categories.lower() not in model.schemes:
                raise InputError(
                    f"categories: the schemes are {', '.join(model.schemes) or 'none'}. "
                    "Give your own categories as a list."
                )
            return model.schemes[categories.lower()]
        if isinstance(categories, list):
            categories = dict.fromkeys(categories, "")
        given = categories.to_dict() if isinstance(categories, Codebook) else categories
        with self._describing:  # like requests then find the scheme made
            return self._described(json.dumps(given))
