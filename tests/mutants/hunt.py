"""Runs the end-to-end tests against each mutant, and prints those that no test notices.

cargo-mutants would build the tests once for each, which takes many hours. Here they are built once for all.
"""

import argparse
import json
import math
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from weave import Mutant, listed, weave

ROOT = Path(__file__).resolve().parents[2]
TREE = ROOT / "target/mutants"
MEMORY = 8 << 30
CUT_SHORT = -signal.SIGPROF
LEFT_OUT = re.compile(r"(serve|limits|docs|editor|format|diagnostics|import|onnx|zoo|fuzzed|board)::")
"""Tests that wait, or that take long for the little of the engine that they reach."""


@dataclass(frozen=True)
class Test:
    name: str
    seconds: float
    """Infinite if it was cut short."""
    functions: set[int]


def build() -> str:
    command = ["cargo", "test", "--workspace", "--test", "e2e", "--no-run", "--message-format=json-render-diagnostics"]
    built = map(json.loads, subprocess.check_output(command, cwd=TREE, text=True).splitlines())
    return str(next(it["executable"] for it in built if it.get("executable") and it["target"]["name"] == "e2e"))


def run(binary: str, test: str, seconds: float, **variables: str) -> tuple[int, float]:
    """A test's status, and the processor time that it took. After `seconds` of that, it ends with `CUT_SHORT`."""

    def restrict() -> None:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        # Unlike the timer, these also hold for the commands that the test starts.
        resource.setrlimit(resource.RLIMIT_CPU, (round(seconds) + 3,) * 2)
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))

    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    status = subprocess.run(
        [binary, "--exact", test],
        cwd=TREE / "tests",
        env=os.environ | {"INSTA_UPDATE": "no", "INSTA_WORKSPACE_ROOT": str(TREE), "RUST_BACKTRACE": "0"} | variables,
        preexec_fn=restrict,
        capture_output=True,
        check=False,
    ).returncode
    return status, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def survey(binary: str, name: str, seconds: float) -> Test:
    with tempfile.NamedTemporaryFile("r") as calls:
        status, taken = run(binary, name, seconds, ADP_MUTANT_CALLS=calls.name)
        if status not in (0, CUT_SHORT):
            sys.exit(f"{name} fails without a mutant")
        return Test(name, taken if status == 0 else math.inf, set(map(int, calls)))


def catches(binary: str, test: Test, mutant: Mutant, seconds: float) -> bool:
    """Whether a test fails, or does not end although it used to."""
    ends = math.isfinite(test.seconds)
    status, _ = run(binary, test.name, 3 * test.seconds + 1 if ends else seconds, ADP_MUTANT=str(mutant.number))
    return status != 0 and (ends or status != CUT_SHORT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=2, help="how much of a long test to run for each mutant")
    parser.add_argument("--mutants", type=Path, help="a file that names the only ones to try, as they are printed")
    parser.add_argument("--tests", default="", help="a pattern for the only tests to run")
    arguments = parser.parse_args()

    every, constants = listed(ROOT)
    mutants = weave(ROOT, TREE, every)
    print(f"{len(every) - len(mutants)} mutants do not compile; {constants} of constants are left", file=sys.stderr)
    if arguments.mutants:
        mutants = [it for it in mutants if it.name in arguments.mutants.read_text().splitlines()]
    binary = build()
    names = re.findall(r"(\S+): test", subprocess.check_output([binary, "--list"], text=True))
    names = [name for name in names if re.search(arguments.tests, name) and not LEFT_OUT.match(name)]
    tests = [survey(binary, name, arguments.seconds) for name in names]

    caught: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for mutant in mutants:
        own = [test for test in tests if mutant.function in test.functions]
        own.sort(key=lambda test: (-caught[mutant.file][test.name], test.seconds))
        for rank, test in enumerate(own):
            # The test that has caught the most in this file gets longer.
            if catches(binary, test, mutant, arguments.seconds * (1 if rank else 10)):
                caught[mutant.file][test.name] += 1
                break
        else:
            print(mutant.name, flush=True)
    print(f"{sum(it.total() for it in caught.values())} of {len(mutants)} mutants were caught", file=sys.stderr)


if __name__ == "__main__":
    main()
