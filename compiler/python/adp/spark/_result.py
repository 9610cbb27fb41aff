"""Runs a plan once, and parts its rows into events and notes.

Notes travel as rows beside the events, so Spark keeps exactly one copy of both, however often a task is tried.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

import adp
from adp._errors import warn_of_data
from adp.spark._blobs import each_row, unpack
from adp.spark._errors import from_tasks

OUTPUT = pa.schema(
    {"spacecraft": pa.string(), "kind": pa.string(), "text": pa.string(), "first": pa.int64(), "blob": pa.binary()}
)
"""A row is a spacecraft's `schema`, some of its `events` from the `first` on, or a note."""
SHOWN = 10
"""How many notes of each kind are raised as warnings."""


@dataclass(frozen=True)
class Result:
    """What a back-test found. It is kept on the executors' disks until `close`, or the end of a `with` block."""

    events: DataFrame
    """`spacecraft`, the engine's columns, and `sequence`, which counts each spacecraft's rows in the engine's order."""
    notes: DataFrame
    """`spacecraft`, `kind` and `text`: each `warning` about the data, and each monitor that was `unseen`."""
    spacecraft: list[str]
    """The names of all that were replayed, with events or without."""
    _output: DataFrame = field(repr=False)

    def close(self) -> None:
        self._output.unpersist()

    def __enter__(self) -> "Result":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema)


def finish(output: DataFrame, own_notes: Sequence[str]) -> Result:
    output.persist(StorageLevel.DISK_ONLY)
    try:
        with from_tasks():
            return _parted(output, own_notes)
    except BaseException:
        output.unpersist()
        raise


def _parted(output: DataFrame, own_notes: Sequence[str]) -> Result:
    spark, kind = output.sparkSession, sql.col("kind")
    notes = output.where(~kind.isin("schema", "events")).select("spacecraft", "kind", "text")
    if own_notes:
        rows = {"spacecraft": pa.nulls(len(own_notes), pa.string()), "kind": ["warning"] * len(own_notes)}
        notes = notes.union(spark.createDataFrame(pa.table(rows | {"text": own_notes})))

    schemas = output.where(kind == "schema").select("spacecraft", "blob").collect()
    empty = {name: unpack(blob) for name, blob in sorted(schemas)}
    if not empty:
        raise adp.DataError("no row names a spacecraft")
    names = list(empty)
    for name, table in empty.items():
        if table.schema != empty[names[0]].schema:
            raise adp.DataError(f"of spacecraft {names[0]} and {name}, one has dates and the other relative times")

    # Unpacking is too little work for a task for each spacecraft.
    blobs = output.where(kind == "events").coalesce(4 * spark.sparkContext.defaultParallelism)
    events = blobs.mapInArrow(_unpacked, spark_schema(_for_spark("", 0, empty[names[0]]).schema))
    _warn(notes)
    return Result(events, notes, names, output)


def _warn(notes: DataFrame) -> None:
    for kind, count in sorted(notes.groupBy("kind").count().collect()):
        first = notes.where(notes["kind"] == kind).orderBy("spacecraft", "text").limit(SHOWN).collect()
        lines = [f"spacecraft {name}: {text}" if name else text for name, _, text in first]
        if count > SHOWN:
            lines.append(f"and {count - SHOWN} more in the result's `notes`")
        warn_of_data("\n".join(lines))


def _unpacked(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for row in each_row(batches):
        yield from _for_spark(row["spacecraft"], row["first"], unpack(row["blob"])).to_batches()


def _for_spark(name: str, first: int, table: pa.Table) -> pa.Table:
    """In the types that Spark has."""
    columns = {"spacecraft": pa.chunked_array([pa.repeat(pa.scalar(name), table.num_rows)])}
    for title, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_timestamp(column.type):
            column = pc.floor_temporal(column, unit="microsecond").cast(pa.timestamp("us", "UTC"))
        elif pa.types.is_integer(column.type):
            column = column.cast(pa.int64())
        elif pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        columns[title] = column
    return pa.table(columns | {"sequence": pa.arange(first, first + table.num_rows)})
