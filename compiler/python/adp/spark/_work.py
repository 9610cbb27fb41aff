"""What a task does with one spacecraft's data."""

import functools
import os
import pickle
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds

import adp
from adp.spark._archive import Location
from adp.spark._blobs import BLOB_BYTES, blobs, gathered, pack, scratch

Source = Location | adp.Policy
Data = dict[str, str | ds.Dataset]
"""A recording's files, by the names that messages give them."""
Work = Callable[[Sequence[bytes], Data, adp.Reading], Iterator[dict[str, Any]]]
"""From pickled policies to rows of `_result.OUTPUT`."""


@dataclass(frozen=True)
class Compiled:
    """A policy, pickled: for each spacecraft that it declares, or else once for all."""

    path: str
    common: bytes | None
    own: dict[str, bytes]

    @staticmethod
    def of(source: Source, models: Location | None, wanted: Iterable[str] | None) -> "Compiled":
        if isinstance(source, adp.Policy):
            return Compiled("", pickle.dumps(source), {})
        path, declared = os.fspath(source), adp.spacecraft(source)
        if not declared:
            return Compiled(path, pickle.dumps(adp.compile(path, models=models)), {})
        names = set(declared).intersection(declared if wanted is None else wanted)
        return Compiled(path, None, {it: pickle.dumps(adp.compile(path, spacecraft=it, models=models)) for it in names})

    def pick(self, name: str) -> bytes:
        if pickled := self.common or self.own.get(name):
            return pickled
        raise adp.DataError(f"{self.path} declares no spacecraft `{name}`")


@functools.lru_cache(maxsize=2)
def _policy(pickled: bytes) -> adp.Policy:
    policy: adp.Policy = pickle.loads(pickled)
    return policy


@functools.lru_cache(maxsize=1)
def _diff(old: bytes, new: bytes) -> adp.Diff:
    return adp.diff(_policy(old), _policy(new), witnesses=0)


def events(policies: Sequence[bytes], data: Data, reading: adp.Reading) -> Iterator[dict[str, Any]]:
    # A late row can void every event so far, so none leaves before the last row is read.
    with tempfile.TemporaryFile(dir=scratch()) as file:

        def open_sink(schema: pa.Schema) -> Callable[[pa.RecordBatch], None]:
            file.seek(0)
            file.truncate()
            writer = pa.ipc.new_stream(file, schema)
            # The schema is written only with a batch, and there may be no events.
            writer.write_batch(pa.RecordBatch.from_pylist([], schema))
            return lambda batch: writer.write_batch(batch)

        replayed = _policy(policies[0]).replay(data, open_sink, exact_times=True, **reading)
        file.seek(0)
        reader = pa.ipc.open_stream(file)
        yield from _rows(reader.schema, gathered(reader, BLOB_BYTES), replayed.warnings)
    for monitor in replayed.unseen:
        yield {"kind": "unseen", "text": f"{monitor} never had the data to judge"}


def backtest(policies: Sequence[bytes], data: Data, reading: adp.Reading) -> Iterator[dict[str, Any]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table = _diff(*policies).backtest(data, exact_times=True, **reading)
    yield from _rows(table.schema, [table], [str(it.message) for it in caught if it.category is adp.DataWarning])


def _rows(schema: pa.Schema, tables: Iterable[pa.Table], warned: Iterable[str]) -> Iterator[dict[str, Any]]:
    yield {"kind": "schema", "blob": pack(schema.empty_table())}
    first = 0
    for table in tables:
        for rows, blob in blobs(table):
            yield {"kind": "events", "first": first, "blob": blob}
            first += rows
    for text in warned:
        yield {"kind": "warning", "text": text}
