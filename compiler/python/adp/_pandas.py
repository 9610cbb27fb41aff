"""A pandas frame as an Arrow table.

PyArrow's own conversion reads every float to look for NaN, and refuses a column of mixed types.
"""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa


def to_arrow(frame: pd.DataFrame, nan: str | None) -> pa.Table:
    columns: list[tuple[Any, Any]] = list(frame.items())
    for level, name in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        name = "time" if name is None and isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex) else name
        if name is not None and name not in frame.columns:
            columns.append((name, index))
    arrays = [_array(column) for _, column in columns]
    marks = None if nan == "invalid" else {"nan": nan or "pandas"}
    fields = [
        pa.field(_name(name), array.type, metadata=marks if pa.types.is_floating(array.type) else None)
        for (name, _), array in zip(columns, arrays, strict=True)
    ]
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def _name(name: object) -> str:
    return ".".join(str(part) for part in name if part != "") if isinstance(name, tuple) else str(name)


def _array(column: "pd.Series[Any] | pd.Index[Any]") -> pa.Array:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
        values = np.asarray(column.values)
        if values.dtype == np.float64 and values.flags.c_contiguous:
            return pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(values)], 0)
        return pa.array(values.astype(values.dtype.newbyteorder("="), copy=False), from_pandas=False)
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        # As a CSV file would have them.
        return pa.array(
            [None if is_absent else str(cell) for cell, is_absent in zip(column, column.isna(), strict=True)]
        )
