"""Runs graphs that lower to the shared kernels through adpc, and compares every output with onnxruntime's.

The graphs are those of operators.py, and scikit-learn's models as skl2onnx writes them.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]
import operators
from numpy.typing import NDArray
from skl2onnx import to_onnx
from sklearn import ensemble, linear_model, neural_network, svm, tree  # type: ignore[import-untyped]
from sklearn.pipeline import make_pipeline  # type: ignore[import-untyped]
from sklearn.preprocessing import StandardScaler  # type: ignore[import-untyped]

Array = NDArray[np.float32]

# Of the expected value, or of 1 if that is larger.
ROUNDING = 1e-4
# onnxruntime, like libsvm, stops when it is near an SVM's probabilities.
COUPLING = 1e-2


def scikit(random: np.random.Generator) -> Iterator[tuple[str, onnx.ModelProto, Array]]:
    """Each with rows to try. The trees' features reach far beyond the million that fitted models stop at."""
    x = random.normal(size=(2_000, operators.INPUTS)).astype(np.float32)
    y = x[:, 0] * x[:, 1] + x[:, 2] + random.normal(0, 0.5, len(x))
    two, four = np.where(y > 0, 7, -3), np.digitize(y, [-1, 0, 1]) * 10
    wide, few = (x * [1e-9, 1, 1e4, 1e9] + [0, 3_000, 0, 0]).astype(np.float32), slice(200)
    for name, model, features, targets in [
        ("tree", tree.DecisionTreeClassifier(), wide, np.array(["b", "c", "a", "d"])[four // 10]),
        ("scaled tree", make_pipeline(StandardScaler(), tree.DecisionTreeRegressor()), wide, y),
        ("forest of 100", ensemble.RandomForestClassifier(), wide, four),
        ("forest, two classes", ensemble.ExtraTreesClassifier(9), wide, two),
        ("forest, two targets", ensemble.RandomForestRegressor(5), wide, np.column_stack([y, -y])),
        ("boosting", ensemble.GradientBoostingClassifier(n_estimators=20), wide, four),
        ("boosting, two classes", ensemble.GradientBoostingClassifier(n_estimators=20), wide, two),
        ("boosting, regression", ensemble.GradientBoostingRegressor(n_estimators=20), wide, y),
        ("isolation forest", ensemble.IsolationForest(), wide, y),
        ("logistic", linear_model.LogisticRegression(), x, four),
        ("logistic, two classes", linear_model.LogisticRegression(), x, two),
        ("ridge", linear_model.Ridge(), x, y),
        ("perceptron", neural_network.MLPClassifier((8,), max_iter=20), x, four),
        ("linear SVC", svm.LinearSVC(), x, four),
        *((f"SVC, {kind}", svm.SVC(kernel=kind), x[few], two[few]) for kind in ("linear", "rbf", "poly", "sigmoid")),
        ("SVC, four classes", svm.SVC(), x[few], four[few]),
        ("SVC, probabilities of two", svm.SVC(probability=True), x[few], two[few]),
        ("SVC, probabilities of four", svm.SVC(probability=True), x[few], four[few]),
        ("SVR", svm.SVR(), x[few], y[few]),
        ("one-class SVM", svm.OneClassSVM(), x[few], y[few]),
    ]:
        model.set_params(**{key: 1 for key in model.get_params() if key.endswith("random_state")})
        graph = to_onnx(model.fit(features, targets), features[:1], target_opset={"": 18, "ai.onnx.ml": 3})
        rows = random.permuted(features, axis=0)[:200]
        yield name, graph, np.concatenate([rows, on_thresholds(model, rows, random)])


def on_thresholds(model: Any, rows: Array, random: np.random.Generator) -> Array:  # noqa: ANN401
    """Rows with a feature on one of a tree's upper thresholds, and on the floats either side of it."""
    scaler, model = (model[0], model[1]) if hasattr(model, "steps") else (None, model)
    nodes = getattr(
        np.array(model.estimators_, object).flat[0] if hasattr(model, "estimators_") else model, "tree_", None
    )
    made = []
    for row in rows if nodes else []:
        assert nodes is not None
        seen = scaler.transform([row]).astype(np.float32) if scaler else row[None]
        node = random.choice(nodes.decision_path(seen).indices[:-1])
        feature, at = nodes.feature[node], nodes.threshold[node]
        at = np.float32(at * scaler.scale_[feature] + scaler.mean_[feature] if scaler else at)
        for value in (np.nextafter(at, -np.inf), at, np.nextafter(at, np.inf)):
            made.append(np.where(np.arange(len(row)) == feature, value, row))
    return np.array(made, np.float32).reshape(-1, operators.INPUTS)


def expected(model: onnx.ModelProto, rows: Array, window: int) -> dict[str, list[float]]:
    """By signal. A label that is a text counts as its place among the classes."""
    session = onnxruntime.InferenceSession(model.SerializeToString())
    (fed,), found = session.get_inputs(), dict[str, list[float]]()
    for start in range(len(rows) + 1 - window):
        outputs = session.run(None, {fed.name: rows[start : start + window][None] if window > 1 else rows[[start]]})
        for output, value in zip(session.get_outputs(), outputs, strict=True):
            values = list(value[0].values()) if isinstance(value, list) else np.ravel(value).tolist()
            for nth, each in enumerate(values):
                number = list(outputs[1][0]).index(each) if isinstance(each, str) else each
                found.setdefault(f"m.{output.name}" + f"[{nth}]" * (len(values) > 1), []).append(number)
    return found


def difference(adpc: Path, model: onnx.ModelProto, rows: Array, window: int, int8: bool) -> float:
    wanted, names = expected(model, rows, window), [f"c{nth}" for nth in range(operators.INPUTS)]
    settings = f"window: {window} samples" if window > 1 else "layout: flat"
    settings += ", precision: int8" * int8
    policy = "".join(f"channel {name}: number stale never\n" for name in names)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        onnx.save(model, folder / "m.onnx")
        (folder / "p.adp").write_text(f'{policy}model m = onnx("m.onnx", inputs: [{", ".join(names)}], {settings})\n')
        lines = [",".join(map(repr, [time, *row])) for time, row in enumerate(rows.tolist())]
        (folder / "d.csv").write_text("\n".join([",".join(["time", *names]), *lines, ""]))
        signals = [word for signal in wanted for word in ("--signal", signal)]
        if int8:
            subprocess.run([adpc, "fit", "p.adp", "d.csv"], cwd=folder, check=True, capture_output=True)
            stored = expected(onnx.load(folder / "p.models/m.onnx"), rows, window)
            wanted = {signal: stored[f"m.result{nth}"] for nth, signal in enumerate(wanted)}
        # The table engine refuses a graph that does not lower, which tract would otherwise run.
        subprocess.run(
            [adpc, "run", "p.adp", "d.csv", "--engine", "table"], cwd=folder, check=True, capture_output=True
        )
        traced = subprocess.check_output([adpc, "trace", "p.adp", "d.csv", *signals], cwd=folder, text=True)
    found = np.genfromtxt(traced.splitlines(), delimiter=",", skip_header=1)[-(len(rows) + 1 - window) :, 1:]
    theirs = np.array(list(wanted.values())).T
    return float((np.abs(found - theirs) / np.maximum(np.abs(theirs), 1)).max())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adpc", type=Path)
    adpc, random = parser.parse_args().adpc.resolve(), np.random.default_rng(1)
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(3)
    samples = random.normal(size=(120, operators.INPUTS)).astype(np.float32)
    cases = [(name, model, samples, operators.SAMPLES) for name, model in operators.models().items()]
    failures = 0
    for name, model, rows, window in cases + [(*case, 1) for case in scikit(random)]:
        try:
            found = difference(adpc, model, rows, window, int8=name == "mixed")
        except subprocess.CalledProcessError as error:
            print((error.stderr or b"").decode())
            found = np.inf
        passes = found <= (COUPLING if "probabilities" in name else ROUNDING)
        print(f"{name:28} differs by {found:.1e}", "" if passes else "FAILED")
        failures += not passes
    return failures


if __name__ == "__main__":
    sys.exit(main())
