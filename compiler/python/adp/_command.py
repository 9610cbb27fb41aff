"""`adpc`, as the wheel installs it."""

import signal
import sys

from adp import _native


def main() -> int:
    # Python would hold Ctrl-C back until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["adpc", *sys.argv[1:]])
