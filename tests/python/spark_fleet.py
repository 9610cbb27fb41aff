"""Simulated spacecraft for the Spark tests, as archives in each layout."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

NAMES = [f"S{index:03}" for index in range(100)]
START = 1_798_884_000_123_456_789
FILES, ROWS = 3, 200
Fleet = Mapping[str, Sequence[pa.Table]]

POLICY = """
enum Mode { OFF, ON }
channel mode: Mode stale never
channel voltage: V every 100 ms
channel current: mA every 100 ms
action cut_power(rail: int) id 16
const MOST = 250 mA

/// The motor is jammed.
limit overcurrent on current {
    when mode == ON {
        warning > 200 mA
        critical > MOST
    }
    persist 3 samples
    on critical do cut_power(1)
}

rule sag {
    warning when voltage < mean(voltage, 16 samples) - 1 V
}
"""


def declaring(names: Sequence[str]) -> str:
    """The policy, with another limit for each spacecraft."""
    return POLICY + "".join(f"spacecraft {it} {{ const MOST = {220 + n} mA }}\n" for n, it in enumerate(names))


def simulate(seed: int) -> list[pa.Table]:
    """One spacecraft's files. Every fifth has rows out of order, and every seventh its files."""
    random, rows = np.random.default_rng(seed), FILES * ROWS
    steps = 100_000_000 + random.integers(-999, 999, rows) + 3_000_000_000 * (random.random(rows) < 0.005)
    # The order of two rows with one time decides events, so a shuffle must keep it.
    steps[random.random(rows) < 0.02] = 0
    current = np.repeat(random.choice([100, 100, 210, 260, 300, 350], rows // 10), 10) + random.normal(0, 3, rows)
    voltage = 12 + random.normal(0, 0.1, rows) - 2 * (random.random(rows) < 0.01)
    voltage[random.random(rows) < 0.005] = np.nan
    modes = np.repeat(random.choice(["ON", "ON", "OFF"], rows // 50), 50)
    table = pa.table(
        {
            "time": pa.array(START + np.cumsum(steps), pa.timestamp("ns", "UTC")),
            "mode": pa.array(modes, mask=np.arange(rows) % 25 > 0).dictionary_encode(),
            "voltage": pa.array(voltage.astype(np.float32)),
            "current": pa.array(current, mask=random.random(rows) < 0.01),
        }
    )
    files = [table.slice(start, ROWS) for start in range(0, rows, ROWS)]
    if seed % 5 == 0:
        files[1] = files[1].take(pa.array(random.permutation(ROWS)))
    return files[::-1] if seed % 7 == 0 else files


def write(table: pa.Table, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path, row_group_size=3000)


def partitioned(fleet: Fleet, root: Path, prefix: str = "spacecraft=") -> Path:
    for name, files in fleet.items():
        for index, table in enumerate(files):
            write(table, root / f"{prefix}{name}" / f"{index}.parquet")
    return root


def named(table: pa.Table, name: str | None) -> pa.Table:
    return table.append_column("spacecraft", pa.repeat(pa.scalar(name, pa.string()), table.num_rows))


def mixed(fleet: Fleet, root: Path) -> Path:
    """Files in which the spacecraft take turns, row by row."""
    for index, tables in enumerate(zip(*fleet.values(), strict=True)):
        table = pa.concat_tables(map(named, tables, fleet))
        turns = np.argsort(np.concatenate([np.arange(own.num_rows) for own in tables]), kind="stable")
        write(table.take(pa.array(turns)), root / f"{index}.parquet")
    return root
