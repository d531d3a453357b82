"""What a figure is drawn from, and on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...engine.model import Model
from ..evaluation.scoring.scores import Scores
from ..evaluation.streaming import Moment
from ..training.dataset import Dataset
from ..training.screening import Screened


@dataclass(frozen=True)
class Subject:
    """`screened` is what the model was trained on, and None if the model is scored as it is.

    `courses` are those of its adaptation, by their titles.
    """

    dataset: Dataset
    model: Model
    screened: Screened | None
    results: Sequence[Scores]
    name: str | None = None
    courses: Mapping[str, Sequence[Moment]] = field(default_factory=dict)
    in_order: bool = False

    @property
    def scores(self) -> Scores:
        """The verdict and most figures are those of the first result."""
        return self.results[0]


def panel() -> tuple[Figure, Axes]:
    figure = Figure((4.8, 3.4), layout="constrained")
    return figure, figure.subplots()


def panels(count: int, columns: int = 4) -> tuple[Figure, list[Axes]]:
    """A wide figure, with up to `columns` panels in a row."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((9.6, 3.2 * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
