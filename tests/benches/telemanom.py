"""Trains a small Telemanom LSTM for each SMAP and MSL channel in a folder, and scores it through adpc.

python3 tests/benches/telemanom.py target/release/adpc ../shared/data/smap_msl target/telemanom

It needs PyTorch and onnx. Networks and errors that are already in the last folder are kept.
"""

import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from families import counts
from torch import Tensor, nn

UNITS, LENGTH, BATCH, STEPS = 32, 250, 16, 300
NETWORK = """channel value: number stale never
channel commands: int stale never
model m = onnx("{file}", inputs: [{inputs}], window: 1 samples, state: ["h_in", "h_out", "c_in", "c_out"])
signal error = abs(value - prev(m.next))
"""
# The error is traced once, and then judged by each threshold: the signal x, and when it is an alarm.
POLICY = """import "std"
channel error: number stale never
signal x = {}
model usual = range(x)
rule r {{ warning when {} clear after 100 s }}
"""
THRESHOLDS = {
    "envelope": ("ewma(error, 10 samples)", "escapes(x, 0, usual.high, 32, margin: 0.25, slack: 1e-5)"),
    "frozen": ("error", "x > usual.high + 0.25 * (usual.high - usual.low) + 1e-5"),
    "dynamic": ("ewma(error, 105 samples)", "x > dynamic_threshold(x, 500 samples, 13 %) and x > 0.05"),
}


class Forecaster(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.layers = nn.LSTM(inputs, UNITS, num_layers=2, dropout=0.1, batch_first=True)
        self.head = nn.Linear(UNITS, 1)

    def forward(self, window: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        outputs, (hidden, cell) = self.layers(window, (hidden, cell))
        return self.head(outputs[:, -1]), hidden, cell


def train(recording: Path, policy: Path) -> None:
    """Writes a network that reads the value and each command that the recording has, and a policy that runs it."""
    table = np.genfromtxt(recording, delimiter=",", skip_header=1, dtype="i8,f8,i8", names="time,value,commands")
    bits = [bit for bit in range(63) if (table["commands"] >> bit & 1).any()]
    samples = torch.tensor(np.column_stack([table["value"], *(table["commands"] >> bit & 1 for bit in bits)])).float()
    sequences = samples.unfold(0, LENGTH + 1, 1).transpose(1, 2)
    torch.manual_seed(0)
    network = Forecaster(samples.shape[1])
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, total_steps=STEPS)
    for _ in range(STEPS):
        batch = sequences[torch.randint(len(sequences), (BATCH,))]
        optimiser.zero_grad()
        nn.functional.mse_loss(network.head(network.layers(batch[:, :-1])[0]), batch[:, 1:, :1]).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
    graph = policy.with_suffix(".onnx")
    torch.onnx.export(
        network.eval(),
        (samples[None, :1], torch.zeros(2, 1, UNITS), torch.zeros(2, 1, UNITS)),
        graph,
        input_names=["window", "h_in", "c_in"],
        output_names=["next", "h_out", "c_out"],
        dynamo=False,
    )
    inputs = ", ".join(["value", *(f"bit(commands, {bit})" for bit in bits)])
    policy.write_text(NETWORK.format(file=graph.name, inputs=inputs))


def trace(adpc: str, policy: Path, recording: Path, errors: Path) -> None:
    traced = subprocess.run([adpc, "trace", policy, recording, "--signal", "error"], check=True, stdout=subprocess.PIPE)
    errors.parent.mkdir(exist_ok=True)
    errors.write_bytes(traced.stdout)


def summary(total: Counter[str]) -> str:
    hits, misses, false_alarms = total["hits"], total["misses"], total["false_alarms"]
    precision, recall = hits / (hits + false_alarms), hits / (hits + misses)
    in_alarm = total["nominal_in_alarm_s"] / total["nominal_s"]
    corrected = precision * (1 - in_alarm)
    return (
        f"{hits} of {hits + misses} found, {false_alarms} false alarms; precision {precision:.2f}, "
        f"recall {recall:.2f}, F1 {2 * precision * recall / (precision + recall):.2f}, {in_alarm:.2%} of nominal time, "
        f"corrected F0.5 {1.25 * corrected * recall / (0.25 * corrected + recall):.2f}"
    )


def main(adpc: str, data: Path, work: Path) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    work.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(data / "labels.csv", work / "labels.csv")
    channels = sorted(path.name for path in (data / "train").glob("*.csv"))
    for channel in channels:
        network = (work / channel).with_suffix(".adp")
        if not network.exists():
            train(data / "train" / channel, network)
        for part in ["train", "test"]:
            if not (work / part / channel).exists():
                trace(adpc, network, data / part / channel, work / part / channel)
    for name, threshold in THRESHOLDS.items():
        policy = work / f"{name}.adp"
        policy.write_text(POLICY.format(*threshold))
        total: Counter[str] = Counter()
        for channel in channels:
            total.update(counts(adpc, policy, work, channel))
        print(f"{name:9}", summary(total), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
