"""The streaming engine, and pickles."""

import copy
import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import adp
import numpy as np
import polars as pl
import pytest
from common import POLICIES, objects, printed

LYSIS, RECORDING = POLICIES / "lysis_motor.adp", POLICIES / "recordings/lysis_simulated.csv"
HIGH = "channel v: V every 1 s\nlimit high on v { critical > 5 V }\n"


def frame():
    return pl.read_csv(RECORDING, comment_prefix="#", infer_schema_length=None)


@pytest.mark.filterwarnings("ignore::adp.DataWarning")
@pytest.mark.parametrize("rows", [7, 100])
def test_pieces_with_a_pickle_between_each_give_the_whole_run(rows, tmp_path):
    (tmp_path / "commands.csv").write_text("time,command,monitor\n20,disable,latch_up\n35,enable,latch_up\n")
    engine, events = adp.compile(LYSIS).engine(), []
    engine.command(35, "enable", "latch_up")
    engine.command(20, "disable", "latch_up")
    for piece in frame().iter_slices(rows):
        events += objects(engine.feed(piece)) + objects(engine.feed(piece[:0]))
        engine = pickle.loads(pickle.dumps(engine))
    assert events == printed("run", LYSIS, RECORDING, "--commands", tmp_path / "commands.csv")


def test_steps_give_the_whole_run():
    engine, events = adp.compile(LYSIS).engine(), []
    for time, *values in frame().iter_rows():
        events += engine.step(time, dict(zip(["mode", "voltage", "current"], values, strict=True)))
    assert events == printed("run", LYSIS, RECORDING)


def test_silence_blinds(policy_file):
    engine = adp.compile(policy_file(HIGH)).engine()
    assert not engine.statuses["high"].has_seen
    assert [event["to"] for event in engine.step("2027-01-02T10:00:00Z", {"v": np.float32(6)})] == ["critical"]
    assert [event["kind"] for event in engine.step(np.datetime64("2027-01-02T11:00:00"))] == ["blind"]
    assert engine.statuses["high"] == adp.Status("critical", blind=True, has_seen=True, inhibited=False, disabled=False)


def test_nothing_changes_after_an_error(policy_file):
    engine = adp.compile(policy_file(HIGH)).engine()
    engine.step(10, {"v": 1})
    before = pickle.dumps(engine)
    mostly_lost = pl.DataFrame({"time": [11, 12, None, None, None], "v": [9.0] * 5})
    for attempt, words in [
        (lambda: engine.step(9, {"v": 9}), "9 s is before 10 s"),
        (lambda: engine.step(11, {"w": 9}), "no channel `w`"),
        (lambda: engine.step(11, {"v": "high"}), "no value of `v`"),
        (lambda: engine.step("2027-01-02T10:00:00Z"), "dates, but the engine's are seconds"),
        (lambda: engine.feed(pl.DataFrame({"time": [9, 11], "v": [9.0, 9.0]})), "9 s is before 10 s"),
        (lambda: engine.command(11, "reset", "low"), "no monitor `low`"),
    ]:
        with pytest.raises(adp.DataError, match=words):
            attempt()
    with pytest.warns(adp.DataWarning), pytest.raises(adp.DataError, match="3 of its 5 rows"):
        engine.feed(mostly_lost)
    assert pickle.dumps(engine) == before


def test_copies_go_their_own_ways(policy_file):
    engine = adp.compile(policy_file(HIGH)).engine()
    engine.step(0, {"v": 1})
    for other in (copy.copy(engine), copy.deepcopy(engine)):
        assert len(other.step(1, {"v": 9})) == 1
    assert engine.statuses["high"].state == "nominal"


def test_a_pickled_policy_runs_elsewhere_without_its_files(policy_file):
    path = policy_file(HIGH)
    policy, data = adp.compile(path), pl.DataFrame({"time": [0], "v": [9.0]}).to_arrow()
    pickled = pickle.dumps(policy)
    assert pickle.loads(pickled).trace(data, "2 * v")["2 * v"].to_pylist() == [18]
    path.write_text(HIGH.replace("5 V", "50 V"))
    with pytest.raises(adp.Error, match="has changed"):
        pickle.loads(pickled).trace(data, "v")
    path.unlink()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(policy.run, data).result()["to"].to_pylist() == ["critical"]


@pytest.mark.parametrize("release", sorted((POLICIES.parent / "tests/golden").iterdir()), ids=lambda it: it.name)
def test_an_engine_that_a_release_pickled_goes_on(release):
    """It was made from p.ground, and given the rows before 27 s."""
    engine = pickle.loads((release / "engine.pickle").read_bytes())
    rest = pl.read_csv(release / "data.csv", comment_prefix="#", infer_schema_length=None).filter(pl.col("time") >= 27)
    expected = [event for event in printed("run", release / "p.ground", release / "data.csv") if event["time"] >= 27]
    assert expected[0]["kind"] == "action"
    assert objects(engine.feed(rest)) == expected
