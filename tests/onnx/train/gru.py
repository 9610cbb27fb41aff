"""A GRU forecaster that is trained on sequences, and exported for one sample and its state."""

import torch
from common import Network, tensor, train
from simulate import FIXTURES, WHEEL
from torch import Tensor, nn


class Gru(Network):
    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.GRU(3, 12, batch_first=True)
        self.head = nn.Linear(12, 3)

    def forward(self, window: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        outputs, state = self.layer(window, state)
        return self.head(outputs[:, -1]), state

    def loss(self, sequences: Tensor) -> Tensor:
        return nn.functional.mse_loss(self.head(self.layer(sequences[:, :-1])[0]), sequences[:, 1:])


network = Gru()
train(network, network.loss, tensor(WHEEL.windows(24)), steps=250)
torch.onnx.export(
    network,
    (torch.zeros(1, 1, 3), torch.zeros(1, 1, 12)),
    FIXTURES / "gru.onnx",
    input_names=["window", "h_in"],
    output_names=["next", "h_out"],
    dynamic_axes={"window": {0: "batch"}, "next": {0: "batch"}, "h_in": {1: "batch"}, "h_out": {1: "batch"}},
    dynamo=False,
)
