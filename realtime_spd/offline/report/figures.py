"""The table of figures, which paradigms choose from by name."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import matplotlib
from matplotlib.figure import Figure

from ..evaluation.streaming import Moment
from . import learning_figures, score_figures, signal_figures
from .subject import Subject

# Names are the user's text, so a dollar sign must not start a formula. Text stays text in the SVG, so the
# browser finds glyphs for any script.
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_NOT_IN_XML = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Kind:
    draw: Callable[[Subject], Figure | None]
    title: str
    note: str
    wide: bool = False


KINDS = {
    "confusion": Kind(score_figures.confusion, "Confusion matrix", "The share of each class's scored windows."),
    "timeline": Kind(
        score_figures.timeline,
        "Accuracy over the trial",
        "It should start near chance and rise as the task fills the window. If it is high from the start, "
        "something other than the task gives the class away.",
    ),
    "control": Kind(
        score_figures.control,
        "Hits against false commands",
        "Each point is a threshold. The budget, commands.false_per_minute, picks one.",
    ),
    "rounds": Kind(score_figures.rounds, "Selections against rounds", "If every selection stopped after that many."),
    "selection_times": Kind(
        score_figures.selection_times,
        "Time to a selection",
        "The share of all selections that had ended in a right or a wrong command by each time. The rest gave none.",
    ),
    "response": Kind(
        signal_figures.response,
        "The learned response",
        "The response to each change of the attended item, after the causal filter. Expect a sharp wave within "
        "0.25 s, largest (darkest red) at the back of the head. A response that is largest at the front, or that "
        "begins at once, suggests that the screen interferes with the electrodes electrically.",
        wide=True,
    ),
    "power": Kind(
        signal_figures.power_maps,
        "Band power by class",
        "Against the rest class if there is one, else the mean of the classes. Hand imagery lowers the power (blue) "
        "on the opposite side: near C4 for the left hand and C3 for the right. The same side suggests swapped "
        "labels, and red at the rim suggests muscle.",
        wide=True,
    ),
    "spectra": Kind(
        signal_figures.spectra,
        "Each target's spectrum against rest",
        "At the channel where they differ most. A response is a sharp peak on the dotted lines: the target's "
        "frequency and its double. A peak that rest has too is one of the person's own rhythms, or hum.",
        wide=True,
    ),
    "waveforms": Kind(
        signal_figures.waveforms,
        "Target and non-target waveforms",
        "Means at the channels where they differ most, after the causal filter. Expect a positive wave 0.25 to "
        "0.5 s after a target. A large, slow wave at the front suggests blinks.",
        wide=True,
    ),
}
_RUNNING_ACCURACY = Kind(
    lambda subject: learning_figures.running_accuracy(subject.results),
    "Accuracy as the recordings go on",
    "By the cues, for each adaptation mode. The mode off is the frozen model. A grey line marks each new file.",
    wide=True,
)


def _course(title: str, moments: Sequence[Moment]) -> Kind:
    note = (
        "The reference follows the signal as a whole, and the centroids follow the classes. Scores are those of the "
        "learning model and of the model as it was loaded, on the same signal before it was learned. Without cues "
        "they are estimates."
    )
    return Kind(lambda subject: learning_figures.course(moments), title, note, wide=True)


@contextmanager
def drawing() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support|constrained_layout")
        yield


def draw_figures(subject: Subject) -> list[tuple[Kind, bytes]]:
    """Each of the paradigm's figures that has something to show, as SVG."""
    kinds = [KINDS[name] for name in subject.dataset.paradigm.figures if name in KINDS]
    if subject.screened is None:
        kinds.append(_RUNNING_ACCURACY)
    kinds += [_course(title, moments) for title, moments in subject.courses.items()]
    with drawing():
        return [(kind, as_svg(figure)) for kind in kinds if (figure := kind.draw(subject))]


def as_svg(figure: Figure) -> bytes:
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return _NOT_IN_XML.sub("\ufffd", buffer.getvalue()).encode()
