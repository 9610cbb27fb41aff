"""What a change to a policy means."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from adp import _native
from adp._data import Data, Part, Reading, request, table
from adp._policy import Policy

if TYPE_CHECKING:
    import pyarrow as pa
    from typing_extensions import Unpack


class Diff:
    """Two policies compared, from `adp.diff`. It prints as `adpc diff` does, and can be pickled."""

    def __init__(self, old: Policy, new: Policy, witnesses: int) -> None:
        self._given, self._native = (old, new, witnesses), _native.Diff(old._native, new._native, witnesses)

    def __reduce__(self) -> tuple[type[Diff], tuple[Policy, Policy, int]]:
        return Diff, self._given

    def __str__(self) -> str:
        return self._native.text()

    @property
    def report(self) -> dict[str, Any]:
        """What `adpc diff --format json` gives."""
        report: dict[str, Any] = json.loads(self._native.json())
        return report

    def backtest(
        self, data: Data, *, commands: Part | None = None, exact_times: bool = False, **reading: Unpack[Reading]
    ) -> pa.Table:
        """The alarms and actions on one recording that are gained, lost or moved, and the monitors that are blinded."""
        return table(self._native.backtest(request(data, reading, commands), exact_times))


def diff(old: Policy, new: Policy, *, witnesses: int = 50) -> Diff:
    """Compares two policies, and looks for a witness for so many of the monitors that have changed."""
    return Diff(old, new, witnesses)
