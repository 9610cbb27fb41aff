"""Runs ADP and its peers on the same data, checks that they count the same events, and prints the ratios."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import commands
import monitors
from measure import Result, finish, python, reported, whole_process

CORES = range(1, min(2, len(os.sched_getaffinity(0))) + 1)
FILES = {
    "csv": ("CSV", "data.csv", 2.0),
    "dates": ("CSV with dates", "dates.csv", 2.0),
    "digits": ("CSV of 17 digits", "digits.csv", 1.25),
    "parquet": ("Parquet", "data.parquet", 2.0),
}
"""Each source's name, its file and its target."""


def verdict(is_met: bool, target: str) -> str:
    return f"target {target}: {'met' if is_met else 'NOT MET'}"


def agree(title: str, ours: Result, others: Mapping[str, Result]) -> None:
    if ours.events == 0 or any(other.events != ours.events for other in others.values()):
        sys.exit(f"{title}: the events differ, or there are none: {ours} against {others}")


def against(title: str, frames: int, ours: Result, peers: Mapping[str, Result], target: float | None) -> None:
    agree(title, ours, peers)
    times = ", ".join(
        f"{name} {it.seconds / frames * 1e9:,.0f}" for name, it in sorted(peers.items(), key=lambda it: it[1])
    )
    ratio = min(peers.values()).seconds / ours.seconds
    judged = "" if target is None else verdict(ratio >= target, f"{target:g}x")
    print(f"{title:46}{ours.seconds / frames * 1e9:8.1f} ns{ratio:8.2f}x  {judged:22}{times}", flush=True)


def alone(title: str, figure: float, unit: str, most: float | None = None) -> None:
    judged = "" if most is None else verdict(figure <= most, f"{most:g}")
    print(f"{title:46}{figure:8.1f} {unit:12} {judged}", flush=True)


@dataclass(frozen=True)
class Bench:
    binaries: Path
    frames: int
    has_monitors: bool

    def own(self, mode: str, workload: str, channels: int, frames: int | None = None) -> Result:
        return reported([self.binaries / "adp-bench", mode, workload, channels, frames or self.frames])

    def replay(self, folder: Path, cores: int, *data: object) -> Result:
        """Start-up, compiling, reading and writing every event are all timed."""
        return whole_process([self.binaries / "adpc", "run", folder / "policy.adp", *data, "--format=jsonl"], cores)

    @contextmanager
    def data(self, workload: str, channels: int, frames: int | None = None) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            finish([self.binaries / "adp-bench", "write", workload, channels, frames or self.frames, folder])
            yield Path(folder)

    def in_memory(self, workload: str, channels: int, folder: Path) -> Result:
        title, ours = f"{workload} x{channels}", self.own("columns", workload, channels)
        peers = {
            name: reported(python("peers.py", name, "memory", workload, channels, folder))
            for name in ("NumPy", "Polars")
        }
        if self.has_monitors:
            peers["Copilot"] = monitors.copilot(workload, channels, folder)
        against(f"{title}, in memory", self.frames, ours, peers, 2)
        if self.has_monitors:
            hand = {"Rust by hand": monitors.native("hand", workload, channels, folder)}
            against(f"{title}, in memory, against the limit", self.frames, ours, hand, None)
        return ours

    def from_files(self, workload: str, channels: int, folder: Path) -> None:
        for source, (words, file, target) in FILES.items():
            finish(python("peers.py", "write", source, workload, channels, folder), max(CORES))
            for cores in CORES:
                title = f"{workload} x{channels}, {words}, {cores} core{'s' * (cores - 1)}"
                ours = self.replay(folder, cores, folder / file)
                peer = reported(python("peers.py", "Polars", source, workload, channels, folder), cores)
                against(title, self.frames, ours, {"Polars": peer}, target)
            if (workload, source) == ("limits", "csv"):
                alone(f"{workload} x{channels}, CSV, memory", ours.peak_bytes / 1e6, "MB", 200)
            (folder / file).unlink()

    def by_frame(self, workload: str, channels: int) -> None:
        """The interpreters are slow, so they get a fiftieth of the frames."""
        title, is_limits, frames = f"{workload} x{channels}", workload == "limits", max(self.frames // 50, 20_000)
        live, table = self.own("live", workload, channels), self.own("table", workload, channels)
        agree(title, self.own("columns", workload, channels), {"frame by frame": live, "table": table})
        alone(
            f"{title}, frame by frame",
            live.seconds / self.frames * 1e9,
            "ns",
            150 if (workload, channels) == ("limits", 64) else None,
        )
        checks = self.frames * channels * (1 if is_limits else 3)
        alone(f"{title}, table engine", table.seconds / checks * 1e9, "ns a check", 10 if is_limits else None)
        if not self.has_monitors:
            return
        with self.data(workload, channels, frames) as folder:
            peers = {"RTLola": monitors.native("rtlola", workload, channels, folder)}
            against(f"{title}, frame by frame", frames, self.own("live", workload, channels, frames), peers, None)
            if is_limits:
                peers = {"R2U2": monitors.r2u2(channels, folder)}
                against(f"{title}, table engine", frames, self.own("table", workload, channels, frames), peers, 20)

    def rules(self, workload: str, channels: int) -> None:
        with self.data(workload, channels) as folder:
            calm = self.in_memory(workload, channels, folder)
            self.from_files(workload, channels, folder)
            self.by_frame(workload, channels)
            if workload != "limits":
                return
            storm = self.own("columns", "storm", channels)
            alone(
                f"storm x{channels}",
                (storm.seconds - calm.seconds) / (storm.events - calm.events) * 1e9,
                "ns an event",
                100,
            )
            peers = {"ccsdspy": reported(python("packets_peer.py", channels, folder))}
            ours = self.replay(folder, 1, folder / "packets.bin", "--xtce", folder / "packets.xml")
            against(f"limits x{channels}, packets, 1 core", self.frames, ours, peers, 2)
            for command, *options in (["check"], ["build", "-o", folder / "built"]):
                taken = whole_process([self.binaries / "adpc", command, folder / "policy.adp", *options], max(CORES))
                alone(f"limits x{channels}, adpc {command}", taken.seconds * 1e3, "ms", 50)

    def models(self) -> None:
        for workload, layers in (("model", "50-16-4"), ("model-large", "100-64-16")):
            with self.data(workload, 1) as folder:
                peers = {"onnxruntime": reported(python("model_peer.py", 1, folder))}
            against(f"autoencoder {layers}, in memory", self.frames, self.own("columns", workload, 1), peers, 1.5)

    def mission(self) -> None:
        for packets in (20, 200):
            title, frames = f"mission x{100 * packets}", self.frames // 10
            result = json.loads(finish([self.binaries / "adp-bench", "mission", packets, frames], max(CORES))[0])
            alone(f"{title}, a packet", result["seconds"] / frames * 1e9, "ns")
        alone(f"{title}, check", result["check"] * 1e3, "ms", 1000)
        alone(f"{title}, build, load and JIT", result["build"] * 1e3, "ms", 3000)


def main() -> None:
    groups = ["limits", "windows", "models", "mission", "commands"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder with adpc and adp-bench")
    parser.add_argument("--frames", type=int, default=1_000_000)
    parser.add_argument("--channels", type=int, help="instead of 64 for limits and 16 for windows")
    parser.add_argument("--only", nargs="+", choices=groups, default=groups)
    parser.add_argument("--python-peers", action="store_true", help="leave out the peers that must be compiled")
    arguments = parser.parse_args()
    bench = Bench(arguments.bin.resolve(), arguments.frames, not arguments.python_peers)

    print(f"{'':46}{'ADP, a frame':>11}{'ratio':>8}  {'':22}the peers' nanoseconds")
    for workload, channels in (("limits", 64), ("windows", 16)):
        if workload in arguments.only:
            bench.rules(workload, arguments.channels or channels)
    if "models" in arguments.only:
        bench.models()
    if "mission" in arguments.only:
        bench.mission()
    if "commands" in arguments.only:
        commands.main(bench.binaries)


if __name__ == "__main__":
    main()
