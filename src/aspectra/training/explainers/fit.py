"""Fit the explainers to a finished model, in the steps of AR-BERT's section 3.5.

1. With the classifier frozen, the text explainer and the graph explainer each learn to keep its
   predictions.
2. Each mode's explanation is removed, to see which predictions flip.
3. Both go on training under the joint loss, with the predictors of those flips.

The ranker, which gives users their words, learns beside them.
"""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.analysis.parallel import in_parallel
from aspectra.errors import InputError
from aspectra.evaluation.concepts import best_words, significance
from aspectra.model.entity_table import EntityTable
from aspectra.model.model import Model
from aspectra.monitor import Monitor
from aspectra.nn.entities.embedding import NO_ENTITY, EntityEmbedding
from aspectra.nn.explainers.concepts import ConceptExplainer, joint_loss, starting_concepts
from aspectra.nn.explainers.pg_explainer import PgExplainer, mask_cost, masked_vectors, unroll
from aspectra.nn.explainers.ranker import Ranker
from aspectra.nn.heads.polarity import PolarityHead
from aspectra.training.explainers.related_entities import tabulate
from aspectra.training.explainers.samples import Case, batches, gather_cases, stack
from aspectra.training.export.onnx import export_explainers
from aspectra.training.fit.loop import rate_factor
from aspectra.training.fit.setup import Setup

_BATCH = 32
_RATE = 3e-3


def fit_explainers(
    setup: Setup, model: Model, monitor: Monitor
) -> tuple[dict[str, bytes], EntityTable | None]:
    """The explainers' graphs, and the model's entity table with its explanations."""
    torch.manual_seed(setup.recipe.training.seed)
    cases = gather_cases(setup, model, monitor)
    if not any(len(case.drops) for case in cases):
        raise InputError(
            "The model finds no opinion with words around it in its training texts, so there is "
            "nothing for an explainer to learn. Train for longer, or without --explain."
        )
    monitor.note(f"Fitting the explainers to {len(cases):,} of the model's opinions.")
    steps = setup.recipe.explain.steps
    centre = _tokens(cases, "words", torch.clone).mean(dim=0)
    parts: dict[str, nn.Module] = {"ranker": fit_ranker(cases, centre, 2 * steps)}
    table = model.entities
    if terms := [case for case in cases if case.experiment.claim.term]:
        head = copy.deepcopy(setup.network.parts["polarity"]).requires_grad_(False)
        assert isinstance(head, PolarityHead)
        sample = _tokens(terms, "spans", head.reads) - centre
        text = ConceptExplainer(head=head, centre=centre, concepts=starting_concepts(sample))
        embedding = setup.knowledge.embedding.requires_grad_(False) if setup.knowledge else None
        table = _Paper(text.eval(), embedding, model, terms).fit(steps, monitor)
        parts["concepts"] = text
    return export_explainers(parts, [case.inputs for case in cases]), table


def _tokens(cases: Sequence[Case], name: str, marks: Callable[[Tensor], Tensor]) -> Tensor:
    """The states of the tokens that `marks` picks, given each case's input of that name."""
    inputs = (stack([case], "states", name) for case in cases)
    return torch.cat([states[marks(given) > 0] for states, given in inputs])


def fit_ranker(cases: Sequence[Case], centre: Tensor, steps: int) -> Ranker:
    ranker = Ranker(centre=centre)

    def loss(batch: Sequence[Case], progress: float) -> Tensor:
        effects = ranker(*stack(batch, "states", "spans", "kinds"))
        errors = [
            torch.from_numpy(c.deleted) @ row[: c.deleted.shape[1]] - torch.from_numpy(c.drops)
            for c, row in zip(batch, effects, strict=True)
        ]
        return torch.cat(errors).square().mean()

    _fit(ranker.parameters(), loss, [case for case in cases if len(case.drops)], steps)
    return ranker.eval()


class _Paper:
    """The paper's two explainers, and their losses on a batch of terms."""

    def __init__(
        self,
        text: ConceptExplainer,
        embedding: EntityEmbedding | None,
        model: Model,
        cases: Sequence[Case],
    ) -> None:
        self.text, self.embedding, self.model, self.cases = text, embedding, model, cases
        self.graph = PgExplainer(z=embedding.table()) if embedding else None

    def fit(self, steps: int, monitor: Monitor) -> EntityTable | None:
        def text_alone(batch: Sequence[Case], progress: float) -> Tensor:
            fidelity, regulariser, _ = self._text_loss(batch)
            return fidelity.mean() + regulariser

        def graph_alone(batch: Sequence[Case], progress: float) -> Tensor:
            fidelity, regulariser = self._graph_loss(batch, progress)
            return fidelity.mean() + regulariser

        def together(batch: Sequence[Case], progress: float) -> Tensor:
            by_text, text_cost, predicted = self._text_loss(batch)
            by_graph, graph_cost = self._graph_loss(batch, 1.0)
            labels = torch.tensor([flips[case] for case in batch], dtype=torch.float32)
            fidelity = torch.stack([by_text, by_graph], dim=1)
            return joint_loss(fidelity, predicted, labels) + text_cost + graph_cost

        def flip(case: Case) -> tuple[bool, bool]:
            with torch.no_grad():
                scores = self.text(*stack([case], "states", "spans", "words", "entities"))[0][0]
            experiment = replace(case.experiment, model=explained)
            return significance(experiment, best_words(experiment, scores.numpy()))

        parameters = list(self.text.parameters())
        _fit(parameters, text_alone, self.cases, 2 * steps)
        if self.graph:
            _fit(self.graph.parameters(), graph_alone, self.cases, steps // 3 + 1)
            parameters += self.graph.parameters()
        explained = replace(self.model, entities=self._table())
        measured = in_parallel(
            flip, self.cases, torch.get_num_threads(), "Removing explanations", monitor
        )
        flips = dict(zip(self.cases, measured, strict=True))
        _fit(parameters, together, self.cases, steps // 2 + 1)
        return self._table()

    def _text_loss(self, batch: Sequence[Case]) -> tuple[Tensor, Tensor, Tensor]:
        inputs = stack(batch, "states", "spans", "words", "entities", "mask")
        _, logits, predicted = self.text(*inputs)
        return _fidelity(logits, batch), self.text.regulariser(inputs[0], inputs[2]), predicted

    def _graph_loss(self, batch: Sequence[Case], progress: float) -> tuple[Tensor, Tensor]:
        if self.graph is None or self.embedding is None:
            return torch.zeros(len(batch)), torch.zeros(())
        rows = torch.tensor(
            [NO_ENTITY if c.experiment.row is None else c.experiment.row for c in batch]
        )
        trees = unroll(self.embedding.edges, rows)
        mask = self.graph.sample(trees, progress)
        z = masked_vectors(self.embedding, trees, mask) * (rows != NO_ENTITY)[:, None]
        states, spans, real = stack(batch, "states", "spans", "mask")
        return _fidelity(self.text.head(states, spans, z, real), batch), mask_cost(trees, mask)

    def _table(self) -> EntityTable | None:
        table = self.model.entities
        if table is None or self.graph is None or self.embedding is None:
            return table
        uses = Counter(row for case in self.cases if (row := case.experiment.row) is not None)
        return replace(table, reasons=tabulate(self.graph, self.embedding, uses))


def _fidelity(logits: Tensor, batch: Sequence[Case]) -> Tensor:
    """The target is the model's own probabilities, not the label."""
    target = torch.stack([torch.from_numpy(case.experiment.claim.polarity) for case in batch])
    return functional.kl_div(logits.log_softmax(dim=1), target, reduction="none").sum(dim=1)


def _fit(
    parameters: Iterable[nn.Parameter],
    loss: Callable[[Sequence[Case], float], Tensor],
    cases: Sequence[Case],
    steps: int,
) -> None:
    optimizer = torch.optim.AdamW([p for p in parameters if p.requires_grad], weight_decay=0.05)
    for step, batch in enumerate(batches(cases, steps, _BATCH)):
        optimizer.param_groups[0]["lr"] = _RATE * rate_factor(step, steps, 0.05)
        loss(batch, step / steps).backward()
        optimizer.step()
        optimizer.zero_grad()
