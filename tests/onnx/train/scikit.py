"""scikit-learn's SVMs, tree and forest, on flat windows in the channels' units, with skl2onnx's defaults."""

import numpy as np
from simulate import FIXTURES, WHEEL, labelled_wheel
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier  # type: ignore[import-untyped]
from sklearn.pipeline import make_pipeline  # type: ignore[import-untyped]
from sklearn.preprocessing import StandardScaler  # type: ignore[import-untyped]
from sklearn.svm import SVC, OneClassSVM  # type: ignore[import-untyped]
from sklearn.tree import DecisionTreeClassifier  # type: ignore[import-untyped]

windows, is_dry = labelled_wheel(2, count=2048)
rows, labels = WHEEL.in_units(windows).reshape(len(windows), -1).astype(np.float32), is_dry.astype(np.int64)
models = {
    "svc": make_pipeline(StandardScaler(), SVC(C=10)).fit(rows, labels),
    "one_class": make_pipeline(StandardScaler(), OneClassSVM(nu=0.05, gamma=0.5)).fit(rows[labels == 0]),
    "tree": DecisionTreeClassifier(max_leaf_nodes=32, random_state=0).fit(rows, labels),
    "forest": RandomForestClassifier(8, max_leaf_nodes=24, random_state=0).fit(rows, labels),
}
for name, model in models.items():
    (FIXTURES / f"{name}.onnx").write_bytes(to_onnx(model, rows[:1]).SerializeToString())
