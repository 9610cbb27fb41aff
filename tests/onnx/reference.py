"""Runs each fixture's graph in onnxruntime, on the windows that its policy declares, without adpc.

It fails if the outputs differ from those stored in NAME.expected.csv. With --write, it stores them.
"""

import argparse
import ast
import csv
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray

Array = NDArray[np.float32]

FIXTURES = Path(__file__).parent / "fixtures"
# Six digits are stored, and onnxruntime adds in another order on another processor.
TOLERANCE = 2e-5


@dataclass(frozen=True)
class Model:
    """The arguments of `onnx(...)`."""

    file: str
    inputs: list[str]
    window: int
    stride: int = 1
    layout: str = "time_first"
    mean: list[float] | float = 0
    scale: list[float] | float = 1
    state: list[str] | None = None
    forecast: str | None = None
    reconstruction: str | None = None

    @staticmethod
    def declared_in(policy: Path) -> "Model":
        """Without units, and with names in quotes, they are Python."""
        (text,) = re.findall(r"^model m = onnx\((.*?)\)", policy.read_text(), re.MULTILINE | re.DOTALL)
        text = re.sub(r"(?<=\d) [a-zA-Z/]+", "", f"file: {text}")
        return Model(
            **ast.literal_eval("{" + re.sub(r'"[^"]*"|\b([a-z_]+)', lambda m: repr(m[0].strip('"')), text) + "}")
        )

    def laid_out(self, window: Array) -> Array:
        return {"time_first": window, "channels_first": window.T, "flat": window.ravel()}[self.layout][None]

    def errors(self, rebuilt: Array, window: Array) -> Array:
        """The mean absolute error of each input."""
        shaped = rebuilt[0].T if self.layout == "channels_first" else rebuilt.reshape(window.shape)
        return np.asarray(np.abs(shaped - window).mean(axis=0))


def columns(name: str, output: Any) -> dict[str, float]:  # noqa: ANN401
    """An output's values by their names in a policy. A classifier's probabilities come as a map from its classes."""
    values = np.ravel(list(output[0].values()) if isinstance(output, list) else output).tolist()
    return {f"m.{name}" + f"[{index}]" * (len(values) > 1): value for index, value in enumerate(values)}


def rows(policy: Path) -> Iterator[dict[str, float]]:
    """The time and the outputs of each window."""
    model = Model.declared_in(policy)
    (recording,) = re.findall(r"\w+\.csv", policy.read_text())
    table = np.genfromtxt(FIXTURES / recording, delimiter=",", names=True)
    samples = ((np.column_stack([table[name] for name in model.inputs]) - model.mean) / model.scale).astype(np.float32)
    session = onnxruntime.InferenceSession(FIXTURES / model.file)
    carried = dict(zip(model.state[::2], model.state[1::2], strict=True)) if model.state else {}
    shapes = {each.name: [n if isinstance(n, int) else 1 for n in each.shape] for each in session.get_inputs()}
    state = {name: np.zeros(shapes.pop(name), np.float32) for name in carried}
    (fed,) = shapes
    ahead = model.forecast is not None
    for now in range(model.window + ahead - 1, len(samples), model.stride):
        window = samples[: now + 1 - ahead][-model.window :]
        values = session.run(None, {fed: model.laid_out(window), **state})
        outputs = {each.name: value for each, value in zip(session.get_outputs(), values, strict=True)}
        state = {name: outputs.pop(source) for name, source in carried.items()}
        if scored := model.forecast or model.reconstruction:
            guess = outputs.pop(scored)
            errors = np.abs(guess[0] - samples[now]) if ahead else model.errors(guess, window)
            outputs |= {"error": errors, "score": errors.mean()}
        yield {"time": table["time"][now]} | {k: v for each in outputs.items() for k, v in columns(*each).items()}


def is_current(policy: Path, write: bool) -> bool:
    found, path = list(rows(policy)), policy.with_suffix(".expected.csv")
    values = np.array([list(row.values()) for row in found])
    if write:
        np.savetxt(path, values, fmt="%.6g", delimiter=",", header=",".join(found[0]), comments="")
    header, *lines = csv.reader(path.read_text().splitlines())
    stored = np.array(lines, dtype=float)
    return (
        header == list(found[0]) and stored.shape == values.shape and np.allclose(stored, values, TOLERANCE, TOLERANCE)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    write = parser.parse_args().write
    results = {policy.stem: is_current(policy, write) for policy in sorted(FIXTURES.glob("*.adp"))}
    for name, result in results.items():
        print(f"{name:12}", "is as onnxruntime gives" if result else "is STALE")
    sys.exit(not results or not all(results.values()))
