"""The loaded model behind the routes, with each request's categories."""

import asyncio
import json
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool

from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.codebook.codebook import Codebook
from aspectra.errors import AspectraError, InputError, did_you_mean
from aspectra.model.guess_scheme import guess_scheme
from aspectra.model.model import Scheme
from aspectra.model.schemes import resolve_scheme
from aspectra.opinions import Analysis
from aspectra.result import Result, finish
from aspectra.server.categories import Given, Warnings, understood
from aspectra.server.limits import Limits
from aspectra.server.queue import Batcher
from aspectra.server.schemas import (
    AnalyzeRequest,
    ClassifyRequest,
)
from aspectra.server.turns import Lane, Workers
from aspectra.system.cores import lending
from aspectra.text.answers import is_blank


class Service:
    """`pipeline` has the scheme for the requests that name none."""

    def __init__(self, pipeline: Pipeline, limits: Limits, workers: Workers) -> None:
        self.pipeline, self._workers = pipeline, workers
        self.batcher = Batcher(limits, workers)
        self._describing: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._described = lru_cache(maxsize=32)(self._describe)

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

    def _scheme(self, categories: Given, texts: Sequence[str]) -> Scheme | None:
        model, warnings = self.pipeline.model, Warnings()
        given = understood(model, categories, warnings)
        if warnings.heard:  # an answer has no place for a warning about the whole request
            raise InputError(
                f"categories: the schemes are {', '.join(model.schemes) or 'none'}."
                f"{did_you_mean(str(categories).lower(), model.schemes)} "
                "Give a single category of your own as a list."
            )
        if isinstance(given, str):
            return guess_scheme(model, texts) if given == "auto" else model.schemes[given]
        if isinstance(given, list):
            given = dict.fromkeys(given, "")
        if isinstance(given, Codebook) and not (given.categories or given.extends):
            return resolve_scheme(model, given, texts=texts)
        key = json.dumps(given if isinstance(given, dict) else given.to_dict())
        with self._describing.setdefault(key, threading.Lock()):  # like requests then find it made
            return self._described(key)

    def _describe(self, given: str) -> Scheme | None:
        scheme = resolve_scheme(self.pipeline.model, json.loads(given))
        with lending(Lane(self._workers)):  # a pipeline reads a codebook's examples
            return replace(self.pipeline, scheme=scheme).scheme
