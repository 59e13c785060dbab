"""`aspectra.add_opinions`: a Spark DataFrame in, and the same with a column of opinions out."""

import atexit
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.errors import (
    InputError,
    ModelError,
    check_confidence,
    did_you_mean,
    require_extra,
)
from aspectra.model.folder import NAMED, load_model, locate_model
from aspectra.model.guess_scheme import guess_scheme
from aspectra.model.manifest import MANIFEST
from aspectra.model.model import Model, Scheme
from aspectra.model.schemes import Categories, is_auto, resolve_scheme
from aspectra.result import finish
from aspectra.system.atomic import replacing
from aspectra.system.paths import StrPath
from aspectra.tables.profile import SAMPLE_SIZE

_SPAN = "text: string, start: int, end: int"
_ENTITY = "id: string, label: string"
_OPINION = (
    f"aspect: struct<{_SPAN}>, category: string, polarity: string, confidence: double, "
    f"sentence: struct<{_SPAN}>, expression: struct<{_SPAN}>, entity: struct<{_ENTITY}>, "
    f"explanation: struct<words: array<struct<{_SPAN}, score: double>>, "
    f"entities: array<struct<{_ENTITY}, score: double>>, mode: string>, "
    "topic: string, request: boolean"
)
# The opinions in one of Spark's batches of 10,000 reviews would take more memory than the model.
_ROWS_AT_ONCE = 1000


def add_opinions(
    frame: Any,
    text_column: str,
    *,
    output_column: str = "opinions",
    model: StrPath | None = None,
    categories: Categories = None,
    explain: bool = False,
    min_confidence: float = 0.0,
) -> Any:
    """`frame` with two more columns: the opinions, and the same name with "_error".

    A null text has null opinions. So has one that cannot be analysed, and its error says why.

    Args:
        frame: A Spark DataFrame.
        text_column: The name of its column of texts.
        output_column: The name for the opinions.
        model: "fast", a folder on the driver, or a Hugging Face id. By default, the bundled model.
        categories: As for `Analyzer.load`, or "auto" to pick a scheme by the first texts.
        explain: Add the words and entities behind each opinion.
        min_confidence: Leave out opinions that are less sure than this, from 0 to 1.
    """
    require_extra("spark", "add_opinions", "pyspark", "pandas", "pyarrow")
    import pandas
    from pyspark.sql.functions import col
    from pyspark.sql.pandas.functions import pandas_udf

    check_confidence(min_confidence)
    error, both = f"{output_column}_error", "__aspectra"
    texts = _text_column(frame, text_column, new=[output_column, error])
    folder, name = locate_model(model)
    loaded = load_model(folder)
    if is_auto(categories):
        sample = frame.where(texts.isNotNull()).select(texts).take(SAMPLE_SIZE)
        scheme = guess_scheme(loaded, (text for (text,) in sample))
    else:
        scheme = resolve_scheme(loaded, categories)
    pipeline = Pipeline(loaded, scheme, 1, explain)
    pipeline.check_ability(classify=False)
    source = name if folder in NAMED.values() else _ship(frame.sparkSession, folder, loaded)
    order = _Order(source, loaded.checksum, pipeline.scheme, explain, min_confidence)

    def analyse(batches: Iterator[pandas.Series]) -> Iterator[pandas.DataFrame]:
        for batch in batches:
            rows = order.rows([text if isinstance(text, str) else None for text in batch])
            while some := list(islice(rows, _ROWS_AT_ONCE)):
                yield pandas.DataFrame(some, columns=["opinions", "error"], dtype=object)

    declare: Any = pandas_udf
    function = declare(analyse, f"opinions: array<struct<{_OPINION}>>, error: string")
    # Spark would otherwise run the model again for a filter on its result.
    found = frame.withColumn(both, function.asNondeterministic()(texts))
    return found.withColumns({output_column: col(both).opinions, error: col(both).error}).drop(both)


def _text_column(frame: Any, column: str, *, new: list[str]) -> Any:
    from pyspark.sql.types import CharType, StringType, VarcharType

    if not hasattr(type(frame), "sparkSession"):
        raise InputError(
            f"add_opinions takes a Spark DataFrame, not {type(frame)}. "
            "For pandas or Polars, call analyze_column."
        )
    if column not in frame.columns:
        hint = did_you_mean(str(column), frame.columns)
        raise InputError(f"The frame has no column {column!r}.{hint}")
    if not isinstance(kind := frame.schema[column].dataType, StringType | VarcharType | CharType):
        raise InputError(f"The column '{column}' holds {kind.simpleString()}, not text. Cast it.")
    # Spark's names ignore letter case.
    if taken := [name for name in frame.columns if name.lower() in map(str.lower, new)]:
        raise InputError(f"The frame already has a column '{taken[0]}'. Set output_column.")
    return frame[f"`{column.replace('`', '``')}`"]


def _ship(session: Any, folder: Path, model: Model) -> str:
    """Have Spark unpack the model on every executor, under the name that this returns."""
    try:
        context = session.sparkContext
    except (AttributeError, NotImplementedError):
        raise InputError("Your own model needs a classic session, not Spark Connect.") from None
    archive = _staging() / f"aspectra-{model.checksum}.zip"
    if not archive.exists():
        with replacing(archive) as partial, zipfile.ZipFile(partial, "w") as packed:
            for name in (MANIFEST, *model.manifest.checksums):
                packed.write(folder / Path(name).name, Path(name).name)
    context.addArchive(str(archive))
    return archive.name


@cache
def _staging() -> Path:
    """Executors that start later fetch the archives from here."""
    folder = tempfile.mkdtemp(prefix="aspectra-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


@dataclass(frozen=True)
class _Order:
    """What a task needs to know. The driver has resolved the scheme, since it may be in a file."""

    source: str  # the name of a model in the package, or of an archive
    checksum: str
    scheme: Scheme | None
    explain: bool
    min_confidence: float

    def rows(self, texts: list[str | None]) -> Iterator[tuple[list[Any] | None, str | None]]:
        from pyspark import TaskContext

        task = TaskContext.get()
        model = _worker_model(self.source, self.checksum)
        pipeline = Pipeline(model, self.scheme, int(task.cpus()) if task else 1, self.explain)
        results = pipeline.run(Request(text or "") for text in texts)
        for text, found in zip(texts, results, strict=True):
            analysis, error = finish(text or "", found, self.min_confidence)
            opinions = [opinion.to_dict() for opinion in analysis.opinions]
            yield None if text is None or error else opinions, error


@cache
def _worker_model(source: str, checksum: str) -> Model:
    """Spark keeps a Python worker between tasks, so each loads a model once."""
    from pyspark import SparkFiles

    model = load_model(NAMED.get(source) or Path(SparkFiles.get(source)))
    if model.checksum != checksum:
        raise ModelError(
            "A worker's bundled model is not the driver's. Install one version of Aspectra on all."
        )
    return model
