"""Telemetry that comes in pieces."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sized
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from adp import _native
from adp._data import Data, Moment, Reading, moment, options, request, table

if TYPE_CHECKING:
    import pyarrow as pa


class Status(NamedTuple):
    """Where a monitor stands. `nominal` is good news only if it is not blind, inhibited or disabled."""

    state: str
    blind: bool
    has_seen: bool
    inhibited: bool
    disabled: bool


class Engine:
    """One spacecraft's state under a policy, from `Policy.engine`.

    A pickled or copied engine goes on exactly as this one would. After an exception, nothing has changed.
    """

    def __init__(self, policy: _native.Policy, reading: Reading) -> None:
        options(reading)
        self._policy, self._native, self._reading = policy, _native.Engine(policy), reading

    def __copy__(self) -> Engine:
        import copy

        other = Engine(self._policy, self._reading)
        other._native = copy.copy(self._native)
        return other

    def feed(self, data: Data) -> pa.Table:
        """Takes rows, none of them earlier than any before, and gives their events."""
        if isinstance(data, Sized) and not isinstance(data, str) and len(data) == 0:
            return table(self._native.nothing())
        return table(self._native.feed(request(data, self._reading)))

    def step(self, time: Moment, samples: Mapping[str, object] | None = None) -> list[dict[str, Any]]:
        """Takes one frame, and gives its events as the objects of JSON Lines. Without samples, it only lets time pass.

        Values are in their channels' units. `None` is no sample, and NaN an invalid one.
        """
        text = self._native.step(moment(time), samples if isinstance(samples, dict) else dict(samples or {}))
        return [json.loads(line) for line in text.split("\n") if line] if text else []

    def command(self, time: Moment, command: Literal["enable", "disable", "reset"], monitor: str) -> None:
        """Queues an operator's command, which is taken when telemetry or `step` reaches its time."""
        self._native.command(moment(time), command, monitor)

    @property
    def statuses(self) -> dict[str, Status]:
        """By monitor."""
        return {name: Status(*own) for name, own in zip(self._policy.monitors, self._native.statuses(), strict=True)}
