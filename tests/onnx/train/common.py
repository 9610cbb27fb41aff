"""Training and export, for the scripts that use PyTorch."""

from collections.abc import Callable

import torch
from simulate import FIXTURES, Array
from torch import Tensor, nn

torch.set_num_threads(1)
torch.manual_seed(0)


class Network(nn.Module):  # type: ignore[misc, unused-ignore]
    """The types are checked without PyTorch, so this is the one class with an unknown base."""


def tensor(values: Array) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)


def train(network: Network, loss: Callable[..., Tensor], *data: Tensor, steps: int = 400) -> None:
    """Minimises the loss of random batches of the data's rows."""
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, total_steps=steps)
    for _ in range(steps):
        rows = torch.randint(len(data[0]), (64,))
        optimiser.zero_grad()
        loss(*(column[rows] for column in data)).backward()
        optimiser.step()
        schedule.step()
    network.eval()
    print(f"{type(network).__name__}: loss {loss(*data).item():.4f}")


def train_forecast(network: Network, windows: Tensor) -> None:
    """The last sample of each window is forecast from the others."""
    train(network, lambda x: nn.functional.mse_loss(network(x[:, :-1]), x[:, -1]), windows)


def export_script(network: Network, name: str, example: Tensor, outputs: list[str]) -> None:
    """Exports through TorchScript."""
    torch.onnx.export(
        network,
        (example[:1],),
        FIXTURES / f"{name}.onnx",
        input_names=["window"],
        output_names=outputs,
        dynamic_axes={each: {0: "batch"} for each in ["window", *outputs]},
        dynamo=False,
    )


def export_dynamo(network: Network, name: str, example: Tensor, outputs: list[str]) -> None:
    """Exports through torch.export, with the weights in NAME.onnx.data. An example of one row would fix the batch."""
    program = torch.onnx.export(
        network,
        (example[:2].contiguous(),),
        input_names=["window"],
        output_names=outputs,
        dynamic_shapes=({0: "batch"},),
        dynamo=True,
        verbose=False,
    )
    # Each node has a stack trace, with the paths of the machine that exported it.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.save(FIXTURES / f"{name}.onnx", external_data=True)
