"""`aspectra evaluate`."""

from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from aspectra.cli.console import ConsoleMonitor, shown
from aspectra.cli.options import (
    CategoriesOption,
    DeviceOption,
    LinkerOption,
    ModelOption,
    ThreadsOption,
)

if TYPE_CHECKING:
    from rich.table import Table

    from aspectra.evaluation.evaluation import Evaluation
    from aspectra.evaluation.faithfulness import Faithfulness
    from aspectra.evaluation.feedback import FeedbackScores
    from aspectra.evaluation.scores import Interval, LabelScore


def evaluate(
    labels: Annotated[
        str, typer.Argument(metavar="LABELS", help="A labelled file, or a benchmark's name.")
    ],
    model: ModelOption = None,
    against: Annotated[
        str | None, typer.Option(metavar="DIR", help="Compare with this model, example by example.")
    ] = None,
    categories: CategoriesOption = "auto",
    explain: Annotated[
        bool, typer.Option("--explain", help="Measure how faithful explanations are.")
    ] = False,
    linker: LinkerOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = "cpu",
    json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Score a model on labelled data."""
    from aspectra.evaluation import api
    from aspectra.result import to_json

    result = api.evaluate(
        labels,
        model=model,
        against=against,
        categories=categories,
        explain=explain,
        linker=linker or "offline",
        threads=threads,
        device=device,
        monitor=ConsoleMonitor(),
    )
    if json:
        print(to_json(result.to_dict(), indent=2))
    else:
        _show(result)
        _show_comparison(result)
        if result.explanations:
            _show_faithfulness(result.explanations)


def _show(result: "Evaluation") -> None:
    from aspectra.cli.display import plain_table

    scores = plain_table("Score", "%", "95% interval", "Precision", "Recall", "Gold")

    def add(title: str, value: float, interval: "Interval", *rest: str) -> None:
        scores.add_row(title, f"{value:.2f}", _between(interval), *rest)

    if given := result.given_terms:
        count = f"{given.count:,}"
        add("Given terms: accuracy", given.accuracy, given.accuracy_interval, "", "", count)
        add("Given terms: macro-F1", given.macro_f1, given.macro_f1_interval, "", "", count)
    for title, score in (
        ("Terms: F1", result.terms),
        ("Terms + polarity: F1", result.terms_with_polarity),
        ("Categories + polarity: F1", result.categories),
        ("  with opinion-free texts", result.categories_all_sentences),
    ):
        if score:
            add(title, score.f1, score.f1_interval, *_details(score))
    if feedback := result.feedback:
        _add_feedback(scores, feedback)
    for title, share in (
        ("Complaints found", result.complaints_found),
        ("Opinion-free texts with no category", result.opinion_free_left_alone),
        ("Given terms' expressions: exact", result.expressions_exact),
        ("  overlapping", result.expressions_overlapping),
    ):
        if share:
            scores.add_row(title, f"{share.percent:.2f}", "", "", "", f"{share.count:,}")

    console = Console()
    scheme = f", scheme {result.scheme}" if result.scheme else ""
    console.print(shown(f"Model {result.model}{scheme}, {result.examples:,} examples"), scores)
    for title, detail in (
        ("Given terms", result.given_terms),
        ("Terms + polarity", result.terms_with_polarity),
        ("Categories + polarity", result.categories),
    ):
        if detail:
            table = plain_table(title, "F1", "Precision", "Recall", "Gold")
            for name, s in sorted(detail.labels.items(), key=lambda pair: -pair[1].gold):
                shares = (f"{share:.2f}" for share in (s.f1, s.precision, s.recall))
                table.add_row(shown(name), *shares, f"{s.gold:,}")
            console.print(table)
    gaps = ", ".join(f"{kind} {gap:.3f}" for kind, gap in result.calibration_error.items())
    console.print(f"Expected calibration error of confidence: {gaps or 'no opinions'}")


def _add_feedback(table: "Table", feedback: "FeedbackScores") -> None:
    from aspectra.evaluation.scores import Retrieval

    for title, score in (
        ("Praise and complaints: F1", feedback.opinions),
        ("  complaints alone", feedback.complaints),
        ("Texts with a request: F1", feedback.requests),
        ("Pairs sharing a topic: F1", feedback.topics),
    ):
        if score:
            interval = _between(score.f1_interval) if isinstance(score, Retrieval) else ""
            table.add_row(title, f"{score.f1:.2f}", interval, *_details(score))


def _between(interval: "Interval") -> str:
    return f"{interval[0]:.1f} to {interval[1]:.1f}"


def _details(score: "LabelScore") -> tuple[str, str, str]:
    return f"{score.precision:.2f}", f"{score.recall:.2f}", f"{score.gold:,}"


def _show_comparison(result: "Evaluation") -> None:
    from aspectra.cli.display import plain_table

    other = result.comparison
    if result.errors_by_link:
        errors = plain_table("Wrong, of the given terms", *result.errors_by_link)
        rows = [(result.model, result.errors_by_link)]
        rows += [(other.model, other.errors_by_link)] if other and other.errors_by_link else []
        for name, kinds in rows:
            errors.add_row(shown(name), *(f"{e.wrong:,} of {e.count:,}" for e in kinds.values()))
        Console().print(errors)
    if other:
        table = plain_table(
            "Right", "Both", "Only this", "Only the other", "Neither", "McNemar's p"
        )
        for title, each in (("Given terms", other.given_terms), ("Whole texts", other.categories)):
            if each:
                counts = (each.both, each.only_this, each.only_other, each.neither)
                table.add_row(title, *(f"{count:,}" for count in counts), f"{each.p_value:g}")
        Console().print(shown(f"Against {other.model}"), table)


def _show_faithfulness(found: "Faithfulness") -> None:
    from aspectra.cli.display import plain_table

    accuracy = plain_table("Predicting with", "Accuracy")
    for way, share in found.accuracy.items():
        accuracy.add_row(way.replace("_", " "), f"{share:.2f}")
    deletions = plain_table("Three words deleted", "Positive and negative flipped", "Accuracy")
    for method, each in found.deletions.items():
        deletions.add_row(method.replace("_", " "), f"{each.flipped:.2f}", f"{each.accuracy:.2f}")
    predictors = plain_table("Mode predictor", "Precision", "Recall", "Flips")
    for part, score in found.predictors.items():
        predictors.add_row(part, f"{score.precision:.2f}", f"{score.recall:.2f}", f"{score.gold:,}")
    modes = plain_table("Modes", *found.modes["shown"])
    for kind, counts in found.modes.items():
        modes.add_row(kind, *(f"{count:,}" for count in counts.values()))
    title = f"\nExplanations of {found.terms:,} given terms"
    Console().print(title, accuracy, deletions, predictors, modes)
