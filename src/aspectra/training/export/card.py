"""The model card: what a model was trained on, how, and what it scored."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from aspectra.evaluation.evaluation import Evaluation
from aspectra.model.model import Model
from aspectra.training.data.splits import Split
from aspectra.training.data.validation_sets import ValidationSet
from aspectra.training.export.before_and_after import Change
from aspectra.training.fit.setup import Setup
from aspectra.training.fit.weights import Fitted

_ABILITIES = {
    "tagger": "finds aspect terms",
    "polarity": "gives a term's polarity",
    "probe": "rejects links to entities that do not fit the text",
    "categories": "detects categories and their polarity",
    "judge": "reads each category with its sentence in a second encoder",
    "match": "ties terms to categories",
    "describer": "takes new categories from their descriptions",
    "expression": "finds the words that carry an opinion",
    "expression_tagger": "finds each opinion's expression",
    "opinion": "gives it a polarity, an aspect, a topic and a category, and tells requests apart",
    "sentence": "detects each sentence's categories",
    "phrase": "takes new categories from their descriptions",
    "ranker": "explains its opinions",
}
# These can hold paths, and the card has what matters of them in its own sections.
_NOT_SHOWN: dict[str, Any] = {
    "encoder": True,
    "corpora": True,
    "data": True,
    "graph": {"folder", "reviews"},
    "origin": True,
    "tokenizer": True,
    "opinions": {"space", "topics", "themes", "unseen", "unseen_descriptions"},
    "distil": {"teacher", "unlabelled"},
}


def write_card(
    setup: Setup,
    fitted: Fitted,
    model: Model,
    *,
    results: Sequence[tuple[ValidationSet, Evaluation]],
    gains: Sequence[Change],
    export_score: float,
    gap: float,
) -> str:
    recipe, epochs = setup.recipe, fitted.scores
    encoder = _public_name(recipe.encoder)
    if setup.inheritance:
        encoder = setup.inheritance.parent.name
    abilities = ", ".join(text for graph, text in _ABILITIES.items() if model.has(graph))
    schemes = [(s.name, len(s.categories)) for s in model.manifest.schemes]
    excluded = ", ".join(Path(name).name for name in recipe.data.exclude)
    settings = recipe.model_dump_json(indent=2, exclude=_NOT_SHOWN)
    best = max(range(len(epochs)), key=lambda epoch: (epochs[epoch], epoch))
    choosing = recipe.training.choose_epoch
    kept = f"Number {best + 1} of the {len(epochs)} scored epochs" if choosing else "The last epoch"
    chosen = ["the epoch"] * choosing + ["the thresholds"] * recipe.categories.tune_threshold
    chosen.append("the calibration")
    sections = [
        "# Aspectra model",
        f"Fine-tuned from {recipe.origin or f'`{encoder}`'}. "
        f"That model's licence and training data also apply. It {abilities}. "
        f"Language: {recipe.language or 'that of its training data'}. "
        "Open this folder with `Analyzer.load` or `aspectra analyze --model`.",
        _table(["Scheme", "Categories"], schemes),
        "## Training data",
        _table(
            ["Corpus", "Labelled by", "Licence", "Training", "Validation", "Removed as test data"],
            map(_corpus_row, setup.prepared.splits),
        ),
        f"Sentences in the test sets of {excluded} were removed from every corpus."
        if excluded
        else "",
        *_data_notes(setup),
        *_graph_section(setup, model, fitted.gate_validation),
        "## Validation scores",
        f"Chosen on these sentences: {', '.join(chosen)}. "
        + "Expect lower scores on new ones. " * (len(chosen) > 1)
        + "All are percentages, for the exported model.",
        _table(
            ["Corpus", "Scheme", "Accuracy, given terms", "F1, terms + polarity", "F1, categories"],
            (_score_row(*result) for result in results),
        ),
        "\n".join(f"- {gain}" for gain in gains),
        f"{kept} was kept. Its weighted mean score is "
        f"{fitted.final_score:.2f} in torch and {export_score:.2f} as exported, both before the "
        "thresholds were tuned. "
        f"In the head that the export changes most, the largest change in a sentence's "
        f"probabilities is {gap:.4f} on average.",
        "## Settings",
        f"```json\n{settings}\n```",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _public_name(name: str) -> str:
    """A Hugging Face id as it is, and of a path only its end."""
    return Path(name).name if Path(name).exists() else name


def _data_notes(setup: Setup) -> Iterator[str]:
    recipe = setup.recipe
    if any(corpus.composed for corpus in recipe.corpora):
        yield (
            "Training also drew on sentences composed from these by rule, with opposite clauses, "
            "negations and headings."
        )
    if recipe.categories.topic_share:
        yield (
            "It learned to read descriptions from made-up categories, whose labels were derived "
            "from the corpora's by lists of categories and words that a language model wrote."
        )
    if any("model" in split.settings.labelled_by for split in setup.prepared.splits):
        yield (
            "Some of these labels are a language model's, as the table says. A score on them "
            "measures agreement with that model, not with people."
        )
    if recipe.opinions.enabled and not setup.inheritance:
        yield (
            f"Opinions, topics and descriptions share the space of "
            f"`{_public_name(recipe.opinions.space)}`, whose licence and training data also apply."
        )
    if recipe.opinions.themes:
        yield "It learned to read descriptions from codebooks drawn from a language model's themes."
    if recipe.distil.teacher or recipe.distil.retain:
        files = ", ".join(Path(each.reviews).name for each in recipe.distil.unlabelled)
        teacher = "the model that it started from"
        if recipe.distil.teacher:
            teacher = f"a teacher, `{Path(recipe.distil.teacher).name}`"
        yield (
            f"It also learned from the probabilities of {teacher}, on training texts"
            + (f" and on unlabelled reviews ({files})." if files else ".")
            + " None of those is validation data."
        )
    if unseen := ", ".join(Path(name).name for name in recipe.opinions.unseen):
        yield f"How your own categories are read was chosen on {unseen}, which were not trained on."
    if recipe.export.unseen:
        yield (
            f"The threshold and calibration for your own categories were chosen on "
            f"{Path(recipe.export.unseen).name}, which was not trained on."
        )
    public = [split for split in setup.prepared.splits if split.is_benchmark]
    if len(public) > 1:
        yield (
            "The model saw more data than those in the AR-BERT and Hier-GCN papers, which each "
            "trained on one benchmark, so its scores do not compare with theirs like for like."
        )
    if public:
        yield "## Commercial use"
        yield (
            "A corpus that states no licence, or comes under its organisers' terms, gives no "
            "permission for commercial use, and the reviews in any of them belong to their writers "
            "or to the sites. Whether that binds a model trained on them is unsettled, and differs "
            "between countries. Nobody has cleared these weights for commercial use. If you need "
            "that, train with `--recipe single-pass` on labels that you have the rights to."
        )


def _graph_section(setup: Setup, model: Model, last: Sequence[bool]) -> Iterator[str]:
    knowledge, info = setup.knowledge, model.manifest.entities
    if info is None:
        return
    if knowledge is None:
        yield "## Knowledge graph"
        yield "The entities are those of the model that it started from."
        yield from (f"```text\n{notice}\n```" for notice in info.notices)
        return
    kinds = groupby(knowledge.sources, key=lambda source: source["kind"])
    sources = "; ".join(f"{', '.join(s['name'] for s in own)} ({kind})" for kind, own in kinds)
    reviews = ", ".join(Path(file).name for file in setup.recipe.graph.reviews)
    yield "## Knowledge graph"
    yield (
        f"It knows {len(knowledge.lexicon.ids):,} entities from {sources}, whose licence also "
        f"applies. {len(knowledge.links):,} of the {knowledge.mentions:,} training terms were "
        "linked." + f" The entities are those that {reviews} mention most." * bool(reviews)
    )
    if first := setup.prepared.first_gate:
        agreed = sum(a == b for a, b in zip(first, last, strict=True))
        yield (
            f"The gate keeps {sum(last):,} of {len(last):,} validation links. On {agreed:,} it "
            "agrees with the gate that was fitted before training, which chose the training links."
        )
    yield from (f"```text\n{notice}\n```" for notice in info.notices)


def _corpus_row(split: Split) -> Sequence[object]:
    origin = split.settings
    counts = (len(split.training), len(split.validation), split.excluded)
    return (
        split.name,
        origin.labelled_by,
        origin.licence,
        *(f"{count:,}" for count in counts),
    )


def _score_row(held_out: ValidationSet, result: Evaluation) -> Sequence[object]:
    return (
        held_out.corpus,
        held_out.scheme,
        result.given_terms and result.given_terms.accuracy,
        result.terms_with_polarity and result.terms_with_polarity.f1,
        result.categories_all_sentences and result.categories_all_sentences.f1,
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = [["" if cell is None else str(cell).replace("|", r"\|") for cell in r] for r in rows]
    lines = [header, ["---"] * len(header), *body] if body else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
