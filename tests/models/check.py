"""Fits every family of models with adpc, and compares it with onnxruntime and with scikit-learn or NumPy.

A difference is the largest over all windows, as a share of the expected score or, if larger, of the median one.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from sklearn.cluster import KMeans  # type: ignore[import-untyped]
from sklearn.decomposition import PCA  # type: ignore[import-untyped]
from sklearn.linear_model import Ridge  # type: ignore[import-untyped]
from sklearn.neighbors import NearestNeighbors  # type: ignore[import-untyped]
from sklearn.neural_network import MLPRegressor  # type: ignore[import-untyped]
from sklearn.svm import OneClassSVM  # type: ignore[import-untyped]

Array = NDArray[np.float64]

CHANNELS = ("a", "b", "c")
THRESHOLDS = {"score": "threshold", "t2": "t2_threshold"}
# Events show six digits, and the engines work in f32.
ROUNDING = 1e-4
# What 8 bits may cost, on average.
EIGHT_BITS = 0.05
# How much larger than MLPRegressor's an autoencoder's error may be.
QUALITY = 1.15


@dataclass(frozen=True)
class Problem:
    """Standardised windows, one a row, and the weights that adpc has fitted."""

    training: Array
    test: Array
    inputs: int
    weights: dict[str, Array]


Reference = Callable[[Problem], dict[str, Array]]


def autoencoder(problem: Problem) -> dict[str, Array]:
    """The best of three starts, since a narrow rectified layer can die."""
    starts = [
        MLPRegressor(
            hidden_layer_sizes=(16, 4, 16), learning_rate_init=5e-3, batch_size=64, max_iter=500, random_state=seed
        ).fit(problem.training, problem.training)
        for seed in range(3)
    ]
    best = min(starts, key=lambda network: network.loss_)
    return {"score": np.abs(best.predict(problem.test) - problem.test).mean(axis=1)}


def pca(problem: Problem) -> dict[str, Array]:
    fitted = PCA(2, svd_solver="full").fit(problem.training)
    within = fitted.transform(problem.test)
    return {
        "score": ((fitted.inverse_transform(within) - problem.test) ** 2).sum(axis=1),
        "t2": (within**2 / fitted.explained_variance_).sum(axis=1),
    }


def forecast(problem: Problem, features: Callable[[Array], Array]) -> dict[str, Array]:
    last = problem.inputs
    steps, actual = (it[:, -last:] - it[:, -2 * last : -last] for it in (problem.training, problem.test))
    fitted = Ridge(alpha=3).fit(features(problem.training[:, :-last]), steps)
    predicted = fitted.predict(features(problem.test[:, :-last])).reshape(actual.shape)
    return {"score": np.abs(predicted - actual).mean(axis=1)}


def ridge(problem: Problem) -> dict[str, Array]:
    return forecast(problem, lambda past: past)


def elm(problem: Problem) -> dict[str, Array]:
    """The hidden layer is random, so it is adpc's."""
    weights, bias = problem.weights["score.0.weights"], problem.weights["score.0.bias"]
    return forecast(problem, lambda past: np.maximum(past @ weights + bias, 0))


def novelty(problem: Problem) -> dict[str, Array]:
    def statistics(windows: Array) -> Array:
        rows = windows.reshape(len(windows), -1, problem.inputs)
        return np.hstack([rows.mean(axis=1), rows.std(axis=1), rows.min(axis=1), rows.max(axis=1)])

    usual = statistics(problem.training)
    return {"score": np.abs((statistics(problem.test) - usual.mean(axis=0)) / usual.std(axis=0)).max(axis=1)}


def knn(problem: Problem) -> dict[str, Array]:
    distances, _ = NearestNeighbors(n_neighbors=3).fit(problem.training).kneighbors(problem.test)
    return {"score": distances.mean(axis=1)}


def kmeans(problem: Problem) -> dict[str, Array]:
    return {"score": KMeans(3, n_init=10, random_state=0).fit(problem.training).transform(problem.test).min(axis=1)}


def mixture(problem: Problem) -> dict[str, Array]:
    """Clusters this far apart share no window, so the likeliest mixture is each one's own probabilistic PCA."""
    owners = KMeans(3, n_init=10, random_state=0).fit_predict(problem.training)
    logarithms = []
    for own in (problem.training[owners == cluster] for cluster in range(3)):
        # scikit-learn divides by one less than the count, which is not the likeliest.
        covariance = PCA(1, svd_solver="full").fit(own).get_covariance() * (len(own) - 1) / len(own)
        apart = problem.test - own.mean(axis=0)
        squares = (apart * np.linalg.solve(covariance, apart.T).T).sum(axis=1)
        logarithms.append(np.log(len(own) / len(owners)) - (squares + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2)
    return {"score": -np.logaddexp.reduce(logarithms)}


def svm(problem: Problem) -> dict[str, Array]:
    fitted = OneClassSVM(nu=0.1, gamma="auto", tol=1e-7).fit(problem.training)
    return {"score": np.log(fitted.offset_ / fitted.score_samples(problem.test))}


@dataclass(frozen=True)
class Case:
    """The reference is named as the family."""

    reference: Reference
    settings: str
    inputs: int
    window: int
    int8: bool = False

    @property
    def name(self) -> str:
        return f"{self.reference.__name__}_{self.inputs}{'_int8' * self.int8}"

    @property
    def scores(self) -> tuple[str, ...]:
        return ("score", "t2") if self.reference is pca else ("score",)

    def text(self) -> str:
        """The model, and rules whose alarms show its scores."""
        words = [
            *CHANNELS[: self.inputs],
            f"window: {self.window} samples",
            self.settings,
            "precision: int8" * self.int8,
        ]
        return f"model {self.name} = {self.reference.__name__}({', '.join(filter(None, words))})\n" + "".join(
            f"rule {self.name}_{score} {{ warning when show and {self.name}.{score} > -1e30 }}\n"
            for score in self.scores
        )


SHAPES = ((1, 12), (3, 6))
DENSE = ((autoencoder, "layers: [16, 4]"), (pca, "components: 2"), (ridge, "penalty: 3"), (elm, "penalty: 3"))
OTHERS = ((novelty, ""), (knn, "neighbours: 3, stored: 1024"), (svm, "nu: 0.1, stored: 1024"))
CLUSTERS = ((kmeans, "clusters: 3"), (mixture, "clusters: 3, components: 1"))


def waves(random: np.random.Generator, count: int) -> Array:
    """Three related channels of very different sizes."""
    phase = np.cumsum(random.normal(0.4, 0.03, count))
    clean = np.column_stack([np.sin(phase), np.cos(phase) + 0.4 * np.sin(2 * phase), np.sin(phase) ** 2])
    return np.asarray((clean + random.normal(0, 0.1, clean.shape)) * [1, 200, 0.01] + [5, -1000, 0])


def regime(random: np.random.Generator, count: int, index: int) -> Array:
    """One of three levels that are far apart, each with a direction and a size of its own."""
    level = np.array([[0, 5, -4], [6, -5, 0], [12, 0, 4]])[index]
    along = np.convolve(random.normal(0, 0.15, count + 3), np.ones(4), "valid")
    return np.asarray(level + np.outer(along, [1, index - 1, 0.5]) + random.normal(0, 0.1 + 0.05 * index, (count, 3)))


def split(recordings: Sequence[Array], window: int) -> tuple[Array, Array, Array]:
    """The training samples, the training windows and the held-out ones, as compiler/fit/src/windows.rs cuts them."""
    rows = np.vstack(recordings)
    stretch = -(-len(rows) // min(max(len(rows) // (12 * window), 1), 10))
    is_training = np.arange(len(rows)) % stretch < 0.7 * stretch
    files = np.repeat(np.arange(len(recordings)), [len(it) for it in recordings])
    places = np.lib.stride_tricks.sliding_window_view(np.arange(len(rows)), window)
    places = places[files[places[:, 0]] == files[places[:, -1]]]
    sides = is_training[places]
    return rows[is_training], rows[places[sides.all(axis=1)]], rows[places[~sides.any(axis=1)]]


def write(path: Path, rows: Array) -> str:
    lines = (f"{time},{time % 2},{','.join(map(repr, row))}\n" for time, row in enumerate(rows.tolist()))
    path.write_text(f"time,show,{','.join(CHANNELS)}\n{''.join(lines)}")
    return str(path)


def output(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def engine_scores(adpc: Path, policy: Path, data: str) -> dict[str, dict[int, float]]:
    """By rule and then by row."""
    jit, table = (output(adpc, "run", policy, data, "--format", "jsonl", "--engine", it) for it in ("jit", "table"))
    if jit != table:
        sys.exit("the engines differ")
    scores: dict[str, dict[int, float]] = {}
    for event in map(json.loads, jit.splitlines()):
        if event.get("to") == "warning" and (shown := re.search(r" = (\S+) > ", event["why"])):
            scores.setdefault(event["monitor"], {})[event["time"]] = float(shown[1])
    return scores


def runtime_scores(path: Path, score: str, windows: Array) -> Array:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return np.asarray(session.run([score], {"window": windows.astype(np.float32)})[0], dtype=np.float64)


def difference(found: Array, expected: Array) -> float:
    return float((np.abs(found - expected) / np.maximum(np.abs(expected), np.median(np.abs(expected)))).max())


def agreement(case: Case, found: Array, expected: Array, nominal: NDArray[np.bool_]) -> tuple[str, float, float]:
    """With the reference: what is measured, its value, and the most that it may be."""
    if case.reference is autoencoder:
        return "error against MLPRegressor's", float(found[nominal].mean() / expected[nominal].mean()), QUALITY
    if case.int8:
        return "mean shift", abs(float(found[nominal].mean() / expected[nominal].mean()) - 1), EIGHT_BITS
    if case.reference is svm:
        # The score is a logarithm that is 0 on the boundary, so what has a size is the ratio under it.
        return "reference", difference(np.exp(found), np.exp(expected)), ROUNDING
    return "reference", difference(found, expected), ROUNDING


def compare(adpc: Path, folder: Path, cases: Sequence[Case], data: Sequence[Array], test: Array) -> Iterator[bool]:
    """Prints a line for each score, and gives whether it passes. The second half of `test` is made faulty."""
    half = len(test) // 2
    test = np.vstack([test[:half], test[half:] + np.random.default_rng(1).normal(0, 0.6, (half, 3)) * test.std(axis=0)])
    # ONNX takes f32, so nothing finer may reach adpc.
    test, *data = (it.astype(np.float32).astype(np.float64) for it in (test, *data))
    policy, models = folder / "p.adp", folder / "p.models"
    channels = "channel show: bool every 1 s\n" + "".join(f"channel {it}: number every 1 s\n" for it in CHANNELS)
    policy.write_text(channels + "".join(case.text() for case in cases))
    output(adpc, "fit", policy, *(write(folder / f"{index}.csv", rows) for index, rows in enumerate(data)))
    lock = tomllib.loads((models / "models.lock").read_text())["model"]
    shown = engine_scores(adpc, policy, write(folder / "test.csv", test))

    for case in cases:
        path, pinned = models / f"{case.name}.onnx", lock[case.name]
        onnx.checker.check_model(path, full_check=True)
        samples, training, held_out = split([rows[:, : case.inputs] for rows in data], case.window)
        if (len(training), len(held_out)) != (pinned["fitted_on"], pinned["held_out"]):
            sys.exit(f"{case.name}: adpc has split the windows otherwise")
        ends = np.arange((case.window - 1) | 1, len(test), 2)
        windows = test[ends[:, None] + np.arange(1 - case.window, 1), : case.inputs]
        fit_on, try_on = (((it - samples.mean(0)) / samples.std(0)).reshape(len(it), -1) for it in (training, windows))
        # With the same seed, an int8 model is its f32 twin rounded.
        tensors = onnx.load(models / f"{case.name.removesuffix('_int8')}.onnx").graph.initializer
        weights = {it.name: onnx.numpy_helper.to_array(it).astype(np.float64) for it in tensors}
        expected = case.reference(Problem(fit_on, try_on, case.inputs, weights))

        for score in case.scores:
            found = np.array([shown[f"{case.name}_{score}"][end] for end in ends.tolist()])
            usual = runtime_scores(path, score, held_out)
            threshold = pinned["constants"][THRESHOLDS[score]]
            figures = [
                ("onnxruntime", difference(found, runtime_scores(path, score, windows)), ROUNDING),
                ("threshold", abs(threshold / (usual.mean() + 3 * usual.std(ddof=1)) - 1), ROUNDING),
                agreement(case, found, expected[score], ends < half),
            ]
            passes = all(value <= most for _, value, most in figures)
            text = ", ".join(f"{what} {value:.3g}" for what, value, _ in figures)
            print(f"{'ok' if passes else 'FAILED':7}{case.name + '.' + score:26}{text}")
            yield passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adpc", type=Path, help="the program to check")
    adpc, random = parser.parse_args().adpc.resolve(), np.random.default_rng(2027)
    suites = [
        (
            [Case(*family, *shape, int8) for family in DENSE for shape in SHAPES for int8 in (False, True)]
            + [Case(*family, *shape) for family in OTHERS for shape in SHAPES],
            # Few enough that knn and svm store every window.
            [waves(random, 900), waves(random, 550)],
            waves(random, 1200),
        ),
        (
            [Case(*family, *shape) for family in CLUSTERS for shape in ((1, 4), (3, 1))],
            [regime(random, 400 + 100 * index, index) for index in range(3)],
            np.vstack([regime(random, 200, index % 3) for index in range(6)]),
        ),
        (
            [Case(*family, *SHAPES[1], int8) for family in DENSE[1:3] for int8 in (False, True)],
            [waves(random, 900)],
            # One wild row makes the faults thousands of deviations, which an int8 layer needs an exponent for.
            np.vstack([waves(random, 599), [1e5, 2e7, 1e3]]),
        ),
    ]
    results: list[bool] = []
    for suite in suites:
        with tempfile.TemporaryDirectory() as folder:
            results += compare(adpc, Path(folder), *suite)
    if not all(results):
        sys.exit(f"{results.count(False)} of {len(results)} scores disagree")


if __name__ == "__main__":
    main()
