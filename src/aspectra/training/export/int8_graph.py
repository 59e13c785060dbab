"""Rewrite an encoder's ONNX graph to int8, keeping each weight under its torch name.

A weight becomes the int8 tensor `NAME` and the floats `NAME.scale`, one for each output of a
linear layer or row of an embedding. A linear layer's is stored transposed, and also has
`NAME.input_scale`, by which its input is multiplied first. So in torch's layout

    weight = transpose(NAME) * scale[:, None] * input_scale
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from aspectra.arrays import Floats, Int8Rows
from aspectra.model.onnx import OnnxRunner
from aspectra.training.export.int8_levels import Seen, input_levels, round_weight

_EMBEDDING_LIMIT = 127
# Position and segment tables are small, and their error would be in every token.
_SMALLEST_EMBEDDING = 2048
_SAMPLES_AT_ONCE = 32


def quantise(content: bytes, samples: Sequence[Sequence[int]]) -> bytes:
    """Takes a graph exported without constant folding, and token ids of training sentences."""
    model = onnx.load_from_string(content)
    rewriter = _Rewriter(model.graph)
    inputs = sorted({n.input[0] for n in model.graph.node if rewriter.is_linear(n)})
    seen = _watch(content, inputs, samples)
    nodes = [new for node in model.graph.node for new in rewriter.rewrite(node, seen)]
    graph = helper.make_graph(
        nodes, model.graph.name, model.graph.input, model.graph.output, [*rewriter.weights.values()]
    )
    opsets = [*model.opset_import, helper.make_opsetid("com.microsoft", 1)]
    result = helper.make_model(graph, opset_imports=opsets, ir_version=model.ir_version)
    serialised: bytes = result.SerializeToString()
    return serialised


def _watch(
    content: bytes, names: Sequence[str], samples: Sequence[Sequence[int]]
) -> dict[str, Seen]:
    """What each named tensor holds, over the samples."""
    probe = onnx.load_from_string(content)
    probe.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    runner = OnnxRunner({"probe": probe.SerializeToString()})
    seen: dict[str, Seen] = {}
    for start in range(0, len(samples), _SAMPLES_AT_ONCE):
        some = samples[start : start + _SAMPLES_AT_ONCE]
        outputs = [runner.run("probe", ids=np.array([ids]))[1:] for ids in some]
        for name, *tensors in zip(names, *outputs, strict=True):
            new = Seen.of(np.concatenate([x.reshape(-1, x.shape[-1]) for x in tensors]))
            seen[name] = seen[name] + new if name in seen else new
    return seen


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.weights = {tensor.name: tensor for tensor in graph.initializer}
        uses = Counter(name for node in graph.node for name in node.input)
        self._reader = {name: node for node in graph.node for name in node.input if uses[name] == 1}
        # A matrix that several nodes read, as in an encoder that shares layers, stays float.
        self._matrices = {
            name
            for name, tensor in self.weights.items()
            if len(tensor.dims) == 2 and tensor.data_type == tensor.FLOAT and name in self._reader
        }
        # A linear layer is traced as MatMul(x, Transpose(weight)).
        self._transposed = {
            node.output[0]: node.input[0]
            for node in graph.node
            if node.op_type == "Transpose"
            and node.input[0] in self._matrices
            and (reader := self._reader.get(node.output[0]))
            and reader.op_type == "MatMul"
            and reader.input[1] == node.output[0]
        }
        self._replaced = set(self._transposed)

    def is_linear(self, node: onnx.NodeProto) -> bool:
        return node.op_type == "MatMul" and node.input[1] in self._transposed

    def rewrite(self, node: onnx.NodeProto, seen: dict[str, Seen]) -> list[onnx.NodeProto]:
        if node.output[0] in self._replaced:
            return []
        if self.is_linear(node):
            return self._linear(node, seen[node.input[0]])
        if (
            node.op_type == "Gather"
            and node.input[0] in self._matrices
            and self.weights[node.input[0]].dims[0] >= _SMALLEST_EMBEDDING
        ):
            return self._embedding(node)
        return [node]

    def _linear(self, node: onnx.NodeProto, seen: Seen) -> list[onnx.NodeProto]:
        name, source = self._transposed[node.input[1]], node.input[0]
        factors, step, zero = input_levels(seen)
        values, scale = round_weight(numpy_helper.to_array(self.weights[name]), seen, factors)
        self._store(name, np.ascontiguousarray(values.T), scale=scale, input_scale=factors)
        scaled, levels, *grid = (f"{source}.{p}" for p in ("scaled", "levels", "step", "zero"))
        nodes = []
        if levels not in self._replaced:  # query, key and value share their input
            for key, value in zip(grid, (np.float32(step), np.uint8(zero)), strict=True):
                self.weights[key] = numpy_helper.from_array(np.array(value), key)
            nodes.append(helper.make_node("Mul", [source, f"{name}.input_scale"], [scaled]))
            nodes.append(helper.make_node("QuantizeLinear", [scaled, *grid], [levels]))
        inputs, output = [levels, name, grid[0], f"{name}.scale", grid[1]], node.output[0]
        bias, after = name.removesuffix("weight") + "bias", self._reader.get(output)
        if after and after.op_type == "Add" and bias in after.input:
            inputs, output = [*inputs, "", bias], after.output[0]
        self._replaced |= {levels, output}
        product = helper.make_node("MatMulIntegerToFloat", inputs, [output], domain="com.microsoft")
        return [*nodes, product]

    def _embedding(self, node: onnx.NodeProto) -> list[onnx.NodeProto]:
        name, ids = node.input
        values, scale = Int8Rows.of(numpy_helper.to_array(self.weights[name]), _EMBEDDING_LIMIT)
        self._store(name, values, scale=scale[:, None])
        rows, scales, floats = (f"{node.output[0]}.{part}" for part in ("rows", "scales", "floats"))
        return [
            helper.make_node("Gather", [name, ids], [rows]),
            helper.make_node("Gather", [f"{name}.scale", ids], [scales]),
            helper.make_node("Cast", [rows], [floats], to=onnx.TensorProto.FLOAT),
            helper.make_node("Mul", [floats, scales], list(node.output)),
        ]

    def _store(self, name: str, values: NDArray[np.int8], **scales: Floats) -> None:
        self.weights[name] = numpy_helper.from_array(values, name)
        for suffix, scale in scales.items():
            self.weights[f"{name}.{suffix}"] = numpy_helper.from_array(scale, f"{name}.{suffix}")
