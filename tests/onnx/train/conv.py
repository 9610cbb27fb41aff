"""A small one-dimensional convolutional classifier: is the wheel's bearing dry?"""

from common import Network, export_dynamo, tensor, train
from simulate import labelled_wheel
from torch import Tensor, nn


class Conv(Network):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Sequential(nn.Conv1d(3, 6, 3, padding=1), nn.BatchNorm1d(6), nn.ReLU(), nn.MaxPool1d(2))
        self.second = nn.Sequential(nn.Conv1d(6, 6, 3, stride=2), nn.ReLU())
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(18, 1), nn.Sigmoid())

    def forward(self, window: Tensor) -> Tensor:
        return self.head(self.second(self.first(window)))


values, is_dry = labelled_wheel(16)
network, windows = Conv(), tensor(values).transpose(1, 2)
train(network, lambda x, y: nn.functional.binary_cross_entropy(network(x)[:, 0], y), windows, tensor(is_dry), steps=150)
export_dynamo(network, "conv", windows, ["dry"])
