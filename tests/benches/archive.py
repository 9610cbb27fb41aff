"""Simulates a Parquet archive of the limits workload, and times it on Spark and with `adpc run`.

Run it with a Python that has the wheel, PySpark and psutil.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import adp.spark
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pyspark.sql import SparkSession

CHANNELS = 64
START = 1_798_884_000 * 10**9
FILE_ROWS = 250_000
POLICY = "".join(
    f"channel c{c}: number every 100 ms\nlimit limit{c} on c{c} {{ warning outside {15 + c} .. {25 + c} "
    f"critical outside {12 + c} .. {28 + c} persist 3 samples }}\n"
    for c in range(CHANNELS)
)


def column(random: np.random.Generator, centre: int, rows: int) -> NDArray[np.float64]:
    """Noise of one either way, to three decimals, with 0.1 % of the samples in episodes of 1 to 19."""
    offsets = np.zeros(rows)
    for start in random.integers(0, rows, random.binomial(rows, 0.0001)):
        offsets[start : start + random.integers(1, 20)] = random.choice([6.5, -6.5, 10, -10])
    return np.round(centre + random.uniform(-1, 1, rows) + offsets, 3)


def simulate(root: Path, names: list[str], frames: int) -> None:
    """The same samples twice: `partitioned` by spacecraft, and `mixed` in files where they take turns."""
    random, step = np.random.default_rng(1), max(1, FILE_ROWS // len(names))
    (root / "mixed").mkdir()
    own: dict[str, list[pa.Table]] = {name: [] for name in names}
    for first in range(0, frames, step):
        rows = min(step, frames - first)
        times = pa.array(START + np.arange(first, first + rows) * 10**8, pa.timestamp("ns", "UTC"))
        tables = [
            pa.table({"time": times} | {f"c{c}": column(random, 20 + c, rows) for c in range(CHANNELS)}) for _ in names
        ]
        turns = pa.array(np.arange(rows * len(names)).reshape(len(names), rows).T.ravel())
        table = pa.concat_tables(tables).take(turns).append_column("spacecraft", pa.array(names * rows))
        pq.write_table(table, root / f"mixed/{first:012}.parquet")
        for name, part in zip(names, tables, strict=True):
            own[name].append(part)
            # Sixteen at a time bounds the memory that this takes.
            if len(own[name]) == 16 or first + rows == frames:
                folder = root / f"partitioned/spacecraft={name}"
                folder.mkdir(parents=True, exist_ok=True)
                pq.write_table(pa.concat_tables(own[name]), folder / f"{first:012}.parquet")
                own[name].clear()


def waited_for() -> float:
    """The core-seconds of the programs that have ended."""
    used = os.times()
    return used.children_user + used.children_system


class Meter:
    """The core-seconds of this process and all below it. Nothing waits for Spark's workers, so it polls them."""

    def __init__(self) -> None:
        self.seen: dict[int, float] = {}
        threading.Thread(target=self.poll, daemon=True).start()

    def poll(self) -> None:
        while True:
            self.read()
            time.sleep(0.5)

    def read(self) -> float:
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                self.seen[process.pid] = sum(process.cpu_times()[:2])
        return sum(self.seen.copy().values())


def timed(title: str, samples: int, used: Callable[[], float], count: Callable[[], Counter[str]]) -> Counter[str]:
    cores, start = used(), time.perf_counter()
    events = count()
    cores, wall = used() - cores, time.perf_counter() - start
    print(f"{title:24}{wall:10.1f}{cores:14.1f}{cores / samples * 1e9:18.1f}{events.total():10}", flush=True)
    return events


def with_adpc(policy: Path, archive: Path, *options: str) -> Counter[str]:
    command = [str(Path(sys.executable).with_name("adpc")), "run", str(policy), str(archive), "--format=jsonl"]
    done = subprocess.run([*command, *options], capture_output=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr.decode())
    return Counter(json.loads(line)["spacecraft"] for line in done.stdout.splitlines())


def with_spark(policy: Path, archive: Path) -> Counter[str]:
    with adp.spark.run(policy, archive) as result:
        return Counter({name: count for name, count in result.events.groupBy("spacecraft").count().collect()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=float, default=1e9)
    parser.add_argument("--spacecraft", type=int, default=20)
    arguments = parser.parse_args()
    names = [f"S{index:03}" for index in range(arguments.spacecraft)]
    frames = int(arguments.samples) // CHANNELS // len(names)
    samples = frames * CHANNELS * len(names)

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        policy, partitioned, mixed = root / "policy.adp", root / "partitioned", root / "mixed"
        policy.write_text(POLICY)
        simulate(root, names, frames)
        sizes = [sum(it.stat().st_size for it in own.rglob("*.parquet")) / 1e9 for own in (partitioned, mixed)]
        print(f"{samples:,} simulated samples of {len(names)} spacecraft, on {len(os.sched_getaffinity(0))} cores")
        print(f"Parquet: {sizes[0]:.2f} GB partitioned, {sizes[1]:.2f} GB mixed")
        print(f"{'':24}{'wall, s':>10}{'core-seconds':>14}{'those a billion':>18}{'events':>10}")
        counts = [
            timed("adpc run, partitioned", samples, waited_for, lambda: with_adpc(policy, partitioned)),
            timed("adpc run, mixed", samples, waited_for, lambda: with_adpc(policy, mixed, "--by=spacecraft")),
        ]

        os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
        builder = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false")
        builder = builder.config("spark.ui.showConsoleProgress", "false")
        builder = builder.config("spark.sql.shuffle.partitions", len(names))
        start = time.perf_counter()
        with builder.getOrCreate():
            started, meter = time.perf_counter() - start, Meter()
            counts.append(timed("Spark, partitioned", samples, meter.read, lambda: with_spark(policy, partitioned)))
            counts.append(timed("Spark, mixed", samples, meter.read, lambda: with_spark(policy, mixed)))
        print(f"Starting Spark took {started:.1f} s more.")
    if not counts[0] or any(own != counts[0] for own in counts):
        sys.exit(f"the events differ, or there are none: {counts}")


if __name__ == "__main__":
    main()
