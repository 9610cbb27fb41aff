"""Small graphs that between them use each operator that lowers to the shared kernels, with its settings."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SAMPLES, INPUTS = 8, 4


class Graph:
    """`g.Relu(x)` adds a node and gives its output. An operand that is no name becomes an initializer."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.stored: list[TensorProto] = []
        self.random = np.random.default_rng(1)

    def weights(self, *shape: int) -> Any:  # noqa: ANN401
        return self.random.normal(0, 0.5, shape).astype(np.float32)

    def name(self, operand: object) -> str:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.stored.append(numpy_helper.from_array(array, f"c{len(self.stored)}"))
        return self.stored[-1].name

    def __getattr__(self, op: str) -> Callable[..., str]:
        def add(*operands: object, **attributes: Any) -> str:  # noqa: ANN401
            outputs = [f"x{len(self.nodes)}_{nth}" for nth in range(attributes.get("num_outputs", 1))]
            domain = "ai.onnx.ml" if op == "Normalizer" else ""
            self.nodes.append(helper.make_node(op, [*map(self.name, operands)], outputs, domain=domain, **attributes))
            return outputs[-1]

        return add

    def model(self, results: list[str]) -> onnx.ModelProto:
        flat = [self.Cast(self.Reshape(result, [1, -1]), to=TensorProto.FLOAT) for result in results]
        self.nodes.append(helper.make_node("Concat", flat, ["y"], axis=1))
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", SAMPLES, INPUTS])
        y = helper.make_tensor_value_info("y", TensorProto.FLOAT, ["batch", "values"])
        opsets = [helper.make_opsetid("", 19), helper.make_opsetid("ai.onnx.ml", 3)]
        return helper.make_model(
            helper.make_graph(self.nodes, "g", [x], [y], self.stored), opset_imports=opsets, ir_version=9
        )


def products(g: Graph) -> list[str]:
    batch = g.Unsqueeze(g.Gather(g.Shape("x"), 0), [0])
    flat = g.Reshape("x", g.Concat(batch, g.Constant(value_ints=[-1]), axis=0))
    hidden = g.Gemm(flat, g.weights(5, 32), g.weights(5), transB=1, alpha=0.5, beta=2.0)
    normal = g.BatchNormalization(hidden, g.weights(5), g.weights(5), g.weights(5), abs(g.weights(5)))
    rebuilt = g.Add(g.MatMul(g.Tanh(normal), g.weights(5, 32)), g.weights(32))
    error = g.ReduceMean(g.Pow(g.Sub(rebuilt, flat), 2.0), [1])
    mixed = g.MatMul(g.weights(2, 8), g.MatMul("x", g.weights(4, 3)))
    column = g.Gemm(g.weights(32, 2), flat, transA=1, transB=1)
    return [hidden, error, mixed, column, g.MatMul("x", g.weights(4)), g.Add(normal, g.Relu(hidden))]


def convolutions(g: Graph) -> list[str]:
    x = g.Transpose("x", perm=[0, 2, 1])
    first = g.Conv(x, g.weights(2, 4, 3), g.weights(2), pads=[3, 1], strides=[2], dilations=[2])
    normal = g.BatchNormalization(first, g.weights(2), g.weights(2), g.weights(2), abs(g.weights(2)))
    keras = g.Squeeze(g.Conv(g.Unsqueeze(x, [2]), g.weights(1, 4, 1, 2), auto_pad="SAME_UPPER"), [2])
    return [
        g.Conv(g.Relu(normal), g.weights(1, 2, 2), auto_pad="SAME_LOWER"),
        g.Conv(x, g.weights(4, 2, 5), group=2, strides=[3]),
        g.Conv(g.Pad(x, [0, 0, 2, 0, 0, 0]), g.weights(1, 4, 3)),
        g.Add(keras, g.weights(8)),
        g.MaxPool(first, kernel_shape=[3], strides=[2], pads=[1, 1]),
        g.AveragePool(first, kernel_shape=[3], pads=[1, 1]),
        g.AveragePool(first, kernel_shape=[2], pads=[1, 0], count_include_pad=1),
        g.GlobalAveragePool(first),
        g.GlobalMaxPool(first),
    ]


def moves(g: Graph) -> list[str]:
    part = g.Slice("x", [-2, 1], [-100, 100], [1, 2], [-3, 2])
    return [
        g.Transpose(part),
        g.Pad(part, [1, 1], "", [1], mode="reflect"),
        g.Pad(part, [0, 1], "", [-1], mode="edge"),
        g.Pad(part, [1, 0], 7.0, [2]),
        g.Concat(part, g.Split(part, axis=2, num_outputs=2), g.ConstantOfShape([1, 3, 1]), axis=-1),
        g.Gather(g.Dropout(g.Identity(part)), [[2, 0], [-1, 1]], axis=1),
        g.Expand(g.Flatten(part, axis=2), [2, 1, 1]),
    ]


def arithmetic(g: Graph) -> list[str]:
    a, b = (g.Gather("x", sample, axis=1) for sample in (0, -1))
    size, above = g.Abs(a), g.Greater(a, b)
    return [
        *(getattr(g, op)(a) for op in ("Exp", "Sigmoid", "Neg", "Sign", "LeakyRelu", "Softplus")),
        *(getattr(g, op)(size) for op in ("Sqrt", "Log", "Reciprocal")),
        *(getattr(g, op)(a, b) for op in ("Mul", "Div", "Less", "GreaterOrEqual", "LessOrEqual")),
        *(getattr(g, op)(a, b, 0.25) for op in ("Sum", "Mean", "Max", "Min")),
        *(g.Normalizer(a, norm=norm) for norm in ("L1", "L2", "MAX")),
        g.Normalizer(g.Relu(g.Sub(a, 1.0)), norm="L1"),
        g.Elu(a, alpha=0.5),
        g.PRelu(a, g.weights(4)),
        g.Clip(a, -0.5, 0.25),
        g.Pow(a, 3.0),
        g.Pow(2.0, a),
        g.Equal(g.Relu(a), 0.0),
        g.Or(g.Not(above), g.And(above, g.Cast(g.Relu(b), to=TensorProto.BOOL))),
    ]


def reductions(g: Graph) -> list[str]:
    part = g.Slice("x", [0], [3], [1])
    kinds = ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare")
    return [
        *(getattr(g, f"Reduce{kind}")(part, [axis], keepdims=axis - 1) for kind in kinds for axis in (1, 2)),
        *(g.Softmax(part, axis=axis) for axis in (1, -1)),
        g.ReduceSum(part),
        g.Gather([30, -10, 20], g.ArgMax(part, axis=1)),
    ]


def mixed(g: Graph) -> list[str]:
    """For `int8`, which stores what it has made as ONNX again."""
    x = g.Transpose("x", perm=[0, 2, 1])
    filtered = g.Elu(g.Conv(x, g.weights(3, 4, 3), g.weights(3), pads=[3, 1], strides=[2], dilations=[2]))
    hidden = g.Relu(g.Gemm(g.Flatten(filtered), g.weights(12, 8), g.weights(8)))
    scores = g.Gemm(hidden, g.weights(8, 3))
    label = g.Gather([30, -10, 20], g.ArgMax(scores, axis=1))
    return [g.Softmax(scores), label, g.Div(g.ReduceMax(g.Tanh(scores), [1]), 3.0), g.Greater(g.Sigmoid(scores), 0.5)]


def models() -> dict[str, onnx.ModelProto]:
    return {
        make.__name__: (graph := Graph()).model(make(graph))
        for make in (products, convolutions, moves, arithmetic, reductions, mixed)
    }
