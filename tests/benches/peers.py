"""The workloads in NumPy and Polars, each in its fastest form that we know.

Usage: peers.py NumPy|Polars SOURCE WORKLOAD CHANNELS FOLDER. Prints seconds and the number of events as JSON. The
source is `memory`, or for Polars a file that `peers.py write SOURCE ...` has made: csv, dates, digits or parquet.
Imports are not timed. The peers only count changes of state: they know nothing of time, staleness or unknown values,
and NumPy's windows are running sums, which drift.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
WINDOW = 64
ENGINES: tuple[Literal["in-memory", "streaming"], ...] = ("in-memory", "streaming")


def persisted(rows: Indices, samples: int) -> Indices:
    """Of the rows where a condition holds, those where it has held for some samples."""
    later = rows[samples - 1 :]
    return later[np.flatnonzero(later - rows[: len(later)] == samples - 1)]


def edges(rows: Indices, frames: int) -> Indices:
    """The rows at which a state that holds in `rows` starts or ends."""
    changes = np.setxor1d(rows, rows + 1, assume_unique=True)
    return changes[changes < frames]


def numpy_limits(columns: Floats) -> int:
    events = 0
    for c, x in enumerate(columns):
        warning = np.flatnonzero((x < 15 + c) | (x > 25 + c))
        critical = warning[(x[warning] < 12 + c) | (x[warning] > 28 + c)]
        events += len(np.union1d(edges(persisted(warning, 3), len(x)), edges(persisted(critical, 3), len(x))))
    return events


def numpy_windows(columns: Floats) -> int:
    events, frames, block = 0, columns.shape[1], 1 << 14
    sums = np.zeros((2, block + WINDOW))
    for c, column in enumerate(columns):
        other = (c + 1) % len(columns)
        outlier, step, apart = [], [], []
        # Blocks keep the temporaries in the cache.
        for start in range(0, frames, block):
            first, end = max(start - WINDOW + 1, 0), min(start + block, frames)
            x = column[first:end] - (20 + c)
            total, squares = sums[:, : len(x) + 1]
            np.cumsum(x, out=total[1:])
            np.cumsum(x * x, out=squares[1:])
            mean = (total[WINDOW:] - total[:-WINDOW]) * (1 / WINDOW)
            spread = squares[WINDOW:] - squares[:-WINDOW] - WINDOW * mean * mean
            outlier.append(
                np.flatnonzero((x[WINDOW - 1 :] - mean) ** 2 > 16 / (WINDOW - 1) * spread) + first + WINDOW - 1
            )
            before = max(start - 1, 0)
            step.append(np.flatnonzero(np.abs(np.diff(column[before:end])) > 4) + before + 1)
            apart.append(
                np.flatnonzero(np.abs(column[start:end] - columns[other, start:end] + (other - c)) > 3) + start
            )
        for rows in (np.concatenate(outlier), np.concatenate(step), persisted(np.concatenate(apart), 10)):
            events += len(edges(rows, frames))
    return events


def held(condition: pl.Expr, samples: int) -> pl.Expr:
    """Whether a condition has held for some samples, in as few shifts as will do."""
    covered = 1
    while covered < samples:
        by = min(covered, samples - covered)
        condition, covered = condition & condition.shift(by, fill_value=False), covered + by
    return condition


def flips(state: pl.Expr) -> pl.Expr:
    return state != state.shift(1, fill_value=False)


def polars_query(frame: pl.LazyFrame, workload: str, channels: int) -> pl.LazyFrame:
    """Conditions, then states, then counts: in stages, so that nothing is computed twice."""
    conditions: dict[str, tuple[pl.Expr, int]] = {}
    for c in range(channels):
        x, other = pl.col(f"c{c}"), (c + 1) % channels
        if workload == "windows":
            outlier = (x - x.rolling_mean(WINDOW)).abs() > 4 * x.rolling_std(WINDOW)
            conditions[f"outlier{c}"] = outlier.fill_null(False), 1
            conditions[f"step{c}"] = (x.diff().abs() > 4).fill_null(False), 1
            conditions[f"apart{c}"] = (x - pl.col(f"c{other}") + (other - c)).abs() > 3, 10
        else:
            conditions[f"warning{c}"] = (x < 15 + c) | (x > 25 + c), 3
            conditions[f"critical{c}"] = (x < 12 + c) | (x > 28 + c), 3
    states = frame.select(**{name: condition for name, (condition, _) in conditions.items()}).select(
        held(pl.col(name), samples) for name, (_, samples) in conditions.items()
    )
    if workload == "windows":
        return states.select(flips(pl.col(name)).sum() for name in conditions)
    return states.select((flips(pl.col(f"warning{c}")) | flips(pl.col(f"critical{c}"))).sum() for c in range(channels))


def polars_count(query: pl.LazyFrame, engine: Literal["in-memory", "streaming"]) -> int:
    return int(sum(query.collect(engine=engine).row(0)))


def read_columns(folder: Path, channels: int) -> Floats:
    return np.fromfile(folder / "columns.f64").reshape(channels, -1)


def write(source: str, names: list[str], folder: Path) -> None:
    """The workload's own file is data.csv."""
    columns = read_columns(folder, len(names))
    dates = np.datetime64("2027-01-02", "ms") + 100 * np.arange(columns.shape[1])
    # A sample that is on a limit stays inside it.
    columns = (
        columns - 1e-13 * np.sign(columns - 20 - np.arange(len(names))[:, None]) if source == "digits" else columns
    )
    frame = pl.DataFrame({"time": dates} | dict(zip(names, columns, strict=True)))
    if source == "dates":
        frame.write_csv(folder / "dates.csv", datetime_format="%Y-%m-%dT%H:%M:%S%.3fZ")
    elif source == "digits":
        frame.with_columns(time=np.arange(len(dates)) / 10).write_csv(folder / "digits.csv")
    elif source == "parquet":
        frame.write_parquet(folder / "data.parquet")


def forms(peer: str, source: str, workload: str, names: list[str], folder: Path) -> list[Callable[[], int]]:
    """The ways in which a peer can do the job; the fastest counts. Polars does not read the times."""
    if peer == "NumPy":
        return [partial(numpy_windows if workload == "windows" else numpy_limits, read_columns(folder, len(names)))]
    if source == "memory":
        frame = pl.DataFrame(dict(zip(names, read_columns(folder, len(names)), strict=True))).lazy()
    elif source == "parquet":
        frame = pl.scan_parquet(folder / "data.parquet")
    else:
        schema = pl.Schema([("time", pl.String), *((name, pl.Float64) for name in names)])
        frame = pl.scan_csv(folder / f"{'data' if source == 'csv' else source}.csv", schema=schema)
    # On hundreds of columns the streaming engine is many times slower than the other, and takes minutes.
    engines = ENGINES[:1] if len(names) > 200 else ENGINES
    return [partial(polars_count, polars_query(frame, workload, len(names)), engine) for engine in engines]


def timed(run: Callable[[], int]) -> tuple[float, int]:
    start = time.perf_counter()
    events = run()
    return time.perf_counter() - start, events


def main() -> None:
    peer, source, workload, channels, folder = sys.argv[1:]
    names = [f"c{c}" for c in range(int(channels))]
    if peer == "write":
        return write(source, names, Path(folder))
    runs = forms(peer, source, workload, names, Path(folder))
    seconds, events = min(timed(run) for run in runs for _ in range(5 if source == "memory" else 2))
    print(json.dumps({"seconds": seconds, "events": events}))


if __name__ == "__main__":
    main()
