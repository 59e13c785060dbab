"""Export a network's parts to ONNX, and refuse an export that disagrees with torch."""

import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray

from aspectra.analysis.heads import mark_spans
from aspectra.arrays import Floats, sigmoid, softmax, unit
from aspectra.errors import ModelError
from aspectra.model.model import BATCHED, ENCODERS, SIGNATURES, Model
from aspectra.model.onnx import OnnxRunner
from aspectra.nn.network import Network
from aspectra.training.data.items import Item
from aspectra.training.export.int8_graph import quantise
from aspectra.training.fit.torch_runner import TorchRunner

# The limit on `disagreement` in float32. An int8 export is judged by its validation score.
FLOAT_TOLERANCE = 1e-3
_CHECKED_PASSAGES = 200
_COMPARED_PASSAGES = 40
_UNTRACEABLE = "This encoder cannot be traced to ONNX; choose another."


def export_graphs(
    network: Network, reference: Model, items: Sequence[Item], *, int8: bool, batches: bool = True
) -> tuple[dict[str, bytes], float]:
    """Each graph's ONNX, and its worst head's disagreement with `reference`, the torch model."""
    stride = max(2, len(items) // _CHECKED_PASSAGES)
    longest_first = sorted(items, key=lambda item: -len(item.ids))
    # The check must not be on the sentences that the quantisation was fitted to.
    checked, others = longest_first[::stride], longest_first[1::stride]
    checked = checked[:: max(1, len(checked) // _COMPARED_PASSAGES)]
    example = _inputs(reference, checked[0])
    graphs = {
        name: _trace(name, part, example, batches=batches) for name, part in network.parts.items()
    }
    expected = [_probabilities(reference, item) for item in checked]

    def gaps() -> dict[str, float]:
        exported = replace(reference, runner=OnnxRunner(graphs))
        if batches:
            _check(_gap_in_a_batch(exported, checked[0].ids), _UNTRACEABLE)
        return disagreement(expected, [_probabilities(exported, item) for item in checked])

    _check(found := gaps(), _UNTRACEABLE)
    if int8:
        for name in graphs.keys() & ENCODERS:
            graphs[name] = quantise(graphs[name], _samples(reference, name, others or checked))
        found = gaps()
    return graphs, max(found.values())


def export_explainers(
    parts: Mapping[str, torch.nn.Module], examples: Sequence[Mapping[str, Floats]]
) -> dict[str, bytes]:
    """Each part's ONNX, checked against torch on some of the opinions that it learned from."""
    checked = examples[:: max(1, len(examples) // _CHECKED_PASSAGES)]
    longest = max(checked, key=lambda example: example["states"].shape[1])
    graphs = {name: _trace(name, part, longest) for name, part in parts.items()}
    runners = (OnnxRunner(graphs), TorchRunner(torch.nn.ModuleDict(parts)))
    outputs = [
        [
            {
                name: np.hstack(runner.run(name, **{k: example[k] for k in SIGNATURES[name][0]}))
                for name in parts
            }
            for example in checked
        ]
        for runner in runners
    ]
    _check(disagreement(*outputs), "Train without the explainers.")
    return graphs


def _samples(model: Model, graph: str, items: Sequence[Item]) -> list[tuple[int, ...]]:
    """Tokens like those that the graph will read, from which its int8 scales are fixed."""
    if graph != "judge":
        return [item.ids for item in items]
    described = [c.description for scheme in model.manifest.schemes for c in scheme.categories]
    return list(map(model.segmenter.pair_with, (item.ids for item in items), cycle(described)))


def _gap_in_a_batch(model: Model, ids: tuple[int, ...]) -> dict[str, float]:
    """The graphs were traced with one passage, and must not have kept that number."""
    [states] = model.runner.run("encoder", ids=np.array([ids[::-1], ids]))
    inputs = _inputs(model, Item(ids))
    gaps = [np.abs(states[1] - inputs["states"][0]).max()]
    for graph in filter(model.has, BATCHED[1:]):
        alone = {name: inputs[name] for name in SIGNATURES[graph][0]}
        together = alone | {"states": states}
        for name in together.keys() & {"candidates", "sentences"}:
            together[name] = alone[name] + np.eye(alone[name].shape[1], dtype=np.int64)[0]
        outputs = (model.runner.run(graph, **each) for each in (alone, together))
        gaps += [np.abs(a - b[-len(a) :]).max() for a, b in zip(*outputs, strict=True)]
    return {"batched": max(gaps)}


def _check(gaps: Mapping[str, float], advice: str) -> None:
    for head, gap in gaps.items():
        if not gap <= FLOAT_TOLERANCE:
            raise ModelError(
                f"The export disagrees with torch: the {head} output is off by {gap:.4f}, "
                f"and the limit is {FLOAT_TOLERANCE}. No model was written. {advice}"
            )


def disagreement(
    expected: Sequence[Mapping[str, Floats]], actual: Sequence[Mapping[str, Floats]]
) -> dict[str, float]:
    """For each head, the mean over passages of the largest difference in a probability."""
    return {
        head: float(
            np.mean(
                [np.abs(a[head] - b[head]).max() for a, b in zip(expected, actual, strict=True)]
            )
        )
        for head in expected[0]
    }


def _inputs(model: Model, item: Item) -> dict[str, NDArray[Any]]:
    marked = [tokens for tokens, _ in item.polarities] or [range(len(item.ids))]
    if model.manifest.pairs:
        del marked[1:]
    states = model.encode(item.ids)
    inputs = {"ids": np.array([item.ids]), "states": states, "spans": mark_spans(marked, states)}
    inputs["polarities"] = np.eye(3, dtype=np.float32)[[len(tokens) % 3 for tokens in marked]]
    inputs["keys"] = np.zeros((len(marked), states.shape[2]), dtype=np.float32)
    # Each term with the tokens before it for an expression, then alone, then the bare sentence.
    whole = (1, len(item.ids))
    listed = [
        (0, *said, t.start, t.stop, *whole) for t in marked for said in ((0, t.start), (0, 0))
    ]
    inputs["candidates"] = np.array([*listed, (0, 0, 0, 0, 0, *whole)])
    inputs["sentences"] = np.array([(0, *whole), *((0, t.start, t.stop) for t in marked)])
    if model.entities:
        inputs["entities"] = model.entities.vectors_of([item.links.get(span) for span in marked])
    if schemes := list(model.schemes.values()):
        # Taking turns shows that the number of categories was not traced into the graphs.
        scheme = schemes[len(item.ids) % len(schemes)]
        assert scheme.queries is not None
        assert scheme.adjacency is not None
        inputs |= {"queries": scheme.queries, "adjacency": scheme.adjacency}
        inputs["keys"][0] = scheme.queries[0, : states.shape[2]]
    return inputs


def _probabilities(model: Model, item: Item) -> dict[str, Floats]:
    inputs = _inputs(model, item)
    outputs = {
        graph: model.runner.run(
            graph, **{n: inputs[n] for n in SIGNATURES[graph][0] if n in inputs}
        )
        for graph in model.manifest.graphs
        if graph != "encoder"
    }
    found: dict[str, Floats] = {
        name: softmax(outputs[name][0])
        for name in ("tagger", "expression_tagger", "polarity", "judge")
        if name in outputs
    }
    found |= {name: sigmoid(outputs[name][0]) for name in ("match", "describer") if name in outputs}
    if "expression" in outputs:
        found["expression"] = softmax(outputs["expression"][0].transpose(0, 2, 1))
    if "probe" in outputs:
        found["probe"] = unit(outputs["probe"][0])
    if "opinion" in outputs:
        logits, vectors = outputs["opinion"]
        found |= {
            "opinion": sigmoid(logits),
            "vectors": unit(vectors),
            "phrase": outputs["phrase"][0],
        }
    for name in outputs.keys() & {"categories", "sentence"}:
        presence, polarity = outputs[name]
        found[name] = sigmoid(presence)[..., None] * softmax(polarity)
    return found


def _trace(
    name: str, part: torch.nn.Module, example: Mapping[str, NDArray[Any]], *, batches: bool = False
) -> bytes:
    inputs, outputs = SIGNATURES[name]
    inputs = {key: axes for key, axes in inputs.items() if key in example}
    axes = inputs | outputs
    if batches and name in BATCHED:
        axes |= {key: {0: "passages"} | axes[key] for key in (next(iter(inputs)), *outputs)}
    buffer: Any = io.BytesIO()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the tracer warns of what is then checked
            torch.onnx.export(
                part.eval(),
                tuple(torch.from_numpy(example[key]) for key in inputs),
                buffer,
                input_names=list(inputs),
                output_names=list(outputs),
                dynamic_axes=axes,
                opset_version=17,
                dynamo=False,
                # Folding would rename the weights.
                do_constant_folding=False,
            )
    except RuntimeError as error:
        cause = str(error).splitlines()[0]
        raise ModelError(f"The {name} cannot be exported to ONNX: {cause}") from None
    model = onnx.load_from_string(buffer.getvalue())
    for node in model.graph.node:
        node.doc_string = ""  # stack traces, with the paths of the machine that trained
    content: bytes = model.SerializeToString()
    return content
