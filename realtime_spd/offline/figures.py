"""The report's figures, as PNG images."""

import io

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.interpolate import RBFInterpolator
from sklearn.decomposition import PCA

from ..data.positions import positions_of
from ..data.settings import is_rest
from ..geometry import Array, logm, sqrtm, upper
from ..model import Model
from .metrics import Scores
from .screening import Screened

# Class names are the user's text, so a dollar sign must not start a formula.
_STYLE = {"text.parse_math": False, "font.size": 10, "axes.spines.top": False, "axes.spines.right": False}
_SHAPES = "os^Dv<>P"


def draw_figures(model: Model, screened: Screened, scores: Scores) -> dict[str, bytes]:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figures = {
            "confusion": _confusion(scores),
            "timeline": _timeline(model, scores),
            "tangent": _tangent_view(model, screened),
            "power": _power_maps(model, screened),
        }
        return {name: _png(figure) for name, figure in figures.items()}


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=130)
    return buffer.getvalue()


def _panel() -> tuple[Figure, Axes]:
    figure = Figure((4.8, 3.4), layout="constrained")
    return figure, figure.subplots()


def _confusion(scores: Scores) -> Figure:
    figure, axes = _panel()
    counts = np.array(scores.confusion)
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        axes.text(column, row, f"{share:.0%}", ha="center", va="center", color="white" if share > 0.55 else "black")
    axes.set_xticks(range(counts.shape[1]), [*scores.classes, "no decision"])
    axes.set_yticks(range(len(counts)), scores.classes)
    axes.set(xlabel="Decoded", ylabel="Cued")
    return figure


def _timeline(model: Model, scores: Scores) -> Figure:
    figure, axes = _panel()
    settings = model.settings
    scored = (settings.training.start + settings.signal.window, settings.training.end)
    axes.axvspan(*scored, color="0.92", label="scored windows")
    axes.axhline(1 / len(scores.classes), color="0.4", linestyle=":", label="chance")
    axes.plot(*zip(*scores.timeline, strict=True), marker="o", markersize=3)
    axes.set(xlabel="End of the window, seconds after the cue", ylabel="Accuracy", ylim=(0, 1.02))
    axes.legend(loc="lower right", framealpha=1)
    return figure


def _tangent_view(model: Model, screened: Screened) -> Figure:
    figure, axes = _panel()
    vectors = upper(logm(screened.matrices))
    trials, firsts = np.unique(screened.trials, return_index=True)
    points = PCA(2, random_state=0).fit_transform([vectors[screened.trials == trial].mean(axis=0) for trial in trials])
    handles = [
        axes.scatter(*points[screened.labels[firsts] == label].T, marker=_SHAPES[label % len(_SHAPES)], alpha=0.75)
        for label in range(len(model.classes))
    ]
    names = [f" {name}" for name in model.classes]
    axes.legend(handles, names, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    axes.set(xlabel="First principal component", ylabel="Second principal component")
    return figure


def power_changes(model: Model, screened: Screened) -> Array:
    """Each class's band power at each channel, in dB against the rest class, or else the mean of the classes."""
    root = sqrtm(model.reference)
    decibels = 10 * np.log10(((root @ screened.matrices) * root).sum(axis=-1) / model.reference.diagonal())
    means = np.array([decibels[screened.labels == label].mean(axis=0) for label in range(len(model.classes))])
    resting = [is_rest(name) for name in model.classes]
    return means - (means[resting] if any(resting) else means).mean(axis=0)


def _power_maps(model: Model, screened: Screened) -> Figure:
    changes = power_changes(model, screened)
    limit = max(0.5, float(np.abs(changes).max()))
    positions = positions_of(model.channels)
    columns = min(4, len(changes))
    rows = -(-len(changes) // columns)
    figure = Figure((9.6, 3.4 * rows), layout="constrained")
    for index, (name, change) in enumerate(zip(model.classes, changes, strict=True)):
        axes = figure.add_subplot(rows, columns, index + 1, title=name)
        if len(set(positions.values())) == len(model.channels) >= 4:
            _scalp_map(axes, positions, change, limit)
        else:
            axes.barh(range(len(change)), change, color=matplotlib.colormaps["RdBu_r"](0.5 + change / limit / 2))
            axes.set_yticks(range(len(change)), model.channels, fontsize=min(9, 200 / len(change)))
            axes.set_xlim(-limit, limit)
    scale = matplotlib.cm.ScalarMappable(matplotlib.colors.Normalize(-limit, limit), "RdBu_r")
    figure.colorbar(scale, ax=figure.axes, label="Band power change (dB)", shrink=0.8)
    return figure


def _scalp_map(axes: Axes, positions: dict[str, tuple[float, float]], change: Array, limit: float) -> None:
    places = np.array(list(positions.values()))
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 160)] * 2), axis=-1).reshape(-1, 2)
    values = RBFInterpolator(places, change, kernel="linear", degree=0)(grid)
    # Colour only where an electrode is near enough to know.
    far = np.min([np.linalg.norm(grid - place, axis=1) for place in places], axis=0) > 0.2
    values[far | (np.linalg.norm(grid, axis=1) > 1)] = np.nan
    axes.imshow(values.reshape(160, 160), origin="lower", extent=(-1, 1, -1, 1), cmap="RdBu_r", vmin=-limit, vmax=limit)
    axes.add_patch(Circle((0, 0), 1, fill=False))
    axes.plot([-0.1, 0, 0.1], [0.995, 1.12, 0.995], color="black", linewidth=1)
    axes.scatter(places[:, 0], places[:, 1], s=4, color="black")
    for name, place in positions.items():
        if len(positions) <= 32:
            axes.annotate(name, place, xytext=(0, 3), textcoords="offset points", ha="center", fontsize=6)
    axes.text(-1, -1, "L", weight="bold")
    axes.text(0.92, -1, "R", weight="bold")
    axes.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.15))
    axes.axis("off")
