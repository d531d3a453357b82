"""What a model did on held-out spans. A paradigm names its way of scoring here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ....engine.model import Model
from ....engine.pipeline import LivePipeline
from ....interface.feed import AdaptMode
from ...training.dataset import Span
from . import selections, windows
from .scores import Scores


@dataclass(frozen=True)
class Scoring:
    """`trace` streams one span, through a new pipeline unless it is given one.

    `score` sums up the traces, which come in a list for each fold.
    """

    trace: Callable[[Model, Span, AdaptMode | None, LivePipeline | None], Any]
    score: Callable[[Sequence[Sequence[Any]]], Scores]


SCORINGS = {
    "windows": Scoring(windows.trace_span, windows.score_traces),
    "selections": Scoring(selections.trace_span, selections.score_traces),
}
