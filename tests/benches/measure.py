"""Runs a command on some cores, and takes its time and its count of events."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent


@dataclass(frozen=True, order=True)
class Result:
    seconds: float
    events: int
    peak_bytes: int = 0
    core_seconds: float = 0


def finish(
    command: Sequence[object], cores: int = 1, folder: Path | None = None, given: Path | None = None
) -> tuple[bytes, Result]:
    """What a command prints when it may use only so many cores, and its time, its lines and its memory."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    environment["POLARS_MAX_THREADS"] = str(cores)
    pinned = ["taskset", "--cpu-list", ",".join(map(str, allowed)), *map(str, command)]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors, open(given or os.devnull, "rb") as stdin:
        start = time.perf_counter()
        _, status, usage = os.wait4(
            subprocess.Popen(pinned, stdin=stdin, stdout=out, stderr=errors, env=environment, cwd=folder).pid, 0
        )
        seconds = time.perf_counter() - start
        out.seek(0)
        errors.seek(0)
        if status != 0:
            sys.exit(f"{' '.join(pinned)} failed:\n{(out.read() + errors.read())[-4000:].decode(errors='replace')}")
        printed = out.read()
    return printed, Result(seconds, printed.count(b"\n"), usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime)


def reported(command: Sequence[object], cores: int = 1) -> Result:
    """For a command that times itself."""
    return Result(**json.loads(finish(command, cores)[0]))


def whole_process(command: Sequence[object], cores: int = 1) -> Result:
    """The best of three runs of one that prints a line for each event."""
    return min(finish(command, cores)[1] for _ in range(3))


def python(script: str, *arguments: object) -> list[object]:
    return [sys.executable, "-B", HERE / script, *arguments]
