"""Jobs on uploaded files. Each has a temporary folder, and a lane at the shared workers."""

import logging
import os
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from aspectra.analysis.pipeline import Pipeline
from aspectra.codebook.codebook import Codebook
from aspectra.discovery.draft import draft_codebook
from aspectra.errors import AspectraError, InputError
from aspectra.jobs.options import Options
from aspectra.model.guess_scheme import guess_scheme
from aspectra.monitor import Monitor
from aspectra.server.categories import Given, as_codebook, scheme_labels, understood
from aspectra.server.decisions import Decisions
from aspectra.server.downloads import Downloads
from aspectra.server.file_schemas import FileSettings, FileStatus, State, TableFormat
from aspectra.server.job_files import JobFile
from aspectra.server.limits import Limits, Refusal
from aspectra.server.review import Review
from aspectra.server.turns import Lane, Workers
from aspectra.server.uploads import Upload
from aspectra.server.wording import plainly
from aspectra.system.cores import lending

_log = logging.getLogger("aspectra.server")


class _Cancelled(BaseException):
    pass


@dataclass(frozen=True, kw_only=True)
class Order:
    """With a `table` format, that table and the report are ready when the job is done."""

    files: Sequence[tuple[Upload, FileSettings]]
    categories: Given | None
    explain: bool
    table: TableFormat | None = None
    codebook_text: str | None = None
    discover: bool = False
    compare_files: bool = False


class FileJob(Monitor):
    """`review` and `downloads` are there once its state is "done"."""

    review: Review
    downloads: Downloads

    def __init__(self, root: Path, order: Order, limits: Limits, lane: Lane) -> None:
        self.id = secrets.token_urlsafe(16)
        self.order, self.lane, self._limits, self._root = order, lane, limits, root
        self.folder = root / self.id
        self._paths: dict[str, Path] = {}
        for number, (upload, _) in enumerate(order.files, 1):
            name = upload.path.name
            path = self.folder / str(number) / name
            path.parent.mkdir(parents=True)
            os.link(upload.path, path)  # the upload may expire first
            self._paths[f"{name} ({number})" if name in self._paths else name] = path
        self.state: State = "waiting"
        self.error: str | None = None
        self.used = time.monotonic()
        self._notes: list[str] = []
        self._about = ""
        self._step, self._done = "Waiting", 0
        self._total: int | None = None

    @property
    def has_ended(self) -> bool:
        return self.state in ("done", "failed")

    @property
    def is_corrected(self) -> bool:
        return self.state == "done" and bool(self.review.changes)

    def status(self) -> FileStatus:
        return FileStatus(
            id=self.id,
            state=self.state,
            done=self._done,
            total=self._total,
            notes=[plainly(note, self._root) for note in dict.fromkeys(self._notes[:])],
            error=self.error and plainly(self.error, self._root),
            files=list(self._paths),
            step=self._step,
            kept_seconds=int(self._limits.kept_seconds),
        )

    def note(self, message: str) -> None:
        self._notes.append(self._about + message)

    warn = note

    @contextmanager
    def task(
        self, title: str, *, total: int, unit: str, done: int = 0
    ) -> Iterator[Callable[[int], None]]:
        if self._total is None:  # that of the analysis is over all the files
            self._total = total

        def advance(amount: int) -> None:
            self._check_wanted()
            self._done += amount

        yield advance

    def run(self, pipeline: Pipeline, default: Given) -> None:
        order, model = self.order, pipeline.model
        self._begin("Reading")
        categories = understood(model, order.categories, self) if order.categories else default
        files = list(self._settle())
        total = sum(file.total for file in files)
        if total > self._limits.file_texts:
            raise InputError(
                f"There are {total:,} texts, and the service takes {self._limits.file_texts:,} at "
                "a time. Split them, or use the command, which has no limit."
            )
        options = Options(
            model=model, explain=order.explain, threads=pipeline.threads, monitor=self
        )
        text = order.codebook_text
        if order.discover:
            self._begin("Finding the categories")
            requests = (request for file in files for request in file.requests(options))
            found = draft_codebook(pipeline, requests, self)
            categories, text = found.codebook, found.to_toml()
        elif len(files) > 1:
            categories = self._for_all(categories, files, pipeline)
        self._begin("Analysing", total)
        stored = {file.name: file.path.parent.with_suffix(".jsonl") for file in files}
        for file in files:
            with self._naming(file.name), stored[file.name].open("wb") as stream:
                summary = file.analyse(stream, replace(options, categories=categories))
        codebook = as_codebook(categories, summary.scheme)
        built_in = scheme_labels(model).get((codebook.extends or "").lower(), {})
        self.review = Review(stored, summary, Decisions(codebook, built_in))
        self.downloads = Downloads(
            self.review, files, self.folder, order.explain, order.compare_files, text
        )
        if order.table:
            self._step = "Writing the report and the table"
            self.downloads.table(order.table)
            self.downloads.report()

    def _settle(self) -> Iterator[JobFile]:
        for (name, path), (_, settings) in zip(self._paths.items(), self.order.files, strict=True):
            with self._naming(name):
                yield JobFile.settle(name, path, settings, self._limits, self)

    def _for_all(self, categories: Given, files: Sequence[JobFile], pipeline: Pipeline) -> Given:
        """Each file would otherwise be given the scheme that suits it alone."""
        scheme = guess_scheme(pipeline.model, [text for file in files for text in file.sample])
        if scheme and isinstance(categories, Codebook):
            return as_codebook(categories, scheme.info.name)
        if scheme and categories == "auto":
            self.note(f"Chose the '{scheme.info.name}' categories; --categories changes it.")
            return scheme.info.name
        return categories

    @contextmanager
    def _naming(self, name: str) -> Iterator[None]:
        """Among several files, a note or an error says which it is about."""
        self._check_wanted()
        self._about = f"{name}: " if len(self._paths) > 1 else ""
        try:
            yield
        except AspectraError as error:
            raise InputError(f"{self._about}{error}") from None
        finally:
            self._about = ""

    def _begin(self, step: str, total: int | None = None) -> None:
        self._step, self._done, self._total = step, 0, total

    def _check_wanted(self) -> None:
        if self.lane.cancelled:
            raise _Cancelled


class FileJobs:
    """`categories` are for the jobs that name none."""

    def __init__(
        self, root: Path, pipeline: Pipeline, categories: Given, limits: Limits, workers: Workers
    ) -> None:
        self._root, self._pipeline, self._categories = root, pipeline, categories
        self._limits, self._workers = limits, workers
        self._jobs: dict[str, FileJob] = {}
        self._lock = threading.RLock()
        # A cancelled job may be slow to notice, and should not keep the next one waiting.
        self._threads = ThreadPoolExecutor(2 * limits.unfinished_files, "aspectra-files")

    def check_room(self) -> None:
        with self._lock:
            jobs = self._jobs.values()
            if sum(not job.has_ended for job in jobs) >= self._limits.unfinished_files:
                raise Refusal(429, "Too many files are being analysed. Try again when one is done.")
            if (
                sum(job.is_corrected or not job.has_ended for job in jobs)
                >= self._limits.kept_files
            ):
                raise Refusal(429, "Too many corrected results are kept. Delete one, or try later.")

    def start(self, order: Order) -> FileJob:
        with self._lock:
            self.sweep()
            self.check_room()
            if len(self._jobs) >= self._limits.kept_files:  # corrections never make way
                spare = [job for job in self._jobs.values() if job.has_ended]
                self.remove(min(spare, key=lambda job: (job.is_corrected, job.used)))
            job = FileJob(self._root, order, self._limits, Lane(self._workers))
            self._jobs[job.id] = job
        self._threads.submit(self._run, job)
        return job

    def find(self, job_id: str) -> FileJob:
        if (job := self._jobs.get(job_id)) is None:
            raise Refusal(404, "There is no such job, or it has expired. Send the file again.")
        job.used = time.monotonic()
        return job

    def finished(self, job_id: str) -> FileJob:
        if (job := self.find(job_id)).state != "done":
            raise Refusal(409, f"The job's state is '{job.state}', so it has no results.")
        return job

    def remove(self, job: FileJob) -> None:
        with self._lock:
            job.lane.cancel()
            self._jobs.pop(job.id, None)
            if hasattr(job, "review"):
                job.review.close()
            if job.state != "running":
                shutil.rmtree(job.folder, ignore_errors=True)

    def sweep(self) -> None:
        with self._lock:
            for job in list(self._jobs.values()):
                if job.has_ended and time.monotonic() - job.used > self._limits.kept_seconds:
                    self.remove(job)

    def close(self) -> None:
        for job in list(self._jobs.values()):
            self.remove(job)
        # A job may be slow to notice, and the reviews must be gone even if the process is killed.
        shutil.rmtree(self._root, ignore_errors=True)
        self._threads.shutdown(cancel_futures=True)
        shutil.rmtree(self._root, ignore_errors=True)

    def _run(self, job: FileJob) -> None:
        with self._lock:
            if job.lane.cancelled:
                return
            job.state = "running"
        try:
            with lending(job.lane):
                job.run(self._pipeline, self._categories)
        except AspectraError as error:
            job.error = str(error)
        except (Exception, _Cancelled) as error:
            job.error = "The analysis failed."
            if not job.lane.cancelled:
                _log.error("A file's job failed with %s.", type(error).__name__)
        with self._lock:
            job.state, job.used = "failed" if job.error else "done", time.monotonic()
            if job.error or job.lane.cancelled:
                shutil.rmtree(job.folder, ignore_errors=True)
