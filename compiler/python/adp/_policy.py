"""A compiled policy, and what can be done with it."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from adp import _native
from adp._data import Data, Moment, Part, Reading, StrPath, is_pandas, moment, request, table
from adp._engine import Engine
from adp._errors import DataError, warn_of_data
from adp._models import Scores, names, truth

if TYPE_CHECKING:
    import pyarrow as pa
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Replayed:
    """How a replay ended."""

    frames: int
    warnings: list[str]
    unseen: list[str]
    """The monitors that never had the data to judge."""


class Policy:
    """A policy as native code, from `adp.compile`. Threads may share it, and it can be pickled."""

    def __init__(self, native: _native.Policy) -> None:
        self._native = native

    def __repr__(self) -> str:
        return f"<adp.Policy {self.path}: {len(self.channels)} channels, {len(self.monitors)} monitors>"

    @property
    def path(self) -> Path:
        return self._native.path

    @property
    def channels(self) -> list[str]:
        return self._native.channels

    @property
    def monitors(self) -> list[str]:
        return self._native.monitors

    def run(
        self,
        data: Data,
        *,
        commands: Part | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        **reading: Unpack[Reading],
    ) -> pa.Table:
        """The events of one recording, as `adpc run` gives them. No action is performed.

        Several tables or files are merged by time. `commands` has the columns time, command and monitor. Data before
        `start` still fills windows and raises alarms, but its events are left out.
        """
        import pyarrow as pa

        parts: list[pa.Table] = []

        def open_sink(_: _native.Stream) -> Callable[[_native.Stream], None]:
            parts.clear()
            return lambda stream: parts.append(table(stream))

        def attempt(reading: Reading, only_valid: bool) -> Replayed:
            own = request(data, reading, commands, (start, end))
            return Replayed(*_native.replay(self._native, own, open_sink, False, only_valid))

        ended = None
        # Looking for NaN takes nearly as long as the whole run, and the engine comes across any by itself.
        if is_pandas(data) and reading.get("nan", "missing") == "missing" and commands is None:
            with contextlib.suppress(DataError):
                ended = attempt({**reading, "nan": "invalid"}, only_valid=True)
        if ended is None:
            ended = attempt(reading, only_valid=False)
        warnings, unseen = ended.warnings, ended.unseen
        if unseen:
            others = f" and {len(unseen) - 5} more" if len(unseen) > 5 else ""
            warnings.append(f"`{'`, `'.join(unseen[:5])}`{others} never had the data to judge")
        for warning in warnings:
            warn_of_data(warning)
        return pa.concat_tables(parts)

    def replay(
        self,
        data: Data,
        open_sink: Callable[[pa.Schema], Callable[[pa.RecordBatch], object]],
        *,
        commands: Part | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        exact_times: bool = False,
        **reading: Unpack[Reading],
    ) -> Replayed:
        """The same in bounded memory: `open_sink` gives a function that takes each batch of events.

        It is called again if the rows turn out to need sorting, and the events so far are then void. `exact_times`
        adds a column `time_ns`.
        """

        def open_own(empty: _native.Stream) -> Callable[[_native.Stream], None]:
            sink = open_sink(table(empty).schema)

            def take(stream: _native.Stream) -> None:
                for batch in table(stream).to_batches():
                    sink(batch)

            return take

        own = request(data, reading, commands, (start, end))
        return Replayed(*_native.replay(self._native, own, open_own, exact_times, False))

    def schema(self, data: Data, *, exact_times: bool = False, **reading: Unpack[Reading]) -> pa.Schema:
        """The columns that the events of this data have. Only its first rows are read."""
        return table(_native.schema(self._native, request(data, reading), exact_times)).schema

    def trace(
        self,
        data: Data,
        signals: str | Sequence[str] = (),
        *,
        commands: Part | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        **reading: Unpack[Reading],
    ) -> pa.Table:
        """A column for each of some expressions, or else for every signal and score, as `adpc trace` gives them."""
        return table(_native.trace(self._native, request(data, reading, commands, (start, end)), names(signals)))

    def eval(
        self,
        data: Data,
        labels: Part | None = None,
        *,
        label_column: str | None = None,
        where: Mapping[str, object] | None = None,
        tag: str | Sequence[str] = (),
        severity: str = "watch",
        monitors: str | Sequence[str] = (),
        grace: Moment = 0,
        score: str | None = None,
        seed: int = 0,
        **reading: Unpack[Reading],
    ) -> Scores:
        """Scores the alarms against labelled ranges, or row by row against a column, as `adpc eval` does.

        Each table or file is a recording of its own. With `label_column`, `score` is an enum such as a model's class.
        """
        if (labels is None) == (label_column is None):
            raise TypeError("give either labels or label_column")
        if where if label_column is None else (tag or grace):
            raise TypeError("where goes with label_column; tag and grace go with labels")
        own = request(data, reading, is_reread=label_column is not None)
        how = {"severity": severity, "monitors": names(monitors), "grace": moment(grace), "score": score, "seed": seed}
        text, figures = _native.evaluate(self._native, own, truth(own, labels, label_column, where, tag), how)
        return Scores(json.loads(figures), text)

    def engine(self, **reading: Unpack[Reading]) -> Engine:
        """An engine that has seen nothing, for telemetry that comes in pieces."""
        return Engine(self._native, reading)


def compile(path: StrPath, *, spacecraft: str | None = None, models: StrPath | None = None) -> Policy:
    """Compiles an `.adp` file, or loads an artefact from `adpc build`. Raises `PolicyError` if it has errors.

    `spacecraft` says whose constants to use, and whose rows to read where the data names spacecraft.
    """
    return Policy(_native.Policy(path, spacecraft, models))


def spacecraft(path: StrPath) -> list[str]:
    """The spacecraft that a policy declares."""
    return _native.spacecraft(path)
