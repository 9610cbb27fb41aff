"""The peers that must be compiled: Copilot, RTLola, R2U2 and Rust by hand. `run` builds what they need."""

import os
import sys
from pathlib import Path

from measure import HERE, Result, finish, reported

BUILT = HERE.parents[1] / "target/peers"
R2U2 = "4.2.4"


def native(peer: str, workload: str, channels: int, folder: Path) -> Result:
    return reported([BUILT / "release/adp-peers", peer, workload, channels, folder])


def copilot(workload: str, channels: int, folder: Path) -> Result:
    finish([BUILT / "copilot", workload, channels], folder=folder)
    triggers = channels * (3 if workload == "windows" else 1)
    glue = [
        f"#define CHANNELS {channels}",
        *(f"double c{c};" for c in range(channels)),
        *(f"void event{index}(void) {{ events++; }}" for index in range(triggers)),
        f"static void load(const double *row) {{ {' '.join(f'c{c} = row[{c}];' for c in range(channels))} }}",
    ]
    (folder / "glue.h").write_text("\n".join(glue) + "\n")
    finish(["cc", "-O3", "-march=native", "-I.", HERE / "copilot/driver.c", "-o", "driver", "-lm"], folder=folder)
    return min(reported([folder / "driver", folder / "columns.f64"]) for _ in range(3))


def r2u2(channels: int, folder: Path) -> Result:
    names = [f"c{c}" for c in range(channels)]
    formulas = [
        f"H[0,2] (c{c} < {20.0 + c - width} || c{c} > {20.0 + c + width});" for c in range(channels) for width in (5, 8)
    ]
    (folder / "limits.c2po").write_text("\n".join(["INPUT", ", ".join(names) + ": float;", "PTSPEC", *formulas, ""]))
    (folder / "limits.map").write_text("".join(f"{name}:{index}\n" for index, name in enumerate(names)))
    # R2U2's compiler is Python, inside the source of its command line.
    finish(["cargo", "info", f"r2u2_cli@{R2U2}"], folder=folder)
    source = next(Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")).glob(f"registry/src/*/r2u2_cli-{R2U2}"))
    # With the booleanizer, rewriting and shared subexpressions, and without names or a SAT check.
    call = "main.main_rs('limits.c2po', '', 'limits.map', 'r2u2.bin', '', False, True, True, True, False, 0)"
    script = f"import sys; sys.path.insert(0, sys.argv[1]); from c2po import main; {call}"
    finish([sys.executable, "-B", "-c", script, source / "compiler"], folder=folder)
    return native("r2u2", "limits", channels, folder)
