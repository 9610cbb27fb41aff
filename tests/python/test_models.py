"""Fitting, scoring and comparing give what the command line does."""

import json
import pickle

import adp
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from common import adpc, interrupted

POLICY = """channel v: V every 1 s
model m = pca(v, window: 8 samples, components: 2)
rule odd { warning when m.score > 2 * m.threshold }
"""


def wave(seed, fault=slice(0)):
    v = np.sin(np.arange(2000) / 5) + np.random.default_rng(seed).normal(0, 0.02, 2000)
    v[fault] += np.resize([0.5, -0.5], len(v[fault]))
    return pd.DataFrame({"time": np.arange(2000), "v": v})


def test_fit_and_eval(policy_file, tmp_path):
    path, nominal, faulty = policy_file(POLICY), wave(1), wave(2, slice(900, 950))
    with pytest.raises(adp.PolicyError, match="fit"):
        adp.compile(path)
    nominal.to_csv(tmp_path / "nominal.csv", index=False)
    adpc("fit", path, tmp_path / "nominal.csv", "--models", tmp_path / "theirs", "--between", 0, 1500)
    fitted = adp.fit(path, nominal, between=[(0, 1500)])
    assert fitted.summary.startswith("m: ")
    assert fitted.lock.with_name("m.onnx").read_bytes() == (tmp_path / "theirs/m.onnx").read_bytes()
    lock = fitted.lock.read_text()
    adp.fit(path, pa.Table.from_batches(pa.table(nominal).to_batches(7)).to_reader(), between=[(0, 1500)])
    assert fitted.lock.read_text() == lock, "the data's checksum does not depend on its batches"
    adp.fit(path, nominal.assign(v=nominal.v.mask(nominal.time == 1999, 0.0)), between=[(0, 1500)])
    assert fitted.lock.read_text() != lock

    labels = pd.DataFrame({"start": [900], "end": [960], "tag": ["buzz, loud"]})
    faulty.to_csv(tmp_path / "data", index=False)
    labels.assign(file="data").to_csv(tmp_path / "labels.csv", index=False)
    command = ["eval", path, tmp_path / "data", "--labels", tmp_path / "labels.csv", "--score", "m.score"]
    expected = json.loads(adpc(*command, "--format", "json").stdout)
    expected["recordings"][0]["file"] = "data"
    scores = adp.compile(path).eval(faulty, labels, score="m.score")
    assert scores == expected
    assert (scores["policy"]["hits"], scores["policy"]["false_alarms"]) == (1, 0)
    assert "precision" in str(scores)
    assert pickle.loads(pickle.dumps(scores)) == scores

    both = adp.compile(path).eval({"a": nominal, "b": faulty}, labels.assign(file="b"))
    assert [it["policy"]["hits"] for it in both["recordings"]] == [0, 1]
    rows = adp.compile(path).eval(
        faulty.assign(bad=faulty.time.between(900, 949), half=faulty.time // 1000),
        label_column="bad",
        where={"half": 0},
    )
    assert rows["rows"] == 1000


def test_a_diff_and_its_back_test(policy_file):
    text = "channel v: V every 1 s\nlimit high on v { critical > 5 V }\n"
    paths = [policy_file(text, "old.adp"), policy_file(text.replace("5 V", "7 V"), "new.adp")]
    diff = adp.diff(*map(adp.compile, paths))
    assert diff.report == json.loads(adpc("diff", *paths, "--format", "json").stdout)
    frame = pd.DataFrame({"time": range(6), "v": [0, 6, 0, 6, 8, 0]})
    for own in (diff, pickle.loads(pickle.dumps(diff))):
        rows = own.backtest(frame).select(["outcome", "old_time", "new_time"]).to_pylist()
        assert [tuple(row.values()) for row in rows] == [("lost", 1, None), ("moved", 3, 4)]


def test_ctrl_c_ends_training_and_nothing_is_written(policy_file):
    path = policy_file(POLICY.replace("pca", "autoencoder").replace("components: 2", "layers: [64, 2], epochs: 10000"))
    with interrupted():
        adp.fit(path, wave(1))
    assert not list(path.parent.glob("**/*.onnx"))


def test_ctrl_c_ends_scoring_and_back_tests(policy_file):
    """The rows are native and all but endless, so no Python runs that could raise in the readers' place."""
    policy = adp.compile(policy_file("channel v: V every 1 s\nlimit high on v { critical > 5 V }\n"))
    rows = pa.record_batch({"v": np.zeros(1 << 20)})
    endless = pa.Table.from_batches([rows] * 8000)
    with interrupted():
        policy.eval(endless, pd.DataFrame({"start": [1], "end": [2]}), row_index=True)
    with interrupted():
        adp.diff(policy, policy).backtest(endless, row_index=True)
