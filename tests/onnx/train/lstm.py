"""Telemanom's forecaster, but tiny: two stacked LSTM layers with dropout, and a linear head."""

from common import Network, export_script, tensor, train_forecast
from simulate import WHEEL
from torch import Tensor, nn


class Lstm(Network):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.LSTM(3, 10, num_layers=2, dropout=0.1, batch_first=True)
        self.head = nn.Linear(10, 3)

    def forward(self, window: Tensor) -> Tensor:
        return self.head(self.layers(window)[0][:, -1])


network, windows = Lstm(), tensor(WHEEL.windows(13))
train_forecast(network, windows)
export_script(network, "lstm", windows[:, :-1], ["next"])
