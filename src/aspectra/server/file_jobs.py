"""Uploaded files: each is a job, run one at a time in a temporary folder of its own."""

import logging
import re
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from aspectra.analysis.pipeline import Pipeline
from aspectra.errors import AspectraError, InputError
from aspectra.jobs.options import Options
from aspectra.jobs.plan import run_file
from aspectra.model.schemes import Categories
from aspectra.monitor import Monitor
from aspectra.server.limits import MAX_CATEGORIES, Limits, Refusal
from aspectra.server.schemas import FileOptions, FileStatus
from aspectra.tables.source import open_source

_log = logging.getLogger("aspectra.server")


class _Cancelled(BaseException):
    pass


class Upload(Monitor):
    def __init__(self, root: Path, options: FileOptions, limits: Limits) -> None:
        self.id = secrets.token_urlsafe(16)
        self.options, self._limits = options, limits
        self.folder = root / self.id
        name = re.sub(r"[^\w .()-]", "_", re.split(r"[/\\]", options.name)[-1]).strip(" .")
        self.file = self.folder / "in" / (name[-60:] or "reviews")
        self.file.parent.mkdir(parents=True)
        self.table = self.folder / f"opinions.{options.table}"
        self.report = self.folder / "report.html"
        self.state: Literal["waiting", "running", "done", "failed"] = "waiting"
        self.error: str | None = None
        self.ended: float | None = None
        self.cancelled = False
        self._notes: list[str] = []
        self._done = 0
        self._total: int | None = None

    def status(self) -> FileStatus:
        return FileStatus(
            id=self.id,
            state=self.state,
            done=self._done,
            total=self._total,
            notes=list(map(self._public, self._notes)),
            error=self.error and self._public(self.error),
        )

    def note(self, message: str) -> None:
        self._notes.append(message)

    warn = note

    @contextmanager
    def task(
        self, title: str, *, total: int, unit: str, done: int = 0
    ) -> Iterator[Callable[[int], None]]:
        if total > self._limits.file_texts:
            raise InputError(
                f"The file has {total:,} texts, and the service takes {self._limits.file_texts:,}. "
                "Use `aspectra analyze`, which has no limit."
            )
        self._total = total

        def advance(amount: int) -> None:
            if self.cancelled:
                raise _Cancelled
            self._done += amount

        yield advance

    def check_size(self) -> None:
        """A small gzip file can hold more than any disk."""
        size = 0
        with open_source(self.file) as source, source.binary() as stream:
            while chunk := stream.read(1 << 20):
                if (size := size + len(chunk)) > self._limits.unpacked_bytes:
                    limit = self._limits.unpacked_bytes / 1e6
                    raise InputError(f"Unpacked, the file is over the limit of {limit:g} MB.")

    def _public(self, message: str) -> str:
        """Without the server's paths, and with flags as the route spells them."""
        message = message.replace(str(self.file), self.file.name).replace(str(self.folder), "")
        message = re.sub(r"--(\w+(?:-\w+)?)", lambda m: m[1].replace("-", "_"), message)
        return message.encode(errors="replace").decode()


class Uploads:
    """`categories` are for the files that name none."""

    def __init__(self, pipeline: Pipeline, categories: Categories, limits: Limits) -> None:
        self._pipeline, self._categories, self._limits = pipeline, categories, limits
        self._root = Path(tempfile.mkdtemp(prefix="aspectra-serve-"))
        self._jobs: dict[str, Upload] = {}
        self._lock = threading.RLock()
        self._worker = ThreadPoolExecutor(1, "aspectra-files")

    def admit(self, options: FileOptions) -> Upload:
        """A job whose file is still to be written. Then `start` or `remove` it."""
        with self._lock:
            self.sweep(room=1)
            if (
                sum(job.ended is None for job in self._jobs.values())
                >= self._limits.unfinished_files
            ):
                raise Refusal(429, "Too many files are waiting. Try again when one is done.")
            job = Upload(self._root, options, self._limits)
            self._jobs[job.id] = job
        return job

    def start(self, job: Upload) -> None:
        self._worker.submit(self._run, job)

    def find(self, job_id: str) -> Upload:
        if (job := self._jobs.get(job_id)) is None:
            raise Refusal(404, "There is no such job, or it has expired. Send the file again.")
        return job

    def remove(self, job: Upload) -> None:
        with self._lock:
            job.cancelled = True
            self._jobs.pop(job.id, None)
            if job.state != "running":
                shutil.rmtree(job.folder, ignore_errors=True)

    def sweep(self, *, room: int = 0) -> None:
        """Remove the finished jobs that are too old, or too many."""
        with self._lock:
            for job in list(self._jobs.values()):
                if job.ended is not None and (
                    time.monotonic() - job.ended > self._limits.kept_seconds
                    or len(self._jobs) + room > self._limits.kept_files
                ):
                    self.remove(job)

    def close(self) -> None:
        for job in list(self._jobs.values()):
            self.remove(job)
        # A job may be slow to notice, and the reviews must be gone even if the process is killed.
        shutil.rmtree(self._root, ignore_errors=True)
        self._worker.shutdown(cancel_futures=True)
        shutil.rmtree(self._root, ignore_errors=True)

    def _run(self, job: Upload) -> None:
        with self._lock:
            if job.cancelled:
                return
            job.state = "running"
        try:
            job.check_size()
            run_file(job.file, job.table, self._options(job))
        except AspectraError as error:
            job.error = str(error)
        except (Exception, _Cancelled) as error:
            job.error = "The analysis failed."
            if not job.cancelled:
                _log.error("A file's job failed with %s.", type(error).__name__)
        with self._lock:
            job.state, job.ended = "failed" if job.error else "done", time.monotonic()
            shutil.rmtree(job.folder if job.cancelled else job.file.parent, ignore_errors=True)

    def _options(self, job: Upload) -> Options:
        asked, model = job.options, self._pipeline.model
        categories = asked.categories or self._categories
        # A list is never taken for a file's name.
        if asked.categories and asked.categories.lower() not in ("auto", *model.schemes):
            categories = [name.strip() for name in asked.categories.split(",") if name.strip()]
            if len(categories) > MAX_CATEGORIES:
                raise InputError(f"The service takes at most {MAX_CATEGORIES} categories.")
        elif asked.categories:
            categories = asked.categories.lower()
        return Options(
            report=job.report,
            by=asked.by,
            date_column=asked.date_column,
            rating_column=asked.rating_column,
            date_order=asked.date_order,
            sheet=asked.sheet,
            encoding=asked.encoding,
            text_column=asked.text_column,
            model=model,
            categories=categories,
            explain=asked.explain,
            threads=self._pipeline.threads,
            monitor=job,
        )
