"""A complete call of each route, with an answer, for the page that describes them."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

from aspectra import __version__
from aspectra.opinions import Analysis, Opinion, Polarity, Span
from aspectra.result import Result
from aspectra.server.file_schemas import FileSettings


@dataclass(frozen=True)
class Example:
    """`body` is sent as JSON, `file` is sent as it is, and the answer is `saved` as a file."""

    answer: Any = None
    body: Any = None
    query: str = ""
    file: str = ""
    saved: str = ""

    @property
    def shown(self) -> str:
        return json.dumps(self.answer, ensure_ascii=False)

    def curl(self, method: str, path: str, address: str, keyed: bool) -> str:
        route = path.replace("{job_id}", "$JOB").replace("{upload_id}", "$UPLOAD")
        query = f"?{self.query}" if self.query else ""
        verb = "-X DELETE " if method == "delete" else ""
        parts = [f'curl {verb}"{address.rstrip("/")}{route}{query}"']
        if keyed and path.startswith("/v1/"):
            parts.append('-H "Authorization: Bearer $ASPECTRA_API_KEY"')
        if self.body is not None:
            body = shlex.quote(json.dumps(self.body)).replace("$UPLOAD", "'\"$UPLOAD\"'")
            parts += ["-H 'Content-Type: application/json'", f"-d {body}"]
        if self.file:
            parts += ["-H 'Content-Type: application/octet-stream'", f"--data-binary @{self.file}"]
        if self.saved:
            parts.append(f"-o {self.saved}")
        return " \\\n  ".join(parts)


_TEXT, _MODEL = "The waiter was rude.", "bundled@3f2a9c"
_OPINION = Opinion(
    aspect=Span.of(_TEXT, 4, 10),
    category="staff",
    polarity=Polarity.NEGATIVE,
    confidence=0.97,
    sentence=Span.of(_TEXT, 0, 20),
    expression=Span.of(_TEXT, 15, 19),
    topic="rude staff",
)
_RESULT = Result(
    row=1,
    fields={},
    analysis=Analysis(_TEXT, (_OPINION,)),
    error=None,
    model=_MODEL,
    scheme="custom",
    column="text",
)
_RESULTS = {"results": [_RESULT.to_dict()]}
_OWN = {"categories": ["food", "staff"]}
_STORED = {"id": "kq3Zx0", "name": "reviews.csv", "size": 5120}
_PREVIEW = {
    "records": 40,
    "sheets": [],
    "encoding": "utf-8-sig",
    "columns": [{"name": "review", "caption": None, "heading": "none", "cells": [_TEXT]}],
    "settings": FileSettings(text_column=["review"]).model_dump(),
    "needs_date_order": False,
    "notes": [],
    "problem": None,
}
_STATUS = {
    "id": "Yb7w1T",
    "state": "running",
    "done": 12,
    "total": 40,
    "notes": [],
    "error": None,
    "files": ["reviews.csv"],
    "step": "Analysing",
    "kept_seconds": 3600,
}
_COUNTS = {"negative": 6, "neutral": 0, "positive": 0, "requests": 0, "mentions": 6}
_TOPICS = [{"name": "rude staff", "label": "rude staff", **_COUNTS}]
_QUOTE = {"id": "0-0", "file": "reviews.csv", "row": 1, "text": _TEXT, "start": 0, "is_whole": True}


def _overview(revision: int, *keywords: str) -> dict[str, Any]:
    staff = {"name": "staff", "label": "staff", **_COUNTS, "keywords": keywords, "topics": _TOPICS}
    return {
        "revision": revision,
        "changes": [f"Added the keyword “{keyword}” to “staff”." for keyword in keywords],
        "reviews": 40,
        "opinions": 6,
        "categories": [staff],
        "topics": _TOPICS,
    }


EXAMPLES = {
    "POST /v1/analyze": Example(_RESULTS, {"texts": [_TEXT], **_OWN}),
    "POST /v1/classify": Example(
        _RESULTS, {"items": [{"text": _TEXT, "aspects": ["waiter"]}], **_OWN}
    ),
    "GET /v1/schemes": Example({"default": "general", "schemes": {"general": {"price": "Price"}}}),
    "POST /v1/uploads": Example(_STORED, query="name=reviews.csv", file="reviews.csv"),
    "GET /v1/uploads/{upload_id}": Example(_STORED),
    "DELETE /v1/uploads/{upload_id}": Example(),
    "POST /v1/uploads/{upload_id}/preview": Example(_PREVIEW, {}),
    "POST /v1/categories": Example(
        {**_OWN, "names": ["food", "staff"], "text": None, "warning": None},
        {"typed": "food; staff"},
    ),
    "POST /v1/jobs": Example(
        _STATUS, {"files": [{"upload": "$UPLOAD", "text_column": ["review"]}], **_OWN}
    ),
    "POST /v1/files": Example(_STATUS, query="name=reviews.csv&table=csv", file="reviews.csv"),
    "GET /v1/files/{job_id}": Example(_STATUS),
    "DELETE /v1/files/{job_id}": Example(),
    "GET /v1/files/{job_id}/review": Example(_overview(0)),
    "GET /v1/files/{job_id}/quotes": Example(
        {"total": 6, "quotes": [_QUOTE | {"opinion": _OPINION.to_dict()}]},
        query="category=staff&feeling=negative&limit=1",
    ),
    "POST /v1/files/{job_id}/changes": Example(
        _overview(1, "host"), {"action": "add_keyword", "category": "staff", "keyword": "host"}
    ),
    "DELETE /v1/files/{job_id}/changes/last": Example(_overview(2)),
    "GET /v1/files/{job_id}/report": Example(saved="report.html"),
    "GET /v1/files/{job_id}/table": Example(query="format=xlsx", saved="opinions.xlsx"),
    "GET /v1/files/{job_id}/codebook": Example(saved="codebook.toml"),
    "GET /health": Example({"status": "ok", "version": __version__, "model": _MODEL, "waiting": 0}),
}
