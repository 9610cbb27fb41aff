"""A variational autoencoder. It samples only in training; the exported graph decodes the mean."""

import torch
from common import Network, export_dynamo, tensor, train
from simulate import WHEEL
from torch import Tensor, nn


class Vae(Network):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Flatten(), nn.Linear(24, 16), nn.ELU(), nn.Linear(16, 6))
        self.decoder = nn.Sequential(nn.Linear(3, 16), nn.ELU(), nn.Linear(16, 24), nn.Unflatten(1, (8, 3)))

    def forward(self, window: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_variance = self.encoder(window).chunk(2, dim=1)
        code = mean + torch.randn_like(mean) * (log_variance / 2).exp() if self.training else mean
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum(1) / 2
        return self.decoder(code), divergence

    def loss(self, window: Tensor) -> Tensor:
        rebuilt, divergence = self(window)
        return nn.functional.mse_loss(rebuilt, window) + 0.002 * divergence.mean()


network, windows = Vae(), tensor(WHEEL.windows(8))
train(network, network.loss, windows, steps=800)
export_dynamo(network, "vae", windows, ["rebuilt", "divergence"])
