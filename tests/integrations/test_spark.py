import os
import shutil
import sys

import pandas
import pytest

from aspectra import Analyzer, AspectraError, add_opinions
from aspectra.analysis.pipeline import MAX_CHARACTERS

from helpers import ROOT, TINY_EXPLAINED, blocks, skip

TEXTS = [
    "Great pizza 🍕, but the waiter was rude.",
    None,
    "",
    "The soup was awful. Our staff is very lovely.",
    "x" * (MAX_CHARACTERS + 1),
    *(f"The {thing} was great today." for thing in ("soup", "pizza", "wine", "staff")),
    "N/A",
    None,
]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    """Two executors, each its own process, which talk over loopback alone."""
    if not shutil.which("java") and "JAVA_HOME" not in os.environ:
        skip("needs Java 17 or newer")
    import pyspark

    scratch = tmp_path_factory.mktemp("spark")
    # The executors write their logs under Spark's home.
    (scratch / "home").mkdir()
    for part in ("bin", "jars", "python"):
        (scratch / "home" / part).symlink_to(f"{pyspark.__path__[0]}/{part}")
    (scratch / "home/RELEASE").touch()
    variables = {
        "SPARK_HOME": str(scratch / "home"),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.13",
        "PYSPARK_PYTHON": sys.executable,
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # a quicker start
    }
    settings = {
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": str(scratch / "tables"),
        "spark.sql.execution.arrow.maxRecordsPerBatch": "2",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "180s",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        builder = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]")
        with builder.config(map=settings | {"spark.cores.max": "2"}).getOrCreate() as session:
            yield session


@pytest.fixture(scope="module")
def reviews(spark):
    rows = spark.sparkContext.parallelize(list(enumerate(TEXTS)), 4)
    return spark.createDataFrame(rows, "id: int, `the.text`: string")


def expected(analyzer, least=0.0, **options):
    return [
        None
        if text is None or len(text) > MAX_CHARACTERS
        else [
            o.to_dict() for o in analyzer.analyze(text, **options).opinions if o.confidence >= least
        ]
        for text in TEXTS
    ]


def test_two_executors_give_what_one_process_does_and_load_the_model_once(reviews, analyzer):
    from pyspark.sql.functions import pandas_udf

    @pandas_udf("worker: int, loads: int, reuses: int")
    def loading(ids: pandas.Series) -> pandas.DataFrame:
        from aspectra.integrations.spark import _worker_model

        facts = [os.getpid(), _worker_model.cache_info().misses, _worker_model.cache_info().hits]
        return pandas.DataFrame([facts] * len(ids), columns=["worker", "loads", "reuses"])

    found = add_opinions(reviews, "the.text", categories="restaurants")
    assert found.columns == ["id", "the.text", "opinions", "opinions_error"]
    rows = [row.asDict(True) for row in found.collect()]
    assert [row["the.text"] for row in rows] == TEXTS
    assert [row["opinions"] for row in rows] == expected(analyzer)
    assert [row["id"] for row in rows if row["opinions_error"]] == [4]
    assert "the limit for one review" in rows[4]["opinions_error"]
    workers = {facts for (facts,) in reviews.select(loading("id")).collect()}
    assert [each.loads for each in workers] == [1, 1]
    # The quicker worker may take every partition but one.
    assert any(each.reuses for each in workers)


def test_a_model_and_categories_that_only_the_driver_has(reviews, tmp_path):
    folder = shutil.copytree(TINY_EXPLAINED, tmp_path / "model")
    (tmp_path / "topics.txt").write_text("food\nservice\n")
    own = Analyzer.load(folder, categories=tmp_path / "topics.txt")
    options = {"categories": tmp_path / "topics.txt", "explain": True, "min_confidence": 0.5}
    found = add_opinions(reviews, "the.text", output_column="said", model=folder, **options)
    shutil.rmtree(tmp_path)
    said = [row.asDict(True)["said"] for row in found.collect()]
    assert said == expected(own, 0.5, explain=True)
    assert said[3][0]["explanation"]


def test_the_fast_model_is_opened_from_each_executors_own_package(reviews):
    found = add_opinions(reviews.where("id = 0"), "the.text", model="fast").first().asDict(True)
    assert found["opinions"] == expected(Analyzer.load("fast"))[0]


def test_auto_samples_the_frame_and_a_filter_does_not_run_the_model_twice(reviews, capsys):
    found = add_opinions(reviews.where("id = 0"), "the.text", categories="auto")
    complaints = found.selectExpr("inline(opinions)").where("polarity = 'negative'")
    assert complaints.first().category == "SERVICE#GENERAL"
    found.where("size(opinions) > 0 and opinions_error is null").explain()
    assert capsys.readouterr().out.count("ArrowEvalPython") == 1


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("the_text", {}, "no column 'the_text'. Did you mean 'the.text'"),
        ("id", {}, "holds int, not text"),
        ("the.text", {"output_column": "ID"}, "already has a column 'id'"),
        ("the.text", {"model": "./nowhere"}, "no model folder"),
        ("the.text", {"min_confidence": 50}, "from 0 to 1"),
    ],
)
def test_a_mistake_is_named_on_the_driver(reviews, column, options, message):
    with pytest.raises(AspectraError, match=message):
        add_opinions(reviews, column, **options)


def test_another_kind_of_frame_is_sent_to_its_own_call():
    with pytest.raises(AspectraError, match="call analyze_column"):
        add_opinions(pandas.DataFrame({"text": ["Good."]}), "text")


def test_the_documented_example_runs(spark, capsys):
    [code] = blocks(ROOT / "docs/spark.md", "python")
    exec(code, {})
    assert "SERVICE#GENERAL" in capsys.readouterr().out
