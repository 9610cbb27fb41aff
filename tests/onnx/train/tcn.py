"""A temporal convolutional forecaster: residual blocks of causal, dilated convolutions."""

from common import Network, export_dynamo, tensor, train_forecast
from simulate import WHEEL
from torch import Tensor, nn


class Tcn(Network):
    def __init__(self) -> None:
        super().__init__()
        self.widen = nn.Conv1d(3, 8, 1)
        self.blocks = nn.ModuleList(nn.Conv1d(8, 8, 3, dilation=dilation) for dilation in (1, 2, 4))
        self.head = nn.Linear(8, 3)

    def forward(self, window: Tensor) -> Tensor:
        x = self.widen(window.transpose(1, 2))
        for block in self.blocks:
            x = x + block(nn.functional.pad(x, (2 * block.dilation[0], 0))).relu()
        return self.head(x[:, :, -1])


network, windows = Tcn(), tensor(WHEEL.windows(17))
train_forecast(network, windows)
export_dynamo(network, "tcn", windows[:, :-1], ["next"])
