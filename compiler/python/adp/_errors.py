"""Exceptions and warnings."""

import json
import os
import sys
import threading
import warnings
from collections.abc import Sequence
from typing import Any


class Error(ValueError):
    """Whatever ADP refuses."""


class PolicyError(Error):
    """A policy cannot be read or compiled. Its text is what `adpc` prints."""

    def __init__(self, message: str, findings: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.diagnostics: list[dict[str, Any]] = [one for text in findings for one in json.loads(text)]
        """As `adpc check --format json` gives them."""


class DataError(Error):
    """Telemetry, or what goes with it, cannot be used."""


class PolicyWarning(UserWarning):
    """A policy compiles, with a warning."""


class DataWarning(UserWarning):
    """Something in the data was not used as it stood, or a monitor never had the data to judge."""


def _warn(text: str, kind: type[Warning]) -> None:
    """The place of a warning is the user's call."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, kind, stacklevel=level)


def warn_of_policy(text: str) -> None:
    _warn(text, PolicyWarning)


def warn_of_data(text: str) -> None:
    _warn(text, DataWarning)


_own = threading.local()


def keep_interrupt(interrupt: KeyboardInterrupt) -> None:
    """For `raise_interrupt`, which the native module calls when a job has failed."""
    _own.interrupt = interrupt


def raise_interrupt() -> None:
    if interrupt := vars(_own).pop("interrupt", None):
        raise interrupt
