"""Arrow tables as bytes in Spark's rows, where nanoseconds and every type survive."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

BLOB_BYTES = 1 << 20


def pack(table: pa.Table) -> bytes:
    out = pa.BufferOutputStream()
    with pa.ipc.new_stream(
        out, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    ) as w:
        w.write_table(table)
    return bytes(out.getvalue())


def unpack(blob: bytes) -> pa.Table:
    return pa.ipc.open_stream(blob, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()


def gathered(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.Table]:
    """Joins batches until they have so many bytes."""
    held: list[pa.RecordBatch] = []
    total = 0
    for batch in batches:
        held.append(batch)
        total += batch.get_total_buffer_size()
        if total >= size:
            yield pa.Table.from_batches(held)
            held, total = [], 0
    if held:
        yield pa.Table.from_batches(held)


def blobs(table: pa.Table) -> Iterator[tuple[int, bytes]]:
    """A table in pieces of about `BLOB_BYTES`, each with its number of rows."""
    step = max(1, table.num_rows * BLOB_BYTES // max(1, table.nbytes))
    for start in range(0, table.num_rows, step):
        piece = table.slice(start, step).combine_chunks()
        yield piece.num_rows, pack(piece)


def batched(rows: Iterable[dict[str, Any]], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Rows for Spark, a few blobs at a time."""
    held: list[dict[str, Any]] = []
    total = 0
    for row in rows:
        held.append(row)
        total += len(row.get("blob", b"")) + 1024
        if total >= 4 * BLOB_BYTES:
            yield pa.RecordBatch.from_pylist(held, schema)
            held, total = [], 0
    if held:
        yield pa.RecordBatch.from_pylist(held, schema)


def each_row(batches: Iterable[pa.RecordBatch]) -> Iterator[dict[str, Any]]:
    for batch in batches:
        for index in range(batch.num_rows):
            yield from batch.slice(index, 1).to_pylist()


def scratch() -> str | None:
    """Spark's own folder for temporary files, which it clears even after an executor is killed."""
    folders = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")
    return folders[os.getpid() % len(folders)] or None
