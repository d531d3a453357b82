"""The page of a benchmark: each person as a point, and the paired differences."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...version import __version__
from ..benchmark.statistics import Estimate, differences, measures_in, summary, variants_of
from . import filled
from .figures import as_svg, drawing

_MOST_JOINED = 40  # With more people, their lines would hide the points.


def as_page(table: pd.DataFrame) -> bytes:
    sections, variants = [], variants_of(table)
    with drawing():
        for measure, title in measures_in(table).items():
            pairs = list(differences(table, measure))
            scores = pd.DataFrame({name: own[measure] for name, own in variants.items()})
            changes = pd.DataFrame({f"{each.later}\nless {each.first}": each.values for each in pairs})
            images = [_points(scores, title, measure)] + [_points(changes, "Difference") for _ in pairs[:1]]
            sections.append((title, list(map(as_svg, images)), pairs))
    header, rows = summary(table)
    failures = table[table.error.notna()].fillna({"adapt": ""}).to_dict("records")
    warned = table[table.warning.notna()].drop_duplicates(["person", "method"]).to_dict("records")
    about = {"people": table.person.nunique(), "warned": warned, "version": __version__}
    return filled("benchmark.html", header=header, rows=rows, sections=sections, failures=failures, **about)


def _points(columns: pd.DataFrame, label: str, measure: str | None = None) -> Figure:
    """A row for each column, with a point for each person, and their mean. Differences have no `measure`."""
    figure = Figure((4.8, 0.8 + 0.55 * columns.shape[1]), layout="constrained")
    axes, places = figure.subplots(), np.arange(columns.shape[1])
    heights = places[:, None] + np.linspace(-0.2, 0.1, len(columns))
    style = "o-" if measure and len(columns) <= _MOST_JOINED else "o"
    axes.plot(columns.to_numpy().T, heights, style, color="C0", alpha=0.5, markersize=4, linewidth=0.4)
    for place, name in enumerate(columns):
        estimate = Estimate.of(columns[name], measure)
        axes.plot([estimate.low, estimate.high], [place + 0.25] * 2, "k-", estimate.mean, place + 0.25, "kD")
    if not measure:
        axes.axvline(0, color="0.4", linestyle=":")
    axes.set_yticks(places, list(columns))
    axes.set(xlabel=label, ylim=(len(places) - 0.5, -0.5))
    return figure
