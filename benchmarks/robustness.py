"""Whether a term's polarity is its own, on SemEval-2014's test sentences rewritten by rule.

    python benchmarks/robustness.py [MODEL]

The three kinds of rewrite follow those of ARTS (Xing et al. 2020), but this is not that test set.
Results go to benchmarks/results/robustness.jsonl.
"""

import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from runs import record

from aspectra import Analyzer, Polarity, Span
from aspectra.corpora.benchmarks import load_corpus
from aspectra.evaluation.evaluation import Share
from aspectra.opinions import Example
from aspectra.training.augment.adjectives import OPPOSITE
from aspectra.training.augment.edits import joined, replaced

# A term, a copula, and a judgement of a word or two that ends its clause.
JUDGED = re.compile(r" (?:is|was|are|were)(?P<no>n't| not|)(?: (?!not\b)\w+){1,2}(?=[.,;!]|$)")
SHORT = 45


def negated(example: Example, index: int) -> Example | None:
    opinion = example.opinions[index]
    match = JUDGED.match(example.text, opinion.aspect.end)
    if match is None or opinion.polarity not in OPPOSITE:
        return None
    return replaced(example, *match.span("no"), "" if match["no"] else " not", keep_terms=True)


def rewrites(
    example: Example, index: int, clauses: dict[Polarity, Sequence[Example]], chance: random.Random
) -> Iterator[tuple[str, Example, Polarity]]:
    """Each rewrite's kind, its sentence, and the polarity that the term has there."""
    target = example.opinions[index]
    yield "original", example, target.polarity
    if changed := negated(example, index):
        yield "negated", changed, OPPOSITE[target.polarity]
    changed = example
    for other, opinion in enumerate(example.opinions):
        # In "the food and the wine are great", one judgement speaks for both.
        apart = (
            not re.fullmatch(
                r"[,&/ ]*(?:and|or)? ?(?:the )?",
                example.text[target.aspect.end : opinion.aspect.start],
            )
            or opinion.aspect.end < target.aspect.start
        )
        if other != index and opinion.polarity == target.polarity and apart:
            changed = negated(changed, other) or changed
    if changed is not example:
        yield "others negated", changed, target.polarity
    pool = clauses[OPPOSITE.get(target.polarity) or chance.choice(list(OPPOSITE))]
    named = [o.aspect.text.lower() for o in example.opinions]
    pool = [clause for clause in pool if not any(name in clause.text.lower() for name in named)]
    added = chance.sample(pool, chance.randint(1, 3))
    parts = [part for pair in zip([", but ", ", ", " and "], added, strict=False) for part in pair]
    yield "opposite clauses added", joined([example, *parts]), target.polarity


def measure(analyzer: Analyzer, labels: str) -> dict[str, object]:
    examples = [
        replace(example, opinions=tuple(o for o in example.opinions if o.aspect))
        for example in load_corpus(labels, split="test").examples
    ]
    chance = random.Random(0)
    short = [example for example in examples if len(example.text) <= SHORT]
    clauses = {p: [e for e in short if {o.polarity for o in e.opinions} == {p}] for p in OPPOSITE}

    def polarity(text: str, term: Span) -> Polarity:
        return analyzer.classify(text, [(term.start, term.end)]).opinions[0].polarity

    right = defaultdict(list)
    for example in examples:
        for index in range(len(example.opinions)):
            answers = {
                kind: polarity(each.text, each.opinions[index].aspect) == expected
                for kind, each, expected in rewrites(example, index, clauses, chance)
            }
            for kind, answer in (answers | {"all": all(answers.values())}).items():
                right[kind].append(answer)
    return {kind: vars(Share.of(answers)) for kind, answers in right.items()}


if __name__ == "__main__":
    loaded = Analyzer.load(sys.argv[1] if len(sys.argv) > 1 else None, threads=1)
    for name in ("semeval-2014-laptops", "semeval-2014-restaurants"):
        record("robustness", {"labels": name}, measure(loaded, name))
