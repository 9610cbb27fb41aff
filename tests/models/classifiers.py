"""Fits every classifier with adpc, and compares it with onnxruntime and with scikit-learn on the same windows."""

import argparse
import csv
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnx
from check import Array, output, runtime_scores
from sklearn.cross_decomposition import PLSRegression  # type: ignore[import-untyped]
from sklearn.multiclass import OneVsRestClassifier  # type: ignore[import-untyped]
from sklearn.neural_network import MLPClassifier  # type: ignore[import-untyped]
from sklearn.svm import SVC  # type: ignore[import-untyped]
from sklearn.tree import DecisionTreeClassifier  # type: ignore[import-untyped]

CLASSES = ("FINE", "HIGH", "WILD")
WINDOW = 4
RANGE = 40
ROUNDING = 1e-4
# From the training features, their labels and the test's features to its classes.
Reference = Callable[[Array, Array, Array], Array]


def plsda(seen: Array, labels: Array, unseen: Array) -> Array:
    fitted = PLSRegression(3, scale=False, tol=1e-14, max_iter=5000).fit(seen, np.eye(3)[labels.astype(int)])
    return np.asarray(fitted.predict(unseen).argmax(axis=1))


def svc(seen: Array, labels: Array, unseen: Array) -> Array:
    return np.asarray(OneVsRestClassifier(SVC(C=10, gamma="auto", tol=1e-6)).fit(seen, labels).predict(unseen))


def tree(seen: Array, labels: Array, unseen: Array) -> Array:
    fitted = DecisionTreeClassifier(max_depth=4, min_samples_leaf=20, random_state=0).fit(seen, labels)
    return np.asarray(fitted.predict(unseen))


def dense(seen: Array, labels: Array, unseen: Array) -> Array:
    fitted = MLPClassifier((32,), alpha=0.064, batch_size=64, learning_rate_init=5e-3, max_iter=500, random_state=0)
    return np.asarray(fitted.fit(seen, labels).predict(unseen))


# Each with its settings, and the least share of the windows in which it must give the reference's class.
FAMILIES: tuple[tuple[Reference, str, float], ...] = (
    (plsda, "components: 3", 0.998),
    (svc, "cost: 10", 0.998),
    (tree, "depth: 4, leaf: 20", 0.99),
    (dense, "layers: [32]", 0.9),
)


def recording(random: np.random.Generator, path: Path, count: int) -> tuple[Array, Array]:
    """Writes classes that overlap, and gives the rows and their labels. ONNX takes f32, so nothing is finer."""
    labels = np.arange(count) // RANGE % 3
    rows = random.normal(0, 1, (count, 2)) * np.array([[1, 1], [1, 1], [1, 3]])[labels]
    rows = ((rows + np.array([[0, 0], [1.5, 0.5], [0, 1]])[labels]) * [1, 50] + [5, -300]).astype(np.float32)
    lines = (f"{time},{a!r},{b!r},{CLASSES[labels[time]]}\n" for time, (a, b) in enumerate(rows.tolist()))
    path.write_text(f"time,a,b,label\n{''.join(lines)}")
    return rows.astype(np.float64), labels.astype(np.float64)


def traced(adpc: Path, folder: Path, signals: list[str], ends: Array) -> list[list[str]]:
    """The cells of each signal at some rows."""
    words = [word for signal in signals for word in ("--signal", signal)]
    rows = list(csv.reader(output(adpc, "trace", folder / "p.adp", folder / "test.csv", *words).splitlines()))[1:]
    cells = {float(row[0]): row[1:] for row in rows}
    return [[cells[end][place] for end in ends.tolist()] for place in range(len(signals))]


def compare(adpc: Path, folder: Path, features: str) -> Iterator[bool]:
    random = np.random.default_rng(2027)
    (seen, labels), (unseen, truth) = (recording(random, folder / f"{it}.csv", 1200) for it in ("training", "test"))
    common = f"a, b, classes: Fault, window: {WINDOW} samples, features: {features}"
    (folder / "p.adp").write_text(
        f"enum Fault {{ {', '.join(CLASSES)} }}\nchannel a: number every 1 s\nchannel b: number every 1 s\n"
        + "".join(f"model {it.__name__} = {it.__name__}({common}, {own})\n" for it, own, _ in FAMILIES)
        + f"model many = tree({common}, ensemble: 4)\n"
    )
    output(adpc, "fit", folder / "p.adp", folder / "training.csv", "--label-column", "label")
    ends = np.flatnonzero(np.arange(len(seen)) % RANGE >= WINDOW - 1)
    places, times = ends[:, None] + np.arange(1 - WINDOW, 1), ends.astype(np.float64)
    both = [((rows - seen.mean(axis=0)) / seen.std(axis=0))[places] for rows in (seen, unseen)]
    if features == "statistics":
        both = [np.hstack([it.mean(axis=1), it.std(axis=1), it.min(axis=1), it.max(axis=1)]) for it in both]
        both = [(it - both[0].mean(axis=0)) / both[0].std(axis=0) for it in both]
    fit_on, try_on = (it.reshape(len(it), -1) for it in both)

    def runtime(model: str, score: str) -> Array:
        return runtime_scores(folder / "p.models" / f"{model}.onnx", score, unseen[places])

    scores = ["probability", *(f"probabilities[{it}]" for it in CLASSES)]
    for reference, _, least in FAMILIES:
        name = reference.__name__
        onnx.checker.check_model(folder / "p.models" / f"{name}.onnx", full_check=True)
        named, *shares = traced(adpc, folder, [f"{name}.{it}" for it in ("class", *scores)], times)
        found, expected = np.array([CLASSES.index(it) for it in named]), reference(fit_on, labels[ends], try_on)
        apart = np.abs(np.array(shares, dtype=np.float64) - [runtime(name, it) for it in scores]).max()
        same, ours, theirs = (
            (a == b).mean() for a, b in ((found, expected), (found, truth[ends]), (expected, truth[ends]))
        )
        passes = (
            apart <= ROUNDING and (found == runtime(name, "class")).all() and same >= least and ours >= theirs - 0.02
        )
        text = f"onnxruntime {apart:.3g}, same class {same:.4f}, accuracy {ours:.3f} against {theirs:.3f}"
        print(f"{'ok' if passes else 'FAILED':7}{name + ' ' + features:26}{text}")
        yield bool(passes)

    members = np.array([[runtime("many", f"{it}[{member}]") for it in scores[1:]] for member in range(4)])
    given = np.array(traced(adpc, folder, ["many.score", "many.uncertainty"], times), dtype=np.float64)
    apart = np.abs(given - [1 - members[:, 0].mean(axis=0), members.std(axis=0).max(axis=0)]).max()
    print(f"{'ok' if apart <= ROUNDING else 'FAILED':7}{'ensemble ' + features:26}onnxruntime {apart:.3g}")
    yield bool(apart <= ROUNDING)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adpc", type=Path, help="the program to check")
    adpc = parser.parse_args().adpc.resolve()
    results: list[bool] = []
    for features in ("window", "statistics"):
        with tempfile.TemporaryDirectory() as folder:
            results += compare(adpc, Path(folder), features)
    if not all(results):
        sys.exit(f"{results.count(False)} of {len(results)} classifiers disagree")


if __name__ == "__main__":
    main()
