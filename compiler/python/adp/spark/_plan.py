"""A back-test as a plan of DataFrames. Spark does all the scheduling."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence

import pyarrow as pa
from pyarrow.fs import FileSystem
from pyspark import SparkContext
from pyspark.sql import DataFrame, SparkSession

import adp
from adp._data import options
from adp.spark._archive import Location, find_column, survey
from adp.spark._blobs import batched
from adp.spark._result import OUTPUT, Result, finish, spark_schema
from adp.spark._shuffle import ORDER, PART_BYTES, SHUFFLED, parts
from adp.spark._tasks import FRAME, Job, Rows
from adp.spark._work import Compiled, Source, Work


def replay(
    work: Work,
    sources: Sequence[Source],
    location: Location | DataFrame,
    by: str,
    spark: SparkSession | None,
    filesystem: FileSystem | None,
    models: Location | None,
    reading: adp.Reading,
) -> Result:
    # A mistyped option is refused here, and not by every task.
    options(reading)
    if isinstance(location, DataFrame) and find_column(location.columns, by) is None:
        raise adp.DataError(f"{FRAME} has no column `{by}`")
    archive = None if isinstance(location, DataFrame) else survey(location, filesystem, by)
    groups = archive.groups if archive else None
    policies = [Compiled.of(source, models, groups) for source in sources]
    for name in groups or []:
        for policy in policies:
            policy.pick(name)

    spark = location.sparkSession if isinstance(location, DataFrame) else spark or _session()
    pieces = parts(archive.sizes) if archive and not groups else []
    # Being new for each call, this also keeps Spark from answering with an earlier call's cache.
    job = spark.sparkContext.broadcast(Job(work, policies, archive, pieces, by, reading))

    def stage(rows: DataFrame, task: Callable[[Job, Iterable[pa.RecordBatch]], Rows], schema: pa.Schema) -> DataFrame:
        return rows.mapInArrow(lambda batches: batched(task(job.value, batches), schema), spark_schema(schema))

    if groups:
        output = stage(spark.range(0, len(groups), 1, len(groups)), Job.replay_files, OUTPUT)
    else:
        if isinstance(location, DataFrame):
            blobs = stage(location, Job.split_frame, SHUFFLED)
        else:
            assert archive
            # Small files share a task.
            tasks = max(2 * spark.sparkContext.defaultParallelism, sum(archive.sizes.values()) // PART_BYTES + 1)
            blobs = stage(spark.range(0, len(pieces), 1, min(len(pieces), tasks)), Job.split_files, SHUFFLED)
        output = stage(blobs.repartition("spacecraft").sortWithinPartitions(*ORDER), Job.replay_shuffled, OUTPUT)

    return finish(output, archive.warnings if archive else [])


def _session() -> SparkSession:
    """The one that is running, or that spark-submit set up; or else a local one that no other machine can reach."""
    if SparkContext._active_spark_context or "PYSPARK_GATEWAY_PORT" in os.environ:
        return SparkSession.builder.getOrCreate()
    local = dict.fromkeys(("spark.driver.host", "spark.driver.bindAddress"), "127.0.0.1")
    builder = SparkSession.builder.master("local[*]").config(map={**local, "spark.ui.enabled": "false"})
    # Its workers must be of the Python that has this package.
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    return builder.getOrCreate()
