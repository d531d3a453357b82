"""What a figure is drawn from, and on."""

from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..evaluation.scoring.scores import Scores
from ..model import Model
from ..training.dataset import Dataset
from ..training.screening import Screened


@dataclass(frozen=True)
class Subject:
    dataset: Dataset
    model: Model
    screened: Screened
    scores: Scores


def panel() -> tuple[Figure, Axes]:
    figure = Figure((4.8, 3.4), layout="constrained")
    return figure, figure.subplots()


def panels(count: int) -> tuple[Figure, list[Axes]]:
    """A wide figure, four panels to a row."""
    columns = min(4, count)
    rows = -(-count // columns)
    figure = Figure((9.6, 3.2 * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
