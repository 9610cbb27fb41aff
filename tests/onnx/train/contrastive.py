"""A multi-scale encoder, trained so that two noisy views of a window agree and other windows do not.

Its outputs are the embedding, and its cosine distance from the nearest of some nominal ones.
"""

import torch
from common import Network, export_script, tensor, train
from simulate import WHEEL
from torch import Tensor, nn


class Contrastive(Network):
    def __init__(self) -> None:
        super().__init__()
        self.scales = nn.ModuleList(
            nn.Sequential(nn.AvgPool1d(scale), nn.Conv1d(3, 6, 3), nn.GELU(), nn.AdaptiveMaxPool1d(2), nn.Flatten())
            for scale in (1, 2, 4)
        )
        self.project = nn.Sequential(nn.Linear(36, 16), nn.ReLU(), nn.Linear(16, 6))

    def embed(self, window: Tensor) -> Tensor:
        return nn.functional.normalize(self.project(torch.cat([scale(window) for scale in self.scales], dim=1)))

    def forward(self, window: Tensor) -> tuple[Tensor, Tensor]:
        embedding = self.embed(window)
        return embedding, 1 - (embedding @ self.nominal.T).amax(1)

    def loss(self, window: Tensor) -> Tensor:
        """InfoNCE. Windows with random offsets are further negatives, so no fault is needed."""
        first, second = (self.embed(window + 0.05 * torch.randn_like(window)) for _ in range(2))
        shifted = self.embed(window + torch.randn_like(window[:, :, :1]))
        return nn.functional.cross_entropy(first @ torch.cat([second, shifted]).T / 0.2, torch.arange(len(window)))


network, windows = Contrastive(), tensor(WHEEL.windows(16)).transpose(1, 2)
train(network, network.loss, windows, steps=500)
network.register_buffer("nominal", network.embed(windows[:256]).detach())
export_script(network, "contrastive", windows, ["embedding", "distance"])
