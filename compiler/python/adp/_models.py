"""Fitting a policy's models, and the labels that fitting and scoring share."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from adp import _native
from adp._data import Data, Moment, Part, Reading, Request, Source, StrPath, moment, request, source, whole

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Scores(dict[str, Any]):
    """What `adpc eval --format json` gives. It prints as that command's tables."""

    def __init__(self, figures: Mapping[str, Any], text: str) -> None:
        super().__init__(figures)
        self._text = text

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True)
class Fitted:
    """What fitting wrote and found. Compile the policy afterwards to use the new models."""

    lock: Path
    summary: str
    text: str
    """The limits or rules to review, if those were asked for."""


class Truth(NamedTuple):
    labels: Source | None
    label_column: str | None
    filters: list[str]
    tag: list[str]


def names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def ranges(name: str, given: Part | None, of: Request) -> Source | None:
    """A table of ranges needs no column `file` if there is only one recording."""
    if given is None or isinstance(given, str | os.PathLike):
        return given
    import pyarrow as pa

    table = whole(given)
    if len(of.sources) == 1 and "file" not in map(str.lower, table.column_names):
        only = of.sources[0]
        file = only[0] if isinstance(only, tuple) else os.path.abspath(only)
        table = table.append_column("file", pa.repeat(file, table.num_rows))
    return source(name, table)


def truth(
    of: Request, labels: Part | None, column: str | None, where: Mapping[str, object] | None, tag: str | Sequence[str]
) -> Truth:
    filters = [f"{name}={value}" for name, value in (where or {}).items()]
    return Truth(ranges("labels", labels, of), column, filters, names(tag))


def fit(
    path: StrPath,
    data: Data,
    *,
    models: StrPath | None = None,
    spacecraft: str | None = None,
    between: Sequence[tuple[Moment, Moment]] = (),
    tags: Part | None = None,
    tag: str | Sequence[str] = (),
    labels: Part | None = None,
    label_column: str | None = None,
    where: Mapping[str, object] | None = None,
    seed: int = 0,
    limits: bool = False,
    rules: bool = False,
    **reading: Unpack[Reading],
) -> Fitted:
    """Fits a policy's models and writes them, as `adpc fit` does. Each table or file is a recording of its own."""
    if labels is not None and label_column is not None:
        raise TypeError("give labels or label_column, not both")
    if tag if tags is None else between:
        raise TypeError("tag goes with tags, and between does not")
    own = request(data, reading, is_reread=True)
    how = {
        "path": path,
        "spacecraft": spacecraft,
        "models": models,
        "between": [moment(time) for start, end in between for time in (start, end)],
        "tags": ranges("tags", tags, own),
        "seed": seed,
        "limits": limits,
        "rules": rules,
    }
    return Fitted(*_native.fit(own, truth(own, labels, label_column, where, tag), how))
