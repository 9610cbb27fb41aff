"""A convolutional LSTM with several outputs: whether a sensor of an aircraft has failed, and which."""

import numpy as np
import torch
from common import Network, export_script, tensor, train
from simulate import UAV, fail
from torch import Tensor, nn


class ConvLstm(Network):
    """Its gates are convolutions across the sensors. PyTorch has no such layer, so the export unrolls the loop."""

    def __init__(self) -> None:
        super().__init__()
        self.gates = nn.Conv1d(1 + 8, 4 * 8, 3, padding=1)
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(8 * 4, 16), nn.ReLU(), nn.Linear(16, 1 + 4))

    def logits(self, window: Tensor) -> tuple[Tensor, Tensor]:
        hidden = cell = window.new_zeros(window.shape[0], 8, 4)
        for sample in window.split(1, dim=1):
            admit, keep, emit, new = self.gates(torch.cat([sample, hidden], dim=1)).chunk(4, dim=1)
            cell = keep.sigmoid() * cell + admit.sigmoid() * new.tanh()
            hidden = emit.sigmoid() * cell.tanh()
        both = self.head(hidden)
        return both[:, 0], both[:, 1:]

    def forward(self, window: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        failed, sensor = self.logits(window)
        return failed.sigmoid(), sensor.softmax(1), sensor.argmax(1)

    def loss(self, window: Tensor, culprit: Tensor) -> Tensor:
        failed, sensor = self.logits(window)
        detection = nn.functional.binary_cross_entropy_with_logits(failed, (culprit >= 0).float())
        return detection + nn.functional.cross_entropy(sensor, culprit, ignore_index=-1)


random, windows = np.random.default_rng(1), UAV.windows(5, count=4096)
culprits = random.integers(-1, 4, len(windows))
for window, culprit in zip(windows, culprits, strict=True):
    if culprit >= 0:
        onset = random.integers(3)
        window[onset:] = fail(random, window[onset:], culprit)
network = ConvLstm()
train(network, network.loss, tensor(windows), torch.tensor(culprits), steps=600)
export_script(network, "convlstm", tensor(windows), ["failed", "blame", "sensor"])
