"""`adp.spark` on two executor processes, against `adpc`. All the telemetry is simulated."""

import json
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import adp
import adp.spark
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow.fs import LocalFileSystem, SubTreeFileSystem
from spark_cluster import Cluster, Event, adpc, expected, found, nanoseconds, started
from spark_fleet import NAMES, POLICY, ROWS, START, Fleet, declaring, mixed, named, partitioned, simulate, write
from spark_probe import is_dead, replays, wait

pytestmark = pytest.mark.filterwarnings("ignore::adp.DataWarning")
FEW = {name: simulate(seed) for seed, name in enumerate(NAMES[:3])}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    with started(tmp_path_factory.mktemp("cluster")) as own:
        yield own


@pytest.fixture
def policy(tmp_path: Path, cluster: Cluster) -> Path:
    (tmp_path / "policy.adp").write_text(POLICY)
    return tmp_path / "policy.adp"


@dataclass(frozen=True)
class Hundred:
    policy: Path
    archives: dict[str, Path]
    events: list[Event]


@pytest.fixture(scope="module")
def hundred(tmp_path_factory: pytest.TempPathFactory) -> Hundred:
    root, fleet = tmp_path_factory.mktemp("hundred"), {name: simulate(seed) for seed, name in enumerate(NAMES)}
    (root / "policy.adp").write_text(declaring(NAMES))
    archives = {"partitioned": partitioned(fleet, root / "partitioned"), "mixed": mixed(fleet, root / "mixed")}
    events = expected(root / "policy.adp", archives["partitioned"])
    assert {it["spacecraft"] for it in events} == set(NAMES)
    assert {it["kind"] for it in events} >= {"alarm", "action", "blind", "sighted"}
    return Hundred(root / "policy.adp", archives, events)


@pytest.mark.parametrize("layout", ["partitioned", "mixed"])
def test_a_hundred_spacecraft_give_the_events_of_adpc_even_if_an_executor_is_killed(
    cluster: Cluster, hundred: Hundred, layout: str
) -> None:
    def run() -> tuple[list[Event], list[tuple[str, ...]]]:
        (cluster.probe / "replays").unlink(missing_ok=True)
        with adp.spark.run(hundred.policy, hundred.archives[layout], spark=cluster.spark) as result:
            assert result.spacecraft == NAMES
            return found(result), sorted(map(tuple, result.notes.collect()))

    (cluster.probe / "meet").touch()
    events, notes = run()
    (cluster.probe / "meet").unlink()
    assert events == hundred.events
    assert {name for name, _, text in notes if "were sorted" in text} >= set(NAMES[::5])
    assert len({it["executor"] for it in replays(cluster.probe)}) == 2
    assert len(replays(cluster.probe)) == len(NAMES), "each is replayed once, for the events and the notes"

    (cluster.probe / "armed").touch()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run)
        wait(lambda: running.done() or any(cluster.probe.glob("held-*")), "no task was held")
        [held] = cluster.probe.glob("held-*")
        pid, partition = map(int, held.name.split("-")[1:])
        held.unlink()
        [executor] = [it for it in cluster.processes() if it.pid == pid]
        assert any(word.endswith("ExecutorBackend") for word in executor.cmdline())
        executor.send_signal(signal.SIGKILL)
        assert running.result() == (hundred.events, notes)
    assert is_dead(pid)
    assert {it["executor"] for it in replays(cluster.probe) if it["partition"] == partition} > {pid}


@pytest.mark.parametrize("layout", [partitioned, mixed])
def test_a_diff_is_the_back_test_of_adpc(
    cluster: Cluster, tmp_path: Path, layout: Callable[[Fleet, Path], Path]
) -> None:
    old, new = tmp_path / "old.adp", tmp_path / "new.adp"
    old.write_text(declaring(list(FEW)))
    new.write_text(declaring(list(FEW)[::-1]).replace("> MOST", "> MOST + 50 mA").replace("- 1 V", "- 0.2 V"))
    wanted = []
    for folder in sorted(partitioned(FEW, tmp_path / "own", "").iterdir()):
        options = ["--spacecraft", folder.name, "--witnesses", "0", "--format", "json"]
        for it in json.loads(adpc("diff", old, new, *sorted(folder.iterdir()), *options))["backtest"]["events"]:
            times = [(it[side] or {}).get(key) for side in ("old", "new") for key in ("time", "until")]
            exact = [time and nanoseconds(time) for time in times]
            wanted.append((folder.name, it["outcome"], it["monitor"], it["kind"], it["what"], *exact))
    assert {it[1] for it in wanted} == {"gained", "lost", "moved"}

    with pytest.warns(adp.DataWarning, match="spacecraft S000: .*were sorted"):
        result = adp.spark.diff(old, new, layout(FEW, tmp_path / "archive"))
    columns = ["spacecraft", "outcome", "monitor", "kind", "what"]
    columns += [f"{side}_{key}_ns" for side in ("old", "new") for key in ("time", "until")]
    assert list(map(tuple, result.events.orderBy("spacecraft", "sequence").select(columns).collect())) == wanted


def test_folders_other_filesystems_and_frames_give_the_same_events(
    cluster: Cluster, policy: Path, tmp_path: Path
) -> None:
    # Spark's own frames have only microseconds.
    time = pa.field("time", pa.timestamp("us", "UTC"))
    fleet = {name: [it.cast(it.schema.set(0, time), safe=False) for it in own] for name, own in FEW.items()}
    wanted = expected(policy, partitioned(fleet, tmp_path / "partitioned"))
    remote = SubTreeFileSystem(str(tmp_path), LocalFileSystem())
    assert found(adp.spark.run(adp.compile(policy), partitioned(fleet, tmp_path / "folders", "").as_uri())) == wanted
    assert found(adp.spark.run(policy, "partitioned", filesystem=remote)) == wanted
    assert found(adp.spark.run(policy, mixed(fleet, tmp_path / "mixed").name, filesystem=remote)) == wanted

    whole = pa.concat_tables(named(it, name) for name, own in fleet.items() for it in own)
    write(whole.rename_columns({"spacecraft": "craft"}), tmp_path / "whole.parquet")
    frame = cluster.spark.read.parquet(str(tmp_path / "whole.parquet"))
    joined = partitioned({name: [pa.concat_tables(own)] for name, own in fleet.items()}, tmp_path / "joined")
    assert found(adp.spark.run(policy, frame, by="craft")) == expected(policy, joined)


def test_a_long_recording_keeps_its_order_through_many_parts_and_blobs(
    policy: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("adp.spark._shuffle.PART_BYTES", 100_000)
    rows = np.arange(90_000)
    # The last row belongs first, and voids the events so far.
    times = pa.array(START + np.roll(rows // 2, -1) * 10**8, pa.timestamp("ns"))
    table = pa.table({"time": times, "current": rows // 12 % 2 * 200 + rows % 2 + 100.0, "voltage": rows * 0.0})
    table = table.append_column("mode", pa.repeat(pa.scalar("ON", pa.string_view()), len(rows)))
    write(named(table, "A").rename_columns({"spacecraft": "Space_Craft"}), tmp_path / "all.parquet")
    assert (tmp_path / "all.parquet").stat().st_size > 300_000
    wanted = expected(policy, partitioned({"A": [table]}, tmp_path / "own"))
    assert len(wanted) > 10_000
    assert found(adp.spark.run(policy, tmp_path / "all.parquet")) == wanted


def test_what_is_left_out_or_never_judged_is_told(policy: Path, tmp_path: Path) -> None:
    table = FEW["S000"][1].drop_columns("voltage")
    names = ["A", None, " ", "NA", "null ", "NaN"]
    write(pa.concat_tables(named(table, it) for it in names), tmp_path / "archive/day.parquet")
    (tmp_path / "archive/day.orc").touch()
    (tmp_path / "archive/_SUCCESS").touch()
    with pytest.warns(adp.DataWarning) as warned:
        result = adp.spark.run(policy, tmp_path / "archive", allow_missing=True)
    told = "\n".join(str(it.message) for it in warned if it.category is adp.DataWarning)
    assert f"day.parquet: rows left out with no `spacecraft`: {5 * ROWS}" in told
    assert "not telemetry: 1, such as day.orc" in told
    assert "spacecraft A: sag never had the data to judge" in told
    assert any("were sorted" in line and f"{tmp_path}/archive/day.parquet" in line for line in told.splitlines())
    assert {it.filename for it in warned if it.category is adp.DataWarning} == {__file__}
    assert result.notes.count() == len(told.splitlines())
    assert result.spacecraft == ["A"]


def test_a_second_call_reads_the_archive_again(policy: Path, tmp_path: Path) -> None:
    def run(current: float) -> list[tuple[object, ...]]:
        rows = {"time": [0.0, 0.1, 0.2], "mode": ["ON"] * 3, "voltage": [12.0] * 3, "current": [current] * 3}
        write(pa.table(rows | {"spacecraft": [7] * 3}), tmp_path / "all.parquet")
        events = adp.spark.run(policy, tmp_path / "all.parquet").events
        return list(map(tuple, events.select("spacecraft", "time", "time_ns", "to").collect()))

    assert run(100) == []
    assert run(210) == [("7", 0.2, 200_000_000, "warning")]


def test_unreadable_data_fails_the_job_and_is_named(policy: Path, tmp_path: Path) -> None:
    archive = partitioned(FEW, tmp_path / "partitioned")
    (archive / "spacecraft=S001/1.parquet").write_bytes((archive / "spacecraft=S001/1.parquet").read_bytes()[:999])
    for filesystem in (None, SubTreeFileSystem("/", LocalFileSystem())):
        with pytest.raises(adp.DataError, match=r"^spacecraft S001: .*S001/1\.parquet"):
            adp.spark.run(policy, archive, filesystem=filesystem)

    archive = mixed({"S001": FEW["S001"]}, tmp_path / "mixed")
    write(pq.read_table(archive / "1.parquet").drop_columns("time"), archive / "1.parquet")
    with pytest.raises(adp.DataError, match=r"^spacecraft S001: .*mixed/1\.parquet"):
        adp.spark.run(policy, archive)
    (archive / "1.parquet").write_text("not Parquet")
    with pytest.raises(adp.DataError, match=r"mixed/1\.parquet: "):
        adp.spark.run(policy, archive)


def test_spacecraft_are_never_guessed_or_merged(policy: Path, tmp_path: Path) -> None:
    table = FEW["S001"][0]
    with pytest.raises(adp.DataError, match="cannot be listed"):
        adp.spark.run(policy, tmp_path / "nowhere")
    for folder, by in [("days/day=1", "spacecraft"), ("typed/monday", "craft"), ("spacecraft=A/monday", "spacecraft")]:
        write(table, tmp_path / folder / "0.parquet")
        with pytest.raises(adp.DataError, match=f"has no column `{by}`"):
            adp.spark.run(policy, (tmp_path / folder).parent, by=by)
    write(named(table, "A"), tmp_path / "typed/tuesday/0.parquet")
    with pytest.raises(adp.DataError, match=r"tuesday/0\.parquet has a column `spacecraft`"):
        adp.spark.run(policy, tmp_path / "typed")

    relative = table.set_column(0, "time", pa.array([row / 10 for row in range(ROWS)]))
    with pytest.raises(adp.DataError, match="A and B, one has dates and the other relative times"):
        adp.spark.run(policy, partitioned({"A": [table], "B": [relative]}, tmp_path / "clocks"))

    policy.write_text(declaring(["S000", "S002"]))
    for layout in (partitioned, mixed):
        with pytest.raises(adp.DataError, match="declares no spacecraft `S001`"):
            adp.spark.run(policy, layout(FEW, tmp_path / layout.__name__))


def test_the_cluster_listens_only_to_this_machine(cluster: Cluster) -> None:
    sockets = [it for process in cluster.processes() for it in process.net_connections() if it.status == "LISTEN"]
    assert {it.laddr.ip.removeprefix("::ffff:") for it in sockets} == {"127.0.0.1"}
    assert cluster.spark.sparkContext.uiWebUrl is None
