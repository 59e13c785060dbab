"""`aspectra.evaluate`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from aspectra.analysis.pipeline import Pipeline
from aspectra.corpora.benchmarks import load_corpus
from aspectra.errors import InputError
from aspectra.evaluation.evaluation import Evaluation
from aspectra.evaluation.faithfulness import measure_faithfulness
from aspectra.evaluation.predictions import Predictions, predict
from aspectra.evaluation.protocols import in_scheme
from aspectra.model.folder import load_model
from aspectra.model.guess_scheme import DEFAULT_SCHEME, guess_scheme
from aspectra.model.model import Model, Scheme
from aspectra.model.packaged_schemes import packaged_schemes
from aspectra.model.schemes import Categories, is_auto, resolve_scheme
from aspectra.monitor import Monitor
from aspectra.opinions import Example
from aspectra.system.cores import worker_count
from aspectra.system.paths import StrPath, check_path

# A test set may hold a few categories that training lacked. They count as misses.
_SCHEME_COVERAGE = 0.9


def evaluate(
    labels: StrPath,
    *,
    model: StrPath | None = None,
    against: StrPath | None = None,
    categories: Categories = None,
    explain: bool = False,
    linker: str = "offline",
    threads: int | None = None,
    device: str = "cpu",
    monitor: Monitor | None = None,
) -> Evaluation:
    """Score a model on a labelled file, or on a benchmark's test set.

    Without `categories`, an example that names its scheme is analysed under it, and the scores are
    pooled. For the rest, the scheme is the model's own that has the labels' categories, or else
    one made from their names.

    Args:
        labels: A file or a name, with ":dev" or the like after it for another split.
        model: "fast", a model folder or a Hugging Face id. By default, the bundled model.
        against: Another model, to compare with example by example.
        categories: As for `Analyzer.load`.
        explain: Also measure how faithful the explanations are.
        linker: As for `Analyzer.load`.
        threads: The number of workers. By default, one for each core.
        device: "cpu", "cuda", or one such as "cuda:1".
        monitor: Is given the notes and warnings. By default they are logged.
    """
    check_path(labels)
    monitor = monitor or Monitor()
    loaded = load_model(model, linker=linker, device=device)
    corpus = load_corpus(labels, split="test")
    other = None if against is None else load_model(against, device=device)
    workers = worker_count(threads)
    if explain:
        Pipeline(loaded, None, workers, explain=True).check_ability(classify=True)
    predictions = _predict(loaded, corpus.examples, categories, workers, monitor)
    result = predictions.score()
    if not (result.given_terms or result.terms or result.categories or result.feedback):
        labelled = "categories" if _categories(corpus.examples) else "terms"
        raise InputError(
            f"Nothing can be scored: {corpus.name} labels only {labelled}, which the model "
            f"{loaded.name} does not predict."
        )
    if other:
        theirs = _predict(other, corpus.examples, categories, workers, monitor)
        comparison = predictions.compare(theirs)
        if not (comparison.given_terms or comparison.categories):
            raise InputError(
                f"{loaded.name} and {other.name} predict nothing in common to compare."
            )
        result = replace(result, comparison=comparison)
    if not explain:
        return result
    faithfulness = measure_faithfulness(loaded, corpus.examples, workers, monitor)
    if faithfulness is None:
        raise InputError(
            f"Explanations are measured on labelled terms, and {corpus.name} has none."
        )
    return replace(result, explanations=faithfulness)


def _predict(
    model: Model,
    examples: Sequence[Example],
    categories: Categories,
    threads: int,
    monitor: Monitor,
) -> Predictions:
    if categories is not None and not is_auto(categories):
        return predict(*_prepare(model, examples, categories, threads, monitor))
    parts = []
    for name in dict.fromkeys(example.scheme for example in examples):
        group = [example for example in examples if example.scheme == name]
        stated = _stated_scheme(model, name, monitor) if name else None
        parts.append(predict(*_prepare(model, group, stated, threads, monitor)))
    return Predictions.pooled(parts)


def _stated_scheme(model: Model, name: str, monitor: Monitor) -> Categories:
    """The scheme that the labels name, as far as the model can follow it."""
    if name in model.schemes:
        return name
    if name not in packaged_schemes() or not model.has("describer"):
        return None
    monitor.note(f"The model lacks the scheme '{name}', so it goes by its descriptions.")
    return {each.name: each.description for each in packaged_schemes()[name].categories}


def _prepare(
    model: Model,
    labelled: Sequence[Example],
    categories: Categories,
    threads: int,
    monitor: Monitor,
) -> tuple[Pipeline, Sequence[Example]]:
    """The model under its scheme, and the examples in that scheme's names."""
    gold = _categories(labelled)
    if categories is None or is_auto(categories):
        scheme = _scheme_for(model, gold, labelled, monitor)
    else:
        scheme = resolve_scheme(model, categories, monitor)
    examples = in_scheme(scheme.info, labelled) if scheme else labelled
    if gold != (mapped := _categories(examples)) and scheme:
        monitor.note(f"The labelled categories are mapped onto the scheme '{scheme.info.name}'.")
        gold = mapped or gold
    if scheme and gold and _coverage(scheme, gold) < _SCHEME_COVERAGE:
        monitor.warn(
            f"The scheme '{scheme.info.name}' has only {_coverage(scheme, gold):.0%} of the "
            "labelled categories. The others count as misses."
        )
    return Pipeline(model, scheme, threads, screen=False), examples


def _scheme_for(
    model: Model, gold: Counter[str], examples: Sequence[Example], monitor: Monitor
) -> Scheme | None:
    if not gold or not model.schemes:
        return guess_scheme(model, (example.text for example in examples))
    best = max(model.schemes.values(), key=lambda scheme: _coverage(scheme, gold))
    if _coverage(best, gold) >= _SCHEME_COVERAGE or not model.has("describer"):
        return best
    for scheme in model.schemes.values():
        # The general scheme has a place for anything, so only a domain's own is chosen this way.
        covered = sum(count for name, count in gold.items() if scheme.info.name_for(name))
        if scheme.info.name != DEFAULT_SCHEME and covered >= _SCHEME_COVERAGE * gold.total():
            return scheme
    monitor.note("The model has no scheme for these categories, so it goes by their names alone.")
    return resolve_scheme(model, sorted(gold))


def _categories(examples: Sequence[Example]) -> Counter[str]:
    return Counter(o.category for e in examples for o in e.opinions if o.category)


def _coverage(scheme: Scheme, gold: Counter[str]) -> float:
    return sum(gold[category.name] for category in scheme.info.categories) / gold.total()
