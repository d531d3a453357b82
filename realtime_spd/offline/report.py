"""The self-contained HTML report."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..model import Model
from .dataset import Dataset
from .figures import draw_figures
from .metrics import Scores, verdict_of
from .screening import Screened
from .summary import left_out_lines, score_rows


def render_report(dataset: Dataset, model: Model, screened: Screened, results: Sequence[Scores]) -> bytes:
    """The verdict and the figures are those of the first result."""
    settings = msgspec.to_builtins(dataset.settings)
    if dataset.settings.decoder != "rjdrdl":
        del settings["rjdrdl"]
    trials = Counter(dataset.classes[trial.label] for run in dataset.runs for trial in run.trials)
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    page = environment.get_template("report.html").render(
        verdict=verdict_of(results[0]),
        results=results,
        rows=score_rows(results),
        figures={name: b64encode(png).decode() for name, png in draw_figures(model, screened, results[0]).items()},
        left_out=left_out_lines(dataset, screened),
        files=[run.recording.source.name for run in dataset.runs],
        trials=trials,
        model=model,
        settings={name: table for name, table in settings.items() if isinstance(table, dict)},
    )
    return page.encode(errors="replace")
