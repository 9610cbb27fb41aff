"""What users pass as telemetry, and what they say about it, in the form that the native module takes."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias, TypedDict

from adp import _native
from adp._errors import keep_interrupt

if TYPE_CHECKING:
    import pyarrow as pa


class Table(Protocol):
    """A pandas or Polars frame, an Arrow table, batch or reader, or whatever else gives Arrow batches."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...  # noqa: ANN401


class Dataset(Protocol):
    """A `pyarrow.dataset.Dataset`."""

    @property
    def scanner(self) -> Callable[..., Any]: ...


StrPath: TypeAlias = str | os.PathLike[str]
Part: TypeAlias = StrPath | Table | Dataset
Data: TypeAlias = Part | Sequence[Part] | Mapping[str, Part]
"""A table or a file; several; or several by name."""
Moment: TypeAlias = float | str | datetime | timedelta
"""Seconds, or a date, which is in UTC unless it has a zone."""
Source: TypeAlias = StrPath | tuple[str, Callable[[], Table]]


class Reading(TypedDict, total=False):
    """How to read telemetry, where it does not say. All but `nan` are `adpc`'s options of the same names."""

    time_column: str
    row_index: bool
    time_unit: str
    epoch: str | datetime
    date_order: Literal["dmy", "mdy", "ymd"]
    decimal: Literal["point", "comma"]
    sheet: str | int
    columns: Sequence[str]
    allow_missing: bool
    xtce: StrPath
    apid: Sequence[int]
    packet_prefix: int
    packet_time: str
    container: str
    set: Mapping[str, object]
    nan: Literal["missing", "invalid"]
    """Whether NaN in a table is no sample, or one that cannot be believed. The default is the first only for pandas."""


class Request(NamedTuple):
    sources: list[Source]
    reading: list[str]
    commands: Source | None
    start: str | None
    end: str | None


def request(
    data: Data,
    reading: Reading,
    commands: Part | None = None,
    period: tuple[Moment | None, Moment | None] = (None, None),
    *,
    is_reread: bool = False,
) -> Request:
    """`is_reread` says that the job reads its data several times."""
    words = options(reading)
    sources = [source(name, part, reading.get("nan"), is_reread) for name, part in named(data).items()]
    start, end = (None if it is None else moment(it) for it in period)
    return Request(sources, words, None if commands is None else source("commands", commands), start, end)


def options(reading: Reading) -> list[str]:
    words = []
    for key, value in reading.items():
        flag = "--" + key.replace("_", "-")
        if key not in Reading.__annotations__:
            raise TypeError(f"unexpected keyword argument {key!r}; see adp.Reading")
        if key == "nan":
            if value not in ("missing", "invalid"):
                raise ValueError(f'nan is "missing" or "invalid", not {value!r}')
        elif isinstance(value, Mapping):
            words += [f"{flag}={name}={own}" for name, own in value.items()]
        elif isinstance(value, list | tuple | range):
            words += [f"{flag}={own}" for own in value]
        elif value is not None and value is not False:
            words.append(flag if value is True else f"{flag}={value}")
    return words


def moment(time: Moment) -> str:
    if isinstance(time, timedelta):
        # pandas keeps nanoseconds.
        return f"{time // timedelta(microseconds=1) * 1000 + getattr(time, 'nanoseconds', 0)}e-9"
    return str(time)


def named(data: Data) -> dict[str, Part]:
    if isinstance(data, Mapping):
        return {str(name): part for name, part in data.items()}
    if isinstance(data, Sequence) and not isinstance(data, str):
        return {f"data[{index}]": part for index, part in enumerate(data)}
    return {"data": data}


def _is(value: object, module: str, kind: str) -> bool:
    """Without importing a library that the user does not have."""
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def is_pandas(data: object) -> bool:
    return _is(data, "pandas", "DataFrame")


def source(name: str, part: Any, nan: str | None = None, is_reread: bool = True) -> Source:  # noqa: ANN401
    if isinstance(part, str | os.PathLike):
        return os.fspath(part)
    if _is(part, "pyarrow.dataset", "Dataset"):
        return name, lambda: _marked(part.scanner(batch_readahead=2, fragment_readahead=1).to_reader(), nan)
    if is_reread or is_pandas(part) or _is(part, "polars", "LazyFrame"):
        part = whole(part, nan)
    if not hasattr(part, "__arrow_c_stream__"):
        raise TypeError(_not_a_table(name, part))
    if not _is(part, "pyarrow", "RecordBatchReader") and hasattr(part, "__len__"):
        return name, lambda: _marked(part, nan)
    left = [part]

    def once() -> Table:
        if not left:
            raise ValueError("its rows are not in time order, and a stream cannot be read again to sort them")
        return _marked(_interruptible(left.pop()), nan)

    return name, once


def _interruptible(stream: Table) -> Table:
    """A stream may run Python code, and Arrow would turn Ctrl-C there into an error of the data."""
    import pyarrow as pa

    reader = stream if isinstance(stream, pa.RecordBatchReader) else pa.RecordBatchReader.from_stream(stream)

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            yield from reader
        except KeyboardInterrupt as interrupt:
            keep_interrupt(interrupt)
            raise

    own: Table = pa.RecordBatchReader.from_batches(reader.schema, batches())
    return own


def _not_a_table(name: str, part: object) -> str:
    return f"{name} is a {type(part).__name__}; give a pandas or Polars frame, an Arrow table or the path of a file"


def whole(part: Any, nan: str | None = None) -> pa.Table:  # noqa: ANN401
    """All of a table, in memory."""
    import pyarrow as pa

    if is_pandas(part):
        from adp._pandas import to_arrow

        return to_arrow(part, nan)
    part = part.collect() if _is(part, "polars", "LazyFrame") else part
    if not hasattr(part, "__arrow_c_stream__"):
        raise TypeError(_not_a_table("this", part))
    return pa.RecordBatchReader.from_stream(part).read_all()


def _marked(table: Table, nan: str | None) -> Table:
    """Tells the engine, by the fields' metadata, if NaN is no sample."""
    if nan != "missing":
        return table
    import pyarrow as pa

    reader = pa.RecordBatchReader.from_stream(table)
    schema = pa.schema(it.with_metadata({**(it.metadata or {}), b"nan": nan}) for it in reader.schema)
    marked: Table = pa.RecordBatchReader.from_batches(
        schema, (pa.RecordBatch.from_arrays(batch.columns, schema=schema) for batch in reader)
    )
    return marked


def table(stream: _native.Stream) -> pa.Table:
    # `adpc` starts sooner without PyArrow.
    import pyarrow as pa

    return pa.RecordBatchReader.from_stream(stream).read_all()
