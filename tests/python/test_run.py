"""Frames of every kind give the events of `adpc run`."""

import os
import pickle
import threading
import warnings
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import adp
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
import pytest
from common import POLICIES, adpc, interrupted, objects, printed

LYSIS, RECORDING = POLICIES / "lysis_motor.adp", POLICIES / "recordings/lysis_simulated.csv"
HIGH = "channel v: V every 1 s\nlimit high on v { critical > 5 V }\n"


def changes(events):
    return [(row["time"], row.get("to", row["kind"])) for row in objects(events)]


def by_polars():
    return pl.read_csv(RECORDING, comment_prefix="#", infer_schema_length=None)


def in_pieces(rows):
    return pa.Table.from_batches(by_polars().to_arrow().to_batches(rows))


FORMS = {
    "path": lambda: RECORDING,
    "pandas": lambda: pd.read_csv(RECORDING, comment="#"),
    "pandas by index": lambda: pd.read_csv(RECORDING, comment="#", index_col="time", dtype={"mode": "category"}),
    "pandas on arrow": lambda: pd.read_csv(RECORDING, comment="#", dtype_backend="pyarrow"),
    "polars": by_polars,
    "polars enum": lambda: by_polars().cast({"mode": pl.Categorical}),
    "lazy": lambda: by_polars().lazy(),
    "arrow": lambda: by_polars().to_arrow(),
    "small batches": lambda: in_pieces(3),
    "stream": lambda: in_pieces(100).to_reader(),
    "dataset": lambda: pyarrow.dataset.dataset(in_pieces(100)),
    "shuffled": lambda: by_polars().sample(fraction=1, shuffle=True, seed=1),
    "halves": lambda: [by_polars()[300:], by_polars()[:300]],
    "long": lambda: by_polars().cast({pl.Float64: pl.String}).unpivot(index="time").drop_nulls(),
}


@pytest.mark.filterwarnings("ignore::adp.DataWarning")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_commands_events(form):
    expected = printed("run", LYSIS, RECORDING)
    assert {"alarm", "action", "blind"} <= {event["kind"] for event in expected}
    assert objects(adp.compile(LYSIS).run(FORMS[form]())) == expected


@pytest.mark.filterwarnings("ignore::adp.DataWarning")
@pytest.mark.parametrize("seed", range(12))
def test_random_tables_give_the_events_of_their_parquet_file(seed, policy_file, tmp_path):
    path = policy_file(
        "channel a: V every 100 ms\nchannel b: mV every 100 ms\nchannel n: int every 100 ms\n"
        "channel on_: bool stale never\n"
        "limit x on a { warning > 1 V\n persist 2 samples }\nlimit y on b { critical > 1500 mV }\n"
        "rule z { warning when on_ and n > 2 and mean(a, 8 samples) > 0 V }"
    )
    random, rows = np.random.default_rng(seed), 80_000 if seed < 2 else 500
    steps = np.cumsum(random.choice([0, 1, 1, 1, 1, 9], rows))
    times = [steps * 0.1, steps / 10 + 1.8e9, (steps * 100 + 1_800_000_000_000).astype("datetime64[ms]")][seed % 3]

    def column(values):
        return pa.array(values, mask=random.random(rows) < 0.2 * (seed % 2))

    a = np.where(random.random(rows) < 0.01, np.nan, random.normal(size=rows))
    columns = [a, random.normal(size=rows).astype("f4"), random.integers(5, size=rows, dtype="i2"), a < 0.5]
    table = pa.table([times, *map(column, columns)], ["time", "a", "b (V)", "n", "on_"]).slice(seed)
    table = table.take(random.permutation(table.num_rows)) if seed % 4 == 3 else table
    pyarrow.parquet.write_table(table, tmp_path / "data.parquet")
    expected = printed("run", path, tmp_path / "data.parquet")
    assert len(expected) > 50
    assert objects(adp.compile(path).run(table)) == expected


START = datetime(2027, 1, 2, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("times", "second"),
    [
        (pd.date_range(START, periods=3, freq="s").tz_convert("Asia/Tokyo"), START + timedelta(seconds=1)),
        (pd.date_range("2027-01-02 10:00", periods=3, freq="s", unit="s"), START + timedelta(seconds=1)),
        (pd.to_timedelta([500, 1500, 2500], unit="ms"), 1.5),
        (["2027-01-02T10:00:00Z", "2027-01-02T10:00:01Z", "2027-01-02T10:00:02Z"], START + timedelta(seconds=1)),
        ([Decimal("0.25"), Decimal("1.25"), Decimal("2.25")], 1.25),
        ([(START + timedelta(seconds=n)).time() for n in range(3)], 36001),
        (np.arange(3, dtype="u1"), 1),
    ],
)
def test_times_of_every_type(times, second, policy_file):
    policy = adp.compile(policy_file(HIGH))
    frame = pd.DataFrame({"time": times, "v": [1.0, 6.0, 6.0], "junk": [1, "a", [2]]})
    assert changes(policy.run(frame)) == [(second, "critical")]
    assert changes(policy.run(frame.set_index("time"))) == [(second, "critical")]


def test_a_duration_keeps_its_own_unit_whatever_its_name(policy_file):
    frame = pd.DataFrame({"time (ms)": pd.to_timedelta([0, 1], unit="s"), "v": [1.0, 6.0]})
    assert changes(adp.compile(policy_file(HIGH)).run(frame)) == [(1, "critical")]


def test_a_field_of_a_null_struct_has_no_sample(policy_file):
    policy = adp.compile(policy_file(HIGH.replace("every 1 s", 'every 1 s from "bus.v"')))
    bus = pa.StructArray.from_arrays([pa.array([1.0, 9.0, 7.0])], ["v"], mask=pa.array([False, True, False]))
    assert changes(policy.run(pa.table({"time": [0, 1, 2], "bus": bus}))) == [(2, "critical")]


def test_nan_is_no_sample_in_pandas_and_that_is_said(policy_file):
    policy, columns = adp.compile(policy_file(HIGH)), {"time": [0, 1, 2], "v": [1.0, np.nan, 1.0]}
    with pytest.warns(adp.DataWarning, match="NaN in `v` is taken as no sample") as caught:
        assert changes(policy.run(pd.DataFrame(columns))) == []
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        invalid = changes(policy.run(pl.DataFrame(columns)))
        assert invalid == [(1, "blind"), (2, "sighted")]
        assert changes(policy.run(pd.DataFrame(columns), nan="invalid")) == invalid
        assert changes(policy.run(pd.DataFrame(columns), nan="missing")) == []
        assert changes(policy.run(pl.DataFrame(columns), nan="missing")) == []


@pytest.mark.parametrize("row", [0, 500, 39_999])
@pytest.mark.parametrize("column", ["v", "w", "n"])
def test_one_nan_in_pandas_is_found_wherever_it_is(column, row, policy_file):
    rule = "channel w: V every 1 s\nchannel n: int every 1 s\nrule odd { warning when w * n > 9 V }"
    policy = adp.compile(policy_file(HIGH + rule))
    frame = pd.DataFrame({"time": np.arange(40_000), "v": 1.0, "w": 1.0, "n": 1.0})
    frame.loc[row, column] = np.nan
    with pytest.warns(adp.DataWarning, match=f"NaN in `{column}`"):
        assert policy.run(frame) == policy.run(pa.Table.from_pandas(frame))


def test_no_data_is_not_good_news(policy_file):
    policy = adp.compile(policy_file(HIGH))
    with pytest.warns(adp.DataWarning, match="`high` never had the data to judge"):
        policy.run(pa.table({"time": [0, 1], "v": pa.nulls(2)}))
    with pytest.raises(adp.DataError, match="no rows"):
        policy.run(pd.DataFrame({"time": [], "v": []}))
    with pytest.raises(adp.DataError, match=r"(?s)no column `v`.*allow_missing=True"):
        policy.run(pd.DataFrame({"time": [0], "w": [1]}))
    with pytest.warns(adp.DataWarning, match="1 cell of `v` taken as invalid.*row 2.*`oops`"):
        assert changes(policy.run(pd.DataFrame({"time": [0, 1], "v": [1.0, "oops"]}))) == [(1, "blind")]


def test_bad_arguments_are_named(policy_file):
    policy, frame = adp.compile(policy_file(HIGH)), pd.DataFrame({"time": [0], "v": [1.0]})
    for data, options, kind, words in [
        (frame, {"time_colum": "t"}, TypeError, "time_colum"),
        (frame, {"time_unit": "parsec"}, adp.DataError, "give a unit of time"),
        (frame, {"start": "soon"}, adp.DataError, "start="),
        (np.zeros(3), {}, TypeError, "ndarray"),
        (pa.table({"time": [0], "v": [[1.0]]}), {}, adp.DataError, "`v` is of the type List"),
        ("absent.csv", {}, adp.DataError, "absent.csv"),
    ]:
        with pytest.raises(kind, match=words):
            policy.run(data, **options)


def test_a_period_and_commands(tmp_path):
    commands = pd.DataFrame({"time": [20.0], "command": ["disable"], "monitor": ["latch_up"]})
    commands.to_csv(tmp_path / "commands.csv", index=False)
    expected = printed("run", LYSIS, RECORDING, "--commands", tmp_path / "commands.csv", "--from", 10, "--to", 40)
    assert "disabled" in {event["kind"] for event in expected}
    assert (
        objects(adp.compile(LYSIS).run(RECORDING, commands=commands, start=10, end=timedelta(seconds=40))) == expected
    )


def batches(*times):
    for own in times:
        yield pa.record_batch({"time": np.array(own, dtype="i8"), "v": np.array(own) % 2 * 9.0})


def stream(pieces):
    return pa.RecordBatchReader.from_batches(next(batches([0])).schema, pieces)


def test_a_stream_out_of_order_or_broken_is_an_error(policy_file):
    policy = adp.compile(policy_file(HIGH))
    with pytest.raises(adp.DataError, match="not in time order"):
        policy.run(stream(batches([5, 6, 7], [1, 2])))

    def broken():
        yield from batches(range(20_000))
        raise OSError("the disk is gone")

    with pytest.raises(adp.DataError, match="the disk is gone"):
        policy.run(stream(broken()))


@pytest.mark.filterwarnings("ignore::adp.DataWarning")
def test_a_sink_gets_events_in_pieces_and_starts_again_to_sort(policy_file):
    policy, sinks = adp.compile(policy_file(HIGH)), []
    table = pa.Table.from_batches(batches(range(100, 200_000), range(100)))
    ended = policy.replay(table, lambda _: sinks.append([]) or sinks[-1].append, exact_times=True)
    assert (len(sinks), ended.frames, ended.unseen) == (2, 200_000, [])
    assert len(sinks[1]) > 1
    assert pa.Table.from_batches(sinks[1])["time_ns"].to_pylist() == [n * 10**9 for n in range(1, 200_000)]


def test_the_lock_is_let_go(policy_file, tmp_path):
    """Only another Python thread can write what the engine waits for."""
    os.mkfifo(tmp_path / "pipe")
    policy, results = adp.compile(policy_file(HIGH)), []
    reader = threading.Thread(target=lambda: results.append(policy.run(tmp_path / "pipe")))
    reader.start()
    (tmp_path / "pipe").write_text("time,v\n0,9\n")
    reader.join()
    assert changes(results[0]) == [(0, "critical")]


def test_a_file_that_two_folders_lead_to_is_read_once(policy_file, tmp_path):
    policy = adp.compile(policy_file(HIGH.replace("5 V", "5 V persist 2 samples")))
    (tmp_path / "all/day").mkdir(parents=True)
    (tmp_path / "all/day/v.csv").write_text("time,v\n0,9\n1,9\n")
    with pytest.warns(adp.DataWarning, match="has been read by another path"):
        events = policy.run([tmp_path / "all", pd.DataFrame({"time": [2], "v": [9]}), tmp_path / "all/day"])
    assert changes(events) == [(1, "critical")]


def test_ctrl_c_ends_an_endless_run(policy_file):
    def endless():
        for start in range(0, 10**9, 2000):
            yield from batches(range(start, start + 2000, 2))

    with interrupted():
        adp.compile(policy_file(HIGH)).run(stream(endless()))


def test_traces_are_the_commands():
    table = adp.compile(LYSIS).trace(RECORDING, ["voltage * current", "wet.score"])
    expected = printed("trace", LYSIS, RECORDING, "--signal", "voltage * current", "--signal", "wet.score")
    rows = [{key: it if it == it else None for key, it in row.items() if it is not None} for row in table.to_pylist()]
    assert rows == expected
    assert any(row.get("wet.score") for row in rows)


def test_diagnostics_are_exceptions(policy_file):
    path = policy_file(HIGH.replace("5 V", "5 A"))
    with pytest.raises(adp.PolicyError) as caught:
        adp.compile(path)
    assert "critical > 5 A" in str(caught.value)
    assert str(caught.value) in adpc("check", path, check=False).stdout
    assert [(it["code"][0], it["line"]) for it in caught.value.diagnostics] == [("E", 2)]
    with pytest.raises(adp.PolicyError, match=r"absent\.adp"):
        adp.compile("absent.adp")
    with pytest.warns(adp.PolicyWarning, match="W0102"):
        adp.compile(policy_file("channel spare: V\n"))
    with pytest.raises(adp.Error, match="nothing"):
        adp.compile(policy_file(HIGH)).trace(RECORDING, "nothing")


def test_spacecraft_are_never_merged(policy_file, tmp_path):
    path = policy_file(HIGH)
    frame = pd.DataFrame({"time": [0, 0, 1, 1], "spacecraft": ["a", "b"] * 2, "v": [1.0, 9.0, 9.0, 9.0]})
    frame.to_parquet(tmp_path / "archive", partition_cols=["spacecraft"])
    for data in (frame, tmp_path / "archive"):
        with pytest.raises(adp.DataError, match="spacecraft"):
            adp.compile(path).run(data)
        policy = pickle.loads(pickle.dumps(adp.compile(path, spacecraft="a")))
        assert changes(policy.run(data)) == [(1, "critical")]
