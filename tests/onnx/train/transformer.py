"""A forecaster made of PyTorch's own Transformer encoder, with two heads and learned positions."""

import torch
from common import Network, export_dynamo, tensor, train_forecast
from simulate import WHEEL
from torch import Tensor, nn


class Transformer(Network):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(3, 8)
        self.position = nn.Parameter(torch.randn(12, 8) / 4)
        self.encoder = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, activation="gelu", batch_first=True)
        self.head = nn.Linear(8, 3)

    def forward(self, window: Tensor) -> Tensor:
        return self.head(self.encoder(self.embed(window) + self.position)[:, -1])


network, windows = Transformer(), tensor(WHEEL.windows(13))
train_forecast(network, windows)
export_dynamo(network, "transformer", windows[:, :-1], ["next"])
