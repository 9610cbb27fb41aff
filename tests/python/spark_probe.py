"""Spark's Python daemon for the tests: it logs each replay, and can hold one still while its executor is killed."""

import contextlib
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import adp
import psutil
import pyarrow as pa
from pyspark import TaskContext


def wait(is_done: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 600
    while not is_done():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.05)


def replays(folder: Path) -> list[dict[str, int]]:
    """Each replay's `executor` (its JVM's process), `stage` and `partition`."""
    log = folder / "replays"
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []


def is_dead(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def watch(folder: Path, executor: int) -> None:
    replay = adp.Policy.replay

    def watched(policy: adp.Policy, data: Any, open_sink: Any, **options: Any) -> adp.Replayed:
        task = TaskContext.get()
        assert task
        own = {"executor": executor, "stage": task.stageId(), "partition": task.partitionId()}
        with (folder / "replays").open("a") as log:
            log.write(json.dumps(own) + "\n")
        if (folder / "meet").exists():
            # Else one executor could do all the work before the other is up.
            wait(lambda: len({it["executor"] for it in replays(folder)}) > 1, "no second executor")

        def open_held(schema: pa.Schema) -> Callable[[pa.RecordBatch], None]:
            sink = open_sink(schema)

            def held(batch: pa.RecordBatch) -> None:
                sink(batch)
                # By now this executor holds finished results too, which are lost with it.
                done = {it["partition"] for it in replays(folder) if it["executor"] == executor}
                if len(done) > 1:
                    with contextlib.suppress(FileNotFoundError):
                        (folder / "armed").rename(folder / f"held-{executor}-{task.partitionId()}")
                        wait(lambda: is_dead(executor), "the executor was not killed")
                        os._exit(1)

            return held

        return replay(policy, data, open_held, **options)

    adp.Policy.replay = watched  # type: ignore[method-assign, assignment]


if __name__ == "__main__":
    from pyspark import daemon

    watch(Path(os.environ["ADP_PROBE"]), os.getppid())
    daemon.manager()
