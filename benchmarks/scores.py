"""Print the bundled model's test scores as the table in docs/scores.md.

python benchmarks/scores.py [MODEL]
"""

import sys

from aspectra import evaluate


def main() -> None:
    model = sys.argv[1] if len(sys.argv) > 1 else None
    rows: dict[str, list[str]] = {}

    def add(title: str, value: float, interval: tuple[float, float]) -> None:
        rows.setdefault(title, []).append(f"{value:.1f} ({interval[0]:.1f} to {interval[1]:.1f})")

    for domain in ("laptops", "restaurants"):
        terms = evaluate(f"semeval-2014-{domain}", model=model, categories=domain)
        categories = evaluate(f"semeval-2016-{domain}", model=model, categories=domain)
        if given := terms.given_terms:
            add("2014, given terms: accuracy", given.accuracy, given.accuracy_interval)
            add("2014, given terms: macro-F1", given.macro_f1, given.macro_f1_interval)
        for title, score in {
            "2014, terms: F1": terms.terms,
            "2014, terms + polarity: F1": terms.terms_with_polarity,
            "2016, categories + polarity: F1": categories.categories,
            "2016, the same with opinion-free sentences": categories.categories_all_sentences,
        }.items():
            if score:
                add(title, score.f1, score.f1_interval)
        for title, gap in {
            "2014, calibration error, named aspects": terms.calibration_error["named"],
            "2014, calibration error, found terms": terms.calibration_error["term"],
            "2016, calibration error, implied categories": categories.calibration_error["implied"],
        }.items():
            rows.setdefault(title, []).append(f"{gap:.3f}")

    print("| SemEval test set | Laptops | Restaurants |\n|---|---|---|")
    for title, cells in rows.items():
        print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
