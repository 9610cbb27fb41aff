"""The functions that Spark maps over its partitions. They have no effect but their rows, so a retry is safe."""

import itertools
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark import TaskContext

import adp
from adp.spark._archive import Archive, has_column
from adp.spark._blobs import each_row, scratch
from adp.spark._errors import reading
from adp.spark._shuffle import Part, split, split_part, spool
from adp.spark._work import Compiled, Data, Work

FRAME = "the DataFrame"
Rows = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class Job:
    """All that an executor needs. It is sent to each once."""

    work: Work
    policies: list[Compiled]
    archive: Archive | None
    parts: list[Part]
    by: str
    reading: adp.Reading

    def replay_files(self, indices: Iterable[pa.RecordBatch]) -> Rows:
        """Reads the files of each spacecraft where they are."""
        assert self.archive and self.archive.groups
        groups = list(self.archive.groups.items())
        for row in each_row(indices):
            name, paths = groups[row["id"]]
            with reading(f"spacecraft {name}"):
                for path in paths if self.archive.is_by_folder else []:
                    if has_column(self.archive.filesystem, path, self.by):
                        raise adp.DataError(f"{path} has a column `{self.by}`, and the archive's first file has none")
                yield from self._replay(name, {path: self.archive.data(path) for path in paths})

    def split_files(self, indices: Iterable[pa.RecordBatch]) -> Rows:
        assert self.archive
        for row in each_row(indices):
            yield from split_part(self.archive.filesystem, self.parts[row["id"]], self.by)

    def split_frame(self, batches: Iterable[pa.RecordBatch]) -> Rows:
        task = TaskContext.get()
        assert task
        with reading(FRAME):
            yield from split(batches, self.by, 0, task.partitionId())

    def replay_shuffled(self, batches: Iterable[pa.RecordBatch]) -> Rows:
        paths = list(self.archive.sizes) if self.archive else [FRAME]
        for name, rows in itertools.groupby(each_row(batches), lambda row: row["spacecraft"]):
            if not name:
                for file, own in itertools.groupby(rows, lambda row: row["file"]):
                    count = sum(row["rows"] for row in own)
                    yield {"kind": "warning", "text": f"{paths[file]}: rows left out with no `{self.by}`: {count}"}
                continue
            with tempfile.TemporaryDirectory(prefix="adp-", dir=scratch()) as folder:
                data: Data = {paths[file]: copy for file, copy in spool(rows, folder)}
                with reading(f"spacecraft {name}"):
                    yield from self._replay(name, data)

    def _replay(self, name: str, data: Data) -> Rows:
        for row in self.work([policy.pick(name) for policy in self.policies], data, self.reading):
            yield row | {"spacecraft": name}
