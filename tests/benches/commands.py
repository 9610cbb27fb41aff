"""Times every command on an input of the usual size, and on one ten times as large."""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import finish

POLICY, FRAMES = 500, 50_000
"""The usual number of channels in a policy, and of frames of 16 channels in a recording."""
MODELS = """
model dense = autoencoder(c0, window: 50 samples, layers: [16, 4])
model linear = pca(c1, c2, window: 10 samples)
model near = knn(c3, window: 10 samples)
rule odd { warning when dense.score + linear.score + near.score > dense.threshold }
"""
Case = tuple[str, list[object]]


def policy(channels: int, bound: int) -> str:
    """A limit by mode on each channel, and for each tenth the `bound`, a rule, a response and a test."""
    text = "enum Mode { SAFE, SCIENCE }\nchannel mode: Mode stale never\naction note(n: int) id 1 { cooldown 1 min }\n"
    for c in range(channels):
        text += (
            f"channel c{c}: V every 1 s\nlimit l{c} on c{c} {{\n    when mode == SCIENCE {{ warning > {c + 5} V }}\n"
        )
        text += f"    otherwise {{ critical > {c + (9 if c % 10 else bound)} V }}\n    persist 3 samples\n}}\n"
    for c in range(0, channels, 10):
        text += f"rule r{c} {{\n    warning when held(c{c} - c{c + 1} > 2 V, 5 s)\n    on warning do note({c})\n}}\n"
        text += f'test "t{c}" {{\n    from 0 s to 9 s: c{c} = 3 V, c{c + 1} = 0 V\n    expect note({c}) at 5 s\n}}\n'
    return text


def session(path: Path) -> bytes:
    """An editor opens a policy, asks for its outline and its colours, and leaves."""
    document = {"textDocument": {"uri": path.as_uri(), "languageId": "adp", "version": 1, "text": path.read_text()}}
    named = {"textDocument": {"uri": path.as_uri()}}
    messages: list[dict[str, object]] = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "initialized", "params": {}},
        {"method": "textDocument/didOpen", "params": document},
        {"id": 2, "method": "textDocument/documentSymbol", "params": named},
        {"id": 3, "method": "textDocument/semanticTokens/full", "params": named},
        {"id": 4, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0"} | message).encode() for message in messages]
    return b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)


def on_policies(binaries: Path, folder: Path, scale: int) -> Iterator[Case]:
    channels = POLICY * scale
    for name, bound in (("old", 9), ("new", 8)):
        (folder / f"{name}.adp").write_text(policy(channels, bound))
    (folder / "lsp").write_bytes(session(folder / "old.adp"))
    finish([binaries / "adp-bench", "write", "limits", channels, 20, folder])
    (folder / "limits.xml").write_bytes(finish([binaries / "adpc", "export", "xtce", folder / "policy.adp"])[0])
    items = (f'APPEND_ITEM C{c} 32 FLOAT "c"\nLIMITS DEFAULT 3 ENABLED 0 1 {c + 5} {c + 8}\n' for c in range(channels))
    (folder / "cosmos.txt").write_text('TELEMETRY SC HK BIG_ENDIAN "hk"\n' + "".join(items))
    for command in ("check", "fmt", "test", "doc"):
        yield command, [command, "old.adp"]
    yield "build", ["build", "old.adp", "-o", "built"]
    yield "diff", ["diff", "old.adp", "new.adp"]
    yield "lsp", ["lsp"]
    yield "export xtce", ["export", "xtce", "policy.adp"]
    yield "import xtce", ["import", "xtce", "limits.xml"]
    yield "import cosmos", ["import", "cosmos", "cosmos.txt"]
    yield "import csv", ["import", "csv", "data.csv"]
    yield "run --report, wide", ["run", "policy.adp", "data.csv", "--report", "wide.html"]


def on_recordings(binaries: Path, folder: Path, scale: int) -> Iterator[Case]:
    frames = FRAMES * scale
    finish([binaries / "adp-bench", "write", "windows", 16, frames, folder])
    text, data = (folder / "policy.adp").read_text(), ["policy.adp", "data.csv"]
    (folder / "models.adp").write_text(text + MODELS)
    (folder / "changed.adp").write_text(text.replace("> 4 }", "> 5 }"))
    faults = ["--column", "c0", "--count", 5 * scale, "-o", "faulty.csv", "--labels", "labels.csv"]
    yield "run", ["run", *data]
    yield "run --report", ["run", *data, "--report", "long.html"]
    yield "trace", ["trace", *data, "--signal", "mean(c0, 64 samples)"]
    yield "why", ["why", *data, "outlier0", "--at", frames // 10 - 1]
    yield "diff, back-test", ["diff", "policy.adp", "changed.adp", "data.csv"]
    yield "inject", ["inject", "data.csv", *faults]
    yield "eval", ["eval", "policy.adp", "faulty.csv", "--labels", "labels.csv", "--score", "c0"]
    yield "fit", ["fit", "models.adp", "data.csv"]


def main(binaries: Path) -> None:
    print(f"\n{'adpc':24}{'usual, s':>10}{'ten times, s':>14}{'core-seconds':>14}{'their growth':>14}{'MB':>7}")
    for cases in (on_policies, on_recordings):
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            folders = Path(small), Path(large)
            for both in zip(cases(binaries, folders[0], 1), cases(binaries, folders[1], 10), strict=True):
                title, cores = both[0][0], len(os.sched_getaffinity(0))
                usual, more = (
                    finish([binaries / "adpc", *words], cores, folder, folder / "lsp" if title == "lsp" else None)[1]
                    for (_, words), folder in zip(both, folders, strict=True)
                )
                growth = more.core_seconds / usual.core_seconds
                cells = f"{usual.seconds:10.2f}{more.seconds:14.2f}{more.core_seconds:14.2f}{growth:13.1f}x"
                print(f"{title:24}{cells}{more.peak_bytes / 1e6:7.0f}", flush=True)
