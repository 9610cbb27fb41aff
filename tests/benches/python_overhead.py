"""Times the Python package on the limits workload, beside the engine alone on the same columns.

Usage: python_overhead.py FOLDER_OF_ADP_BENCH [FRAMES]. It needs a release build of the wheel.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import adp
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

CHANNELS, ROUNDS, RUNS = 64, 5, 5


def timed(policy: adp.Policy, frame: adp.Data, events: int) -> float:
    start = time.perf_counter()
    table = policy.run(frame)
    seconds = time.perf_counter() - start
    if table.num_rows != events:
        sys.exit(f"{table.num_rows} events, not {events}")
    return seconds


def main() -> None:
    bench, frames = Path(sys.argv[1]) / "adp-bench", int(sys.argv[2]) if sys.argv[2:] else 1_000_000
    workload = ["limits", str(CHANNELS), str(frames)]
    with tempfile.TemporaryDirectory() as name:
        subprocess.run([bench, "write", *workload, name], check=True)
        policy = adp.compile(Path(name, "policy.adp"))
        columns = np.fromfile(Path(name, "columns.f64")).reshape(CHANNELS, frames)
    table = pa.table([np.arange(frames) / 10, *columns], ["time", *policy.channels])
    forms: dict[str, adp.Data] = {
        "Arrow": table,
        "Polars": pl.DataFrame(table),
        "pandas": pd.DataFrame(table.to_pandas()),
    }
    best = dict.fromkeys(["the engine alone", *forms], float("inf"))
    # In turns, since a shared machine's speed drifts.
    for _ in range(ROUNDS):
        alone = json.loads(subprocess.run([bench, "columns", *workload], check=True, capture_output=True).stdout)
        best["the engine alone"] = min(best["the engine alone"], alone["seconds"])
        for form, frame in forms.items():
            best[form] = min(best[form], *(timed(policy, frame, alone["events"]) for _ in range(RUNS)))
    for form, seconds in best.items():
        print(f"{form:20}{seconds / frames * 1e9:7.1f} ns a frame{seconds / best['the engine alone'] - 1:+8.0%}")


if __name__ == "__main__":
    main()
