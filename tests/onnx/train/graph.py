"""A graph convolutional forecaster. Each sensor is a node, whose features are its window."""

import torch
from common import Network, export_dynamo, tensor, train_forecast
from simulate import UAV
from torch import Tensor, nn

# The bank angle is linked to each other sensor, and each node to itself.
LINKS = torch.tensor([[1.0, 1, 0, 0], [1, 1, 1, 1], [0, 1, 1, 0], [0, 1, 0, 1]])


class Graph(Network):
    def __init__(self) -> None:
        super().__init__()
        weight = LINKS.sum(1).rsqrt()
        self.register_buffer("adjacency", weight[:, None] * LINKS * weight)
        self.embed = nn.Linear(8, 12)
        self.identity = nn.Parameter(torch.randn(4, 12) / 4)
        self.layers = nn.ModuleList(nn.Linear(12, 12) for _ in range(2))
        self.head = nn.Linear(12, 1)

    def forward(self, window: Tensor) -> Tensor:
        nodes = self.embed(window.transpose(1, 2)) + self.identity
        for layer in self.layers:
            nodes = nodes + layer(self.adjacency @ nodes).relu()
        return self.head(nodes).squeeze(-1)


network, windows = Graph(), tensor(UAV.windows(9))
train_forecast(network, windows)
export_dynamo(network, "graph", windows[:, :-1], ["next"])
