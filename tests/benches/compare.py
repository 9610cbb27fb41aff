"""Runs ADP and its peers on the same data, checks that they count the same events, and prints the ratios."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).with_name("peers.py")


@dataclass(frozen=True, order=True)
class Result:
    seconds: float
    events: int


def output(command: Sequence[object], cores: int) -> bytes:
    """What a command prints when it may use only so many cores."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    pinned = ["taskset", "--cpu-list", ",".join(map(str, allowed)), *map(str, command)]
    done = subprocess.run(
        pinned, capture_output=True, env=environment | {"POLARS_MAX_THREADS": str(cores)}, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(pinned)} failed:\n{done.stderr.decode()}")
    return done.stdout


def reported(command: Sequence[object], cores: int = 1) -> Result:
    return Result(**json.loads(output(command, cores)))


def whole_process(adpc: Path, folder: Path, cores: int, *data: object) -> Result:
    """Start-up, compiling, reading and writing every event are all timed."""
    start = time.perf_counter()
    events = output([adpc, "run", folder / "policy.adp", *data, "--format", "jsonl"], cores)
    return Result(time.perf_counter() - start, events.count(b"\n"))


def row(title: str, frames: int, ours: Result, peers: Sequence[Result]) -> None:
    if ours.events == 0 or any(peer.events != ours.events for peer in peers):
        sys.exit(f"{title}: the events differ, or there are none: {ours} against {peers}")
    cells = "".join(f"{result.seconds / frames * 1e9:9.0f}" for result in [ours, *peers])
    ratio = f"{min(peers).seconds / ours.seconds:8.1f}x" if peers else ""
    print(f"{title:36}{ours.events:9}{cells}{ratio}", flush=True)


def compare(binaries: Path, workload: str, channels: int, frames: int) -> None:
    def bench(mode: str, *rest: object) -> list[object]:
        return [binaries / "adp-bench", mode, workload, channels, frames, *rest]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def peers(source: str, cores: int) -> list[Result]:
            arguments = [source, workload, channels, folder]
            return [reported([sys.executable, PEERS, peer, *arguments], cores) for peer in ("numpy", "polars")]

        output(bench("write", folder), 1)
        title, in_memory = f"{workload} x{channels}", reported(bench("columns"))
        row(f"{title}, in memory", frames, in_memory, peers("memory", 1))
        for cores in range(1, min(2, len(os.sched_getaffinity(0))) + 1):
            ours = min(whole_process(binaries / "adpc", folder, cores, folder / "data.csv") for _ in range(3))
            row(f"{title}, CSV, {cores} core{'s' * (cores - 1)}", frames, ours, peers("csv", cores))
    for mode, words in (("live", "frame by frame"), ("table", "table engine")):
        result = reported(bench(mode))
        if result.events != in_memory.events:
            sys.exit(f"{title}, {words}: {result.events} events, not {in_memory.events}")
        row(f"{title}, {words}", frames, result, [])


def capture(binaries: Path, channels: int, frames: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output([binaries / "adp-bench", "write", "limits", channels, frames, folder], 1)
        peer = reported([sys.executable, "-B", PEERS.with_name("packets_peer.py"), channels, folder])
        data = [folder / "packets.bin", "--xtce", folder / "packets.xml"]
        ours = min(whole_process(binaries / "adpc", folder, 1, *data) for _ in range(3))
        print(f"{'ns a packet':36}{'events':>9}{'ADP':>9}{'ccsdspy':>9}{'ratio':>9}")
        row(f"packets x{channels}, 1 core", frames, ours, [peer])


def mission(binaries: Path, packets: int, frames: int) -> None:
    result = json.loads(output([binaries / "adp-bench", "mission", packets, frames], 1))
    row(f"mission x{100 * packets}, frame by frame", frames, Result(result["seconds"], result["events"]), [])
    print(f"  check {result['check']:.2f} s; build, load and JIT {result['build']:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder with adpc and adp-bench")
    parser.add_argument("--frames", type=int, default=1_000_000)
    parser.add_argument("--channels", type=int, help="instead of 64 for limits and 16 for windows")
    arguments = parser.parse_args()
    frames = arguments.frames

    print(f"{'ns a frame':36}{'events':>9}{'ADP':>9}{'NumPy':>9}{'Polars':>9}{'ratio':>9}")
    compare(arguments.bin, "limits", arguments.channels or 64, frames)
    compare(arguments.bin, "windows", arguments.channels or 16, frames)
    row("storm x64, in memory", frames, reported([arguments.bin / "adp-bench", "columns", "storm", 64, frames]), [])
    for packets in (20, 200):
        mission(arguments.bin, packets, frames // 10)
    capture(arguments.bin, arguments.channels or 64, frames)


if __name__ == "__main__":
    main()
