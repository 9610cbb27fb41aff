"""Back-tests on Apache Spark: a policy, or the difference of two, over an archive of many spacecraft."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyarrow.fs import FileSystem
from pyspark.sql import DataFrame, SparkSession

import adp
from adp.spark._archive import Location
from adp.spark._plan import replay
from adp.spark._result import Result
from adp.spark._work import Source, backtest, events

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Result", "diff", "run"]


def run(
    policy: Source,
    archive: Location | DataFrame,
    *,
    by: str = "spacecraft",
    spark: SparkSession | None = None,
    filesystem: FileSystem | None = None,
    models: Location | None = None,
    **reading: Unpack[adp.Reading],
) -> Result:
    """Replays each spacecraft of an archive, and returns when all are done.

    `by` names the partition key or the column that tells them apart. Raises `adp.DataError` if any of the data cannot
    be read, and warns with `adp.DataWarning` of the result's notes.
    """
    return replay(events, [policy], archive, by, spark, filesystem, models, reading)


def diff(
    old: Source,
    new: Source,
    archive: Location | DataFrame,
    *,
    by: str = "spacecraft",
    spark: SparkSession | None = None,
    filesystem: FileSystem | None = None,
    models: Location | None = None,
    **reading: Unpack[adp.Reading],
) -> Result:
    """Like `run`, but its events are the alarms and actions that the new policy gains, loses or moves."""
    return replay(backtest, [old, new], archive, by, spark, filesystem, models, reading)
