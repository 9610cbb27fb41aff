"""Carries an error in the data from an executor to the caller, through Spark's text of a traceback."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped]
from pyspark.errors import PySparkException

import adp


class UnreadableError(Exception):
    """Fails a task. Its text is a JSON string, so that it stays one line."""


@contextmanager
def reading(place: str) -> Iterator[None]:
    """On an executor: says where an error is."""
    try:
        yield
    except (adp.DataError, pa.ArrowException, OSError) as error:
        raise UnreadableError(json.dumps(f"{place}: {error}")) from None


@contextmanager
def from_tasks() -> Iterator[None]:
    """On the driver: raises what `reading` raised in a task's last attempt."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        if found := re.search(rf'\.{UnreadableError.__name__}: (".*")$', str(error), re.MULTILINE):
            raise adp.DataError(json.loads(found[1])) from None
        raise
