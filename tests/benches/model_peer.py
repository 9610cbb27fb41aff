"""The model workloads in onnxruntime on one thread, with ADP's weights, in the fastest form that we know.

Usage: model_peer.py CHANNELS FOLDER, after `adp-bench write model|model-large CHANNELS FRAMES FOLDER`. Prints seconds
and the number of events as JSON. Each form of the graph is tried with each size of batch, and the fastest is timed on
all the data. The peer standardises each sample once, and knows nothing of time, staleness or unknown values.
"""

import json
import sys
import time
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx import helper, numpy_helper

THRESHOLD = 1.25
BATCHES = (256, 1024, 4096, 16384)
TRIAL_SAMPLES = 40_000


@dataclass(frozen=True)
class Form:
    by_column: bool
    """Whether a window is a column of the batch, and not a row."""
    is_fused: bool
    """Whether the last product subtracts the window itself. Its bias then comes from a unit that is always 1."""
    has_norm: bool
    """Whether the errors are added up by ReduceL1, and not by Abs and ReduceSum."""


def graph(layers: list[NDArray[np.float32]], form: Form) -> bytes:
    """From standardised windows to the sum of each one's errors. A layer's first row is its bias."""
    if form.is_fused:
        one = np.eye(len(layers[-2]), 1, dtype=np.float32)
        layers = [*layers[:-2], np.hstack([one, layers[-2]]), layers[-1]]
    nodes: list[onnx.NodeProto] = []
    stored, x = {"axes": np.array([0 if form.by_column else 1])}, "windows"

    def add(operator: str, *inputs: str, **attributes: float) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"n{len(nodes)}"], None, None, None, None, **attributes))
        return f"n{len(nodes) - 1}"

    for place, layer in enumerate(layers, 1):
        subtracts = form.is_fused and place == len(layers)
        bias, weights = layer[:1], layer if subtracts else layer[1:]
        stored[f"w{place}"] = np.ascontiguousarray(weights.T if form.by_column else weights)
        factors = (f"w{place}", x) if form.by_column else (x, f"w{place}")
        if subtracts:
            x = add("Gemm", *factors, "windows", beta=-1.0)
        else:
            stored[f"b{place}"] = bias.T if form.by_column else bias
            x = add("Gemm", *factors, f"b{place}")
        # The narrowest layer and the last are linear.
        x = add("Relu", x) if place % (len(layers) // 2) else x
    x = x if form.is_fused else add("Sub", x, "windows")
    x = add("ReduceL1", x, "axes", keepdims=0) if form.has_norm else add("ReduceSum", add("Abs", x), "axes", keepdims=0)
    window = len(layers[0]) - 1
    shapes: dict[str, list[int | str]] = {"windows": [window, "n"] if form.by_column else ["n", window], x: ["n"]}
    given, made = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, it) for name, it in shapes.items())
    tensors = [numpy_helper.from_array(value, name) for name, value in stored.items()]
    whole = helper.make_graph(nodes, "autoencoder", [given], [made], tensors)
    return bytes(
        helper.make_model(whole, ir_version=8, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString()
    )


class Model:
    def __init__(self, path: Path, form: Form) -> None:
        stored = {it.name: numpy_helper.to_array(it) for it in onnx.load(path).graph.initializer}
        names = [name.removesuffix("bias") for name in stored if name.endswith(".bias")]
        layers = [np.vstack([stored[name + "bias"], stored[name + "weights"]]) for name in names]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(graph(layers, form), options, providers=["CPUExecutionProvider"])
        self.mean, self.factor = stored["inputs.mean"], stored["inputs.factor"]
        self.window, self.by_column = len(layers[0]) - 1, form.by_column

    def events(self, samples: NDArray[np.float64], batch: int) -> int:
        windows = sliding_window_view(((samples - self.mean) * self.factor).astype(np.float32), self.window)
        sums = np.empty(len(windows), np.float32)
        for start in range(0, len(windows), batch):
            own = windows[start : start + batch]
            given = np.ascontiguousarray(own.T if self.by_column else own)
            sums[start : start + batch] = self.session.run(None, {"windows": given})[0]
        return int(np.count_nonzero(np.diff(sums > THRESHOLD * self.window, prepend=False)))


def timed(models: list[Model], columns: NDArray[np.float64], batch: int) -> tuple[float, int]:
    """The shortest of five runs, and the number of events."""
    runs = []
    for _ in range(5):
        start = time.perf_counter()
        events = sum(model.events(column, batch) for model, column in zip(models, columns, strict=True))
        runs.append((time.perf_counter() - start, events))
    return min(runs)


def main(channels: int, folder: Path) -> None:
    columns = np.fromfile(folder / "columns.f64").reshape(channels, -1)
    paths = [folder / "policy.models" / f"m{c}.onnx" for c in range(channels)]
    trials: dict[tuple[Form, int], tuple[float, int]] = {}
    for form in (Form(*choices) for choices in product((False, True), repeat=3)):
        model = Model(paths[0], form)
        trials |= {(form, batch): timed([model], columns[:1, :TRIAL_SAMPLES], batch) for batch in BATCHES}
    form, batch = min(trials, key=trials.__getitem__)
    print(f"onnxruntime: {form}, in batches of {batch}", file=sys.stderr)
    seconds, events = timed([Model(path, form) for path in paths], columns, batch)
    print(json.dumps({"seconds": seconds, "events": events}))


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
