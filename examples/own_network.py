"""A small PyTorch network as the decoder. It is trained once, and its weights are kept in a file of their own.

python own_network.py S001R06.edf S001R10.edf --class fists=T1 --class feet=T2
realtime-spd serve model.npz --classifier own_network:trained
"""

import argparse
from typing import Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator

import realtime_spd

WEIGHTS = "network.npz"
FILTERS = 6


class LogPower(torch.nn.Module):
    """Spatial filters, the logarithm of each one's power, and a linear layer."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.spatial = torch.nn.Conv1d(channels, FILTERS, 1, bias=False)
        self.scale = torch.nn.BatchNorm1d(FILTERS)
        self.linear = torch.nn.Linear(FILTERS, classes)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.linear(self.scale(self.spatial(windows).square().mean(dim=2).log()))


class Network(ClassifierMixin, BaseEstimator):
    def __init__(self, steps: int = 60) -> None:
        self.steps = steps

    def fit(self, windows: np.ndarray, labels: np.ndarray) -> Self:
        torch.manual_seed(0)
        self.module_ = LogPower(windows.shape[1], labels.max() + 1)
        optimizer = torch.optim.Adam(self.module_.parameters(), lr=0.03, weight_decay=0.01)
        inputs, targets = torch.as_tensor(windows, dtype=torch.float32), torch.as_tensor(labels)
        for _ in range(self.steps):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(self.module_(inputs), targets).backward()
            optimizer.step()
        self.module_.eval()
        return self

    def predict_proba(self, windows: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self.module_(torch.as_tensor(windows, dtype=torch.float32)).softmax(dim=1).numpy()


def trained() -> FrozenEstimator:
    """A frozen estimator is not fitted again when the model is loaded."""
    weights = {name: torch.as_tensor(array) for name, array in np.load(WEIGHTS).items()}
    network = Network()
    network.module_ = LogPower(weights["spatial.weight"].shape[1], len(weights["linear.bias"])).eval()
    network.module_.load_state_dict(weights)
    return FrozenEstimator(network)


def train(recordings: list, classes: dict[str, str], **settings: object) -> None:
    model = realtime_spd.train(
        recordings, classes, classifier=Network(), takes="windows", output="model.npz", **settings
    )
    np.savez(WEIGHTS, **{name: each.numpy() for name, each in model.classifier.module_.state_dict().items()})
    print(model.info.verdict.text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs="+")
    parser.add_argument("--class", dest="classes", action="append", default=[], metavar="NAME=MARKER")
    arguments = parser.parse_args()
    train(arguments.recordings, dict(each.split("=", 1) for each in arguments.classes))
