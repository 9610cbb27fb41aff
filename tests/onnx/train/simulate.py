"""Simulated telemetry of a reaction wheel and a small aircraft. Run it to write the recordings and their labels."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Random = np.random.Generator

FIXTURES = Path(__file__).parent.parent / "fixtures"
SAMPLES, FAULT = 150, 110
NOISE = 0.05


def swing(random: Random, samples: int) -> tuple[Array, Array]:
    """A slow manoeuvre and its rate, each with a deviation near 1."""
    pace = 0.2 + 0.04 * np.sin(np.arange(samples) / 37 + random.uniform(0, 7))
    phase = np.cumsum(pace) + random.uniform(0, 7)
    return 1.4 * np.sin(phase), 7 * pace * np.cos(phase)


def wheel(random: Random, samples: int) -> Array:
    """Current pays for acceleration and drag, and vibration grows with speed."""
    speed, acceleration = swing(random, samples)
    values = np.stack([speed, 0.9 * acceleration + 0.4 * speed, 0.7 * (speed**2 - 1) + 0.6 * speed], axis=1)
    return np.asarray(random.normal(values, NOISE))


def aircraft(random: Random, samples: int) -> Array:
    """In coordinated turns the gyroscope sees the rate of the bank, and the others the bank."""
    bank, rate = swing(random, samples)
    values = np.stack([rate, bank, np.tan(0.4 * bank) / 0.4, 1.4 * (bank**2 - 1)], axis=1)
    return np.asarray(random.normal(values, NOISE))


def rub(random: Random, values: Array) -> Array:
    """A dry bearing draws more current, unevenly, and shakes."""
    return np.asarray(values + random.normal([0, 1.5, 1], [0, 0.6, 0.8], values.shape))


def fail(random: Random, values: Array, sensor: int) -> Array:
    """One sensor gains a bias and noise."""
    bias = random.choice([-1, 1]) * random.uniform(1, 2)
    return np.asarray(values + np.eye(values.shape[1])[sensor] * random.normal(bias, 0.4, (len(values), 1)))


@dataclass(frozen=True)
class Plant:
    """Its simulation is standardised. A recording is in the channels' units: times `scale`, plus `mean`."""

    name: str
    channels: list[str]
    mean: list[float]
    scale: list[float]
    nominal: Callable[[Random, int], Array]
    fault: Callable[[Random, Array], Array]

    def windows(self, length: int, count: int = 1024) -> Array:
        """Nominal windows, as [count, length, channels]."""
        random = np.random.default_rng(0)
        return np.stack([self.nominal(random, length) for _ in range(count)])

    def in_units(self, values: Array) -> Array:
        return np.asarray(values * self.scale + self.mean)

    def record(self) -> None:
        """Its seed is not one that any model is trained on."""
        random = np.random.default_rng(2027)
        values = self.nominal(random, SAMPLES)
        values[FAULT:] = self.fault(random, values[FAULT:])
        rows = np.column_stack([np.arange(SAMPLES), self.in_units(values)])
        header = ",".join(["time", *self.channels])
        np.savetxt(FIXTURES / f"{self.name}.csv", rows, fmt="%.5g", delimiter=",", header=header, comments="")


WHEEL = Plant("wheel", ["speed", "current", "vibration"], [3000, 150, 2], [400, 30, 0.4], wheel, rub)
UAV = Plant(
    "uav",
    ["gyro", "bank", "turn", "load"],
    [0, 0, 0, 1.1],
    [4, 20, 10, 0.05],
    aircraft,
    lambda random, values: fail(random, values, sensor=2),
)


def labelled_wheel(length: int, count: int = 1024) -> tuple[Array, Array]:
    """Windows, of which every other one has a dry bearing, and 1 for those."""
    windows = WHEEL.windows(length, count)
    windows[1::2] = rub(np.random.default_rng(1), windows[1::2])
    return windows, np.arange(count, dtype=np.float64) % 2


if __name__ == "__main__":
    labels = ["file,start,end,tag"]
    for plant, tag in [(WHEEL, "dry bearing"), (UAV, "turn sensor")]:
        plant.record()
        labels.append(f"{plant.name}.csv,{FAULT},{SAMPLES - 1},simulated {tag}")
    (FIXTURES / "labels.csv").write_text("\n".join(labels) + "\n")
