"""Both sides of the shuffle that rows of many spacecraft need: splitting them by name, and spooling one's own."""

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from pyarrow.fs import FileSystem

import adp
from adp import _native
from adp.spark._archive import find_column
from adp.spark._blobs import blobs, gathered, unpack
from adp.spark._errors import reading

PART_BYTES = 128 << 20
"""About how much of a file one task reads."""
SPLIT_BYTES = 32 << 20
"""How much is split at a time: enough that each spacecraft's share outweighs a blob's schema."""

ORDER = ("spacecraft", "file", "part", "sequence")
SHUFFLED = pa.schema(
    {"spacecraft": pa.string()}
    | dict.fromkeys(("file", "part", "sequence", "rows"), pa.int64())
    | {"blob": pa.binary()}
)
"""Rows without a name go through as a count with no spacecraft, so that a retried task counts none twice."""


@dataclass(frozen=True)
class Part:
    """The `index`-th of `count` runs of a file's row groups."""

    file: int
    path: str
    index: int
    count: int


def parts(sizes: dict[str, int]) -> list[Part]:
    counts = [(path, size // PART_BYTES + 1) for path, size in sizes.items()]
    return [Part(file, path, index, count) for file, (path, count) in enumerate(counts) for index in range(count)]


def split_part(filesystem: FileSystem, part: Part, by: str) -> Iterator[dict[str, Any]]:
    with reading(part.path), filesystem.open_input_file(part.path) as stream:
        # With a buffer, a row group is not read whole.
        file = pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
        start, end = (file.num_row_groups * index // part.count for index in (part.index, part.index + 1))
        rows = max(256, (1 << 20) // max(16, file.metadata.num_columns))
        batches = file.iter_batches(rows, row_groups=list(range(start, end)), use_threads=False)
        yield from split(batches, by, part.file, part.index)


def split(batches: Iterable[pa.RecordBatch], by: str, file: int, part: int) -> Iterator[dict[str, Any]]:
    """Each spacecraft's rows as blobs, with the keys that restore their order."""
    sequence = itertools.count()
    for table in gathered(batches, SPLIT_BYTES):
        for name, own in _by_name(table, by):
            key = {"spacecraft": name, "file": file, "part": part}
            for rows, blob in blobs(own) if name else [(own.num_rows, b"")]:
                yield key | {"sequence": next(sequence), "rows": rows, "blob": blob}


def _by_name(table: pa.Table, by: str) -> Iterator[tuple[str, pa.Table]]:
    column = find_column(table.column_names, by)
    if column is None:
        raise adp.DataError(f"it has no column `{by}`")
    table = table.cast(pa.schema(map(_plain, table.schema)))
    texts = pc.ascii_trim_whitespace(table[column].cast(pa.string()))
    names = pc.if_else(table[column].is_null(nan_is_null=True), "", texts).combine_chunks().dictionary_encode()
    # The sort is stable, so rows of one time keep their order.
    order = pc.sort_indices(names.indices)
    table = table.remove_column(column).combine_chunks().take(order)
    start = 0
    for run in pc.value_counts(names.indices.take(order)).to_pylist():
        name = names.dictionary[run["values"]].as_py()
        yield name if _native.is_name(name) else "", table.slice(start, run["counts"])
        start += run["counts"]


def _plain(column: "pa.Field[Any]") -> "pa.Field[Any]":
    """Without dictionaries and views, of which each slice would carry the whole."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _plain(column.with_type(kind.value_type))
    if pa.types.is_string_view(kind):
        return column.with_type(pa.large_string())
    if pa.types.is_binary_view(kind):
        return column.with_type(pa.large_binary())
    if pa.types.is_struct(kind):
        return column.with_type(pa.struct([_plain(inner) for inner in kind]))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return column.with_type(pa.large_list(_plain(kind.value_field)))
    return column


def spool(rows: Iterable[dict[str, Any]], folder: str) -> Iterator[tuple[int, ds.Dataset]]:
    """Writes a spacecraft's share of each file to a file of its own, which the engine can read twice to sort it."""
    for file, own in itertools.groupby(rows, lambda row: row["file"]):
        copy = os.path.join(folder, f"{file}.arrow")
        tables = (unpack(row["blob"]) for row in own)
        first = next(tables)
        with pa.ipc.new_file(copy, first.schema) as out:
            for table in itertools.chain([first], tables):
                out.write_table(table)
        yield file, ds.dataset(copy, format="ipc")
