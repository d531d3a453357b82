"""Filling the report's page."""

from base64 import b64encode
from collections.abc import Sequence

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..evaluation.scoring.scores import Scores
from ..evaluation.summary import left_out_lines, score_rows
from ..model import Model
from ..training.dataset import Dataset
from ..training.screening import Screened
from .figures import draw_figures
from .methods import methods_paragraph
from .subject import Subject


def render_report(dataset: Dataset, model: Model, screened: Screened, results: Sequence[Scores]) -> bytes:
    """The verdict and the figures are those of the first result."""
    paragraph, references = methods_paragraph(dataset, model)
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    page = environment.get_template("report.html").render(
        verdict=results[0].verdict,
        results=results,
        rows=score_rows(results),
        figures=draw_figures(Subject(dataset, model, screened, results[0])),
        left_out=left_out_lines(dataset, screened, pooled=model.info.people > 1),
        files=[run.recording.source.name for run in dataset.runs],
        model=model,
        paragraph=paragraph,
        references=references,
        settings=msgspec.json.format(msgspec.json.encode(model.settings)).decode(),
    )
    return page.encode(errors="replace")
