"""Filling the report's page."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec

from ...engine.model import Model
from ..evaluation.comparison import compare, in_words
from ..evaluation.scoring.scores import Scores
from ..evaluation.summary import file_rows, left_out_lines, score_rows, variant_name
from ..training.dataset import Dataset
from ..training.screening import Screened
from . import filled
from .figures import draw_figures
from .methods import methods_paragraph
from .subject import Subject


def render_report(
    dataset: Dataset, model: Model, screened: Screened | None, results: Sequence[Scores], **details: Any
) -> bytes:
    """The arguments are the fields of `Subject`."""
    subject = Subject(dataset, model, screened, results, **details)
    paragraph, references = methods_paragraph(subject)
    return filled(
        "report.html",
        verdict=results[0].verdict,
        results=list(map(variant_name, results)),
        rows=score_rows(results),
        comparisons=[in_words(each, results[0]) for each in compare(results)],
        by_file=file_rows(results),
        figures=draw_figures(subject),
        left_out=left_out_lines(dataset, screened, pooled=model.info.people > 1) if screened else dataset.notes,
        calibration=screened is not None,
        name=subject.name or model.id,
        trained=(model.info.created or "")[:16].replace("T", " "),
        written=f"{datetime.now():%Y-%m-%d %H:%M}",
        files=[run.recording.source.name for run in dataset.runs],
        model=model,
        paragraph=paragraph,
        references=references,
        settings=msgspec.json.format(msgspec.json.encode(model.settings)).decode(),
    )
