"""Detection policies for spacecraft, run by the same engine as `adpc`.

>>> events = adp.compile("heater.adp").run(frame)
"""

from adp._data import Data, Moment, Reading
from adp._diff import Diff, diff
from adp._engine import Engine, Status
from adp._errors import DataError, DataWarning, Error, PolicyError, PolicyWarning
from adp._models import Fitted, Scores, fit
from adp._native import VERSION as __version__
from adp._policy import Policy, Replayed, compile, spacecraft

__all__ = [
    "Data",
    "DataError",
    "DataWarning",
    "Diff",
    "Engine",
    "Error",
    "Fitted",
    "Moment",
    "Policy",
    "PolicyError",
    "PolicyWarning",
    "Reading",
    "Replayed",
    "Scores",
    "Status",
    "__version__",
    "compile",
    "diff",
    "fit",
    "spacecraft",
]
