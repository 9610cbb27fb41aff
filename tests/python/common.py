"""What the tests compare with: the command line."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

POLICIES = Path(__file__).parents[2] / "policies"
JSON_COLUMNS = ("args", "values", "advice", "cases")


def adpc(*args, check=True):
    """The command that the wheel installed."""
    command = [Path(sys.executable).with_name("adpc"), *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, check=check)


def printed(*args):
    """The objects that a command prints as JSON Lines, with dates as pandas has them."""
    rows = [json.loads(line) for line in adpc(*args, "--format", "jsonl").stdout.splitlines()]
    return [row | {"time": pd.Timestamp(row["time"])} if isinstance(row["time"], str) else row for row in rows]


def objects(events: pa.Table):
    """A table of events as those objects."""
    return [
        {
            key: json.loads(it) if key in JSON_COLUMNS else it
            for key, it in row.items()
            if it is not None and it is not False
        }
        for row in events.to_pylist()
    ]


@contextmanager
def interrupted():
    """Sends Ctrl-C to a block that would not end soon without it."""
    # A shell starts a job in the background with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        timer.cancel()
