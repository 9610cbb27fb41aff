"""A cluster of two executor processes on this machine, and the answers of `adpc` to set against its own."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import adp.spark
import numpy as np
import psutil
import pyspark
from pyspark.sql import SparkSession

Event = dict[str, Any]


@dataclass(frozen=True)
class Cluster:
    spark: SparkSession
    probe: Path
    """The folder through which `spark_probe` is told and tells."""

    def processes(self) -> list[psutil.Process]:
        return [it for it in psutil.Process().children(recursive=True) if it.status() != psutil.STATUS_ZOMBIE]


@contextmanager
def started(folder: Path) -> Iterator[Cluster]:
    environment = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_HOME": str(Path(pyspark.__file__).parent),
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_DIRS": str(folder / "local"),
        "PYSPARK_PYTHON": sys.executable,
    }
    # Nothing here runs long enough to repay the JVM's best compiler.
    java = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    config = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": java,
        "spark.executor.extraJavaOptions": java,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.master.rest.enabled": "false",
        "spark.locality.wait": "0",
        "spark.sql.shuffle.partitions": "8",
        "spark.sql.session.timeZone": "Asia/Kolkata",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.python.daemon.module": "spark_probe",
        "spark.executorEnv.PYTHONPATH": str(Path(__file__).parent),
        "spark.executorEnv.PYTHONDONTWRITEBYTECODE": "1",
        "spark.executorEnv.ADP_PROBE": str(folder),
    }
    with mock.patch.dict(os.environ, environment):
        spark = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=dict(config)).getOrCreate()
        try:
            yield Cluster(spark, folder)
        finally:
            spark.stop()


def adpc(*arguments: object) -> str:
    done = subprocess.run(
        [Path(sys.executable).with_name("adpc"), *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def nanoseconds(date: str) -> int:
    return int(np.datetime64(date.removesuffix("Z"), "ns").astype(np.int64))


def expected(policy: Path, archive: Path) -> list[Event]:
    """The events of `adpc run` on a partitioned archive, with times in nanoseconds."""
    events = map(json.loads, adpc("run", policy, archive, "--format", "jsonl").splitlines())
    return sorted((it | {"time": nanoseconds(it["time"])} for it in events), key=lambda it: it["spacecraft"])


def found(result: adp.spark.Result) -> list[Event]:
    """A result's events, as `expected` gives them."""
    table = result.events.toArrow().sort_by([("spacecraft", "ascending"), ("sequence", "ascending")])
    assert table.column_names[0] == "spacecraft"
    assert table["time"].cast("int64").to_pylist() == [time // 1000 for time in table.to_pydict()["time_ns"]]
    events = []
    for row in table.drop_columns(["time", "sequence"]).to_pylist():
        row |= {"time": row.pop("time_ns"), "shadow": row["shadow"] or None}
        row |= {key: json.loads(row[key]) for key in ("args", "values", "advice", "cases") if row[key]}
        events.append({key: value for key, value in row.items() if value is not None})
    return events
