"""Turn an int8 encoder's products back into float ones, since CUDA has no kernel for them."""

import onnx
from onnx import helper


def unquantise(content: bytes) -> bytes:
    """The weights stay int8 in the graph, and ONNX Runtime scales them once as it loads it."""
    model = onnx.load_from_string(content)
    nodes = [new for node in model.graph.node for new in _in_floats(node)]
    model.graph.CopyFrom(
        helper.make_graph(
            nodes, model.graph.name, model.graph.input, model.graph.output, model.graph.initializer
        )
    )
    serialised: bytes = model.SerializeToString()
    return serialised


def _in_floats(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    if node.op_type == "QuantizeLinear":
        return [helper.make_node("Identity", node.input[:1], list(node.output))]
    if node.op_type != "MatMulIntegerToFloat":
        return [node]
    (source, weight, _, scale), bias = node.input[:4], node.input[6:]
    levels, floats, product = (f"{weight}.{part}" for part in ("levels", "floats", "product"))
    return [
        helper.make_node("Cast", [weight], [levels], to=onnx.TensorProto.FLOAT),
        helper.make_node("Mul", [levels, scale], [floats]),
        helper.make_node("MatMul", [source, floats], [product]),
        helper.make_node("Add" if bias else "Identity", [product, *bias], list(node.output)),
    ]
