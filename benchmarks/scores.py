"""Print a model's test scores as the tables in docs/scores.md.

python benchmarks/scores.py [MODEL]
"""

import sys
from collections.abc import Callable

from aspectra import evaluate
from aspectra.evaluation.evaluation import Evaluation, Share
from aspectra.evaluation.scores import Retrieval

# Each column's title, test set and scheme.
TERMS = [
    ("SemEval-14 laptops", "semeval-2014-laptops", "laptops"),
    ("SemEval-14 restaurants", "semeval-2014-restaurants", "restaurants"),
    ("MAMS", "mams-terms", "restaurants"),
]
CATEGORIES = [
    ("SemEval-16 laptops", "semeval-2016-laptops", "laptops"),
    ("SemEval-16 restaurants", "semeval-2016-restaurants", "restaurants"),
    ("OATS hotels", "oats-hotels", "hotels"),
    ("Phone-ASQP", "phone-asqp", "phones"),
]
GENERAL = [(title, labels, "general") for title, labels, _ in CATEGORIES]
GENERAL.append(("OATS groceries", "oats-groceries", "general"))
Rows = dict[str, Callable[[Evaluation], str]]


def spread(value: float, interval: tuple[float, float]) -> str:
    return f"{value:.1f} ({interval[0]:.1f} to {interval[1]:.1f})"


def f1(score: Retrieval | None) -> str:
    return spread(score.f1, score.f1_interval) if score else ""


def share(found: Share | None) -> str:
    return f"{found.percent:.1f} of {found.count:,}" if found else ""


def gap(kind: str) -> Callable[[Evaluation], str]:
    return lambda e: f"{e.calibration_error[kind]:.3f}" if kind in e.calibration_error else ""


TERM_ROWS: Rows = {
    "Given terms: accuracy": lambda e: spread(
        e.given_terms.accuracy, e.given_terms.accuracy_interval
    ),
    "Given terms: macro-F1": lambda e: spread(
        e.given_terms.macro_f1, e.given_terms.macro_f1_interval
    ),
    "Raw text, terms: F1": lambda e: f1(e.terms),
    "Raw text, terms + polarity: F1": lambda e: f1(e.terms_with_polarity),
    "Complaints found": lambda e: share(e.complaints_found),
    "Calibration error, named aspects": gap("named"),
    "Calibration error, found terms": gap("term"),
}
CATEGORY_ROWS: Rows = {
    "Categories + polarity: F1": lambda e: f1(e.categories),
    "The same with opinion-free sentences": lambda e: f1(e.categories_all_sentences),
    "Opinion-free sentences with no category": lambda e: share(e.opinion_free_left_alone),
    "Complaints found": lambda e: share(e.complaints_found),
    "Calibration error, implied categories": gap("implied"),
}
EXPRESSION_ROWS: Rows = {
    "Given terms' expressions: exact": lambda e: share(e.expressions_exact),
    "The same, overlapping": lambda e: share(e.expressions_overlapping),
}

# Most of this test set is unlabelled, which these rows would take for having no opinion.
PARTLY_LABELLED = "oats-hotels"
NEED_FULL_LABELS = [title for title in CATEGORY_ROWS if "pinion-free" in title or "error" in title]


def main() -> None:
    model = sys.argv[1] if len(sys.argv) > 1 else None
    for columns, rows in [
        (TERMS, TERM_ROWS),
        (CATEGORIES, CATEGORY_ROWS | EXPRESSION_ROWS),
        (GENERAL, CATEGORY_ROWS),
    ]:
        results = [evaluate(labels, model=model, categories=name) for _, labels, name in columns]
        print(f"| | {' | '.join(title for title, *_ in columns)} |\n|{'---|' * (len(columns) + 1)}")
        for title, cell in rows.items():
            cells = [
                "" if labels == PARTLY_LABELLED and title in NEED_FULL_LABELS else cell(result)
                for (_, labels, _), result in zip(columns, results, strict=True)
            ]
            print(f"| {title} | {' | '.join(cells)} |")
        print(flush=True)


if __name__ == "__main__":
    main()
