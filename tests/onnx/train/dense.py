"""A plain dense autoencoder of a flat window."""

from common import Network, export_script, tensor, train
from simulate import WHEEL
from torch import Tensor, nn


class Dense(Network):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(24, 16), nn.ReLU(), nn.Linear(16, 4))
        self.decoder = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Linear(16, 24))

    def forward(self, window: Tensor) -> Tensor:
        return self.decoder(self.encoder(window))


network, windows = Dense(), tensor(WHEEL.windows(8)).flatten(1)
train(network, lambda x: nn.functional.mse_loss(network(x), x), windows, steps=800)
export_script(network, "dense", windows, ["rebuilt"])
