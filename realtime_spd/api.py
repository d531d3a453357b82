"""The commands as functions, for notebooks and scripts."""

import logging
import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .engine.model import Model
from .engine.portable import untrained_model
from .engine.registry import settings_from, with_overrides
from .interface.settings import MarkerTable, Settings, merged, normalized
from .io.files.model_file import load_model
from .io.files.toml_file import read_changes
from .io.files.writing import check_output, checked_name

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]


class Scores(dict[str, Any]):
    """What `evaluate --json` prints. Its keys can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def train(
    recordings: Any,
    classes: MarkerTable | None = None,
    *,
    output: PathLike | None = None,
    classifier: Any = None,
    start_from: Model | PathLike | None = None,
    participant: str | None = None,
    report: PathLike | None = None,
    config: PathLike | None = None,
    **settings: Any,
) -> Model:
    """Fit a model on recordings, each a path or an `mne.io.Raw`. `classes` maps names to markers.

    Other keywords are settings, such as `paradigm`, `targets`, `decoder` or `signal={"window": 1}`.
    `classifier` is a scikit-learn or pyRiemann classifier of your own.

    >>> model = train(["run1_raw.fif"], classes={"left": "left", "right": "right"}, channels="C3,Cz,C4")
    >>> model.classes, model.channels
    (['left', 'right'], ['C3', 'Cz', 'C4'])
    """
    from .offline.evaluation.workflow import train_and_score
    from .offline.training.dataset import build_dataset
    from .offline.training.reading import read_all, with_recorded_task

    chosen = settings_from(
        with_recorded_task(given := _listed(recordings), _changes(config, settings, classes, classifier))
    )
    path, page = _output(output, ".npz"), _output(report, ".html")
    dataset = build_dataset(read_all(given, chosen), chosen, classifier, _model(start_from, classifier))
    name = participant and checked_name(participant, "participant")
    trained = train_and_score(dataset, path, participant=name, report=page, jobs=1)
    for note in trained.notes:
        log.info("%s", note)
    if not (verdict := trained.verdict) or not (verdict.above_chance and verdict.trusted):
        log.warning("%s", verdict.text if verdict else trained.notes[-1])
    return trained.model


def evaluate(
    recordings: Any,
    classes: MarkerTable | None = None,
    *,
    model: Model | PathLike | None = None,
    classifier: Any = None,
    adapt: str | Sequence[str] | None = None,
    in_order: bool = False,
    start_from: Model | PathLike | None = None,
    report: PathLike | None = None,
    config: PathLike | None = None,
    **settings: Any,
) -> Scores:
    """Cross-validate through the live pipeline or, given a `model`, score that as it is. The rest is as in `train`.

    With `in_order`, all that the model learns from one recording is carried to the next. SSVEP then needs only its
    `targets`. Several `adapt` modes are compared with the first.

    >>> scores = evaluate(["run1_raw.fif"], model="model.npz")
    >>> scores["accuracy"] > 0.5, scores["by_trial"][0]["file"]
    (True, 'run1_raw.fif')
    """
    from .offline.evaluation.assessment import assess
    from .offline.training.reading import with_recorded_task

    named = [adapt] if isinstance(adapt, str) else adapt or []
    modes = [settings_from({"adaptation": {"mode": mode}}).adaptation.mode for mode in named]
    changes, given = _changes(config, settings, classes, classifier), _listed(recordings)
    fixed = _model(model, classifier)
    chosen = settings_from(changes if fixed else with_recorded_task(given, changes))
    result = assess(
        given,
        chosen,
        model=with_overrides(fixed, changes) if fixed else untrained_model(chosen) if in_order else None,
        model_name=Path(model).stem if isinstance(model, str | os.PathLike) else None,
        in_order=in_order,
        modes=modes,
        estimator=classifier,
        start_from=_model(start_from, classifier),
        report=_output(report, ".html"),
        jobs=1,
    )
    return Scores(result.as_dict())


def serve(
    model: Model | PathLike | None = None,
    *,
    stop: threading.Event | None = None,
    classifier: Any = None,
    config: PathLike | None = None,
    **settings: Any,
) -> None:
    """Run the service in this thread, until `stop` is set or Ctrl-C. Other keywords are settings, as in `train`.

    >>> threading.Timer(1, (stop := threading.Event()).set).start()
    >>> serve("model.npz", stop=stop, service={"pub": "127.0.0.1:*", "control": "127.0.0.1:*", "record": False})
    """
    from .io.lsl.library import use_config
    from .service.launch import run_service

    use_config()
    given = model if model is None or isinstance(model, Model) else Path(model)
    with suppress(KeyboardInterrupt):
        run_service(_changes(config, settings), given, stop or threading.Event(), classifier=classifier)


def _changes(
    config: PathLike | None, settings: Mapping[str, Any], classes: MarkerTable | None = None, classifier: Any = None
) -> dict[str, Any]:
    given = {"classes": classes, "decoder": None if classifier is None else "custom"} | dict(settings)
    return merged(read_changes(Path(config), Settings()) if config else {}, normalized(Settings(), given))


def _listed(recordings: Any) -> Sequence[Any]:
    from .offline.training.reading import require_recording

    is_one = isinstance(recordings, str | os.PathLike) or hasattr(recordings, "get_data") or not np.iterable(recordings)
    is_samples = getattr(recordings, "ndim", 0) > 1
    given = [recordings] if is_one or is_samples else list(recordings)
    for each in given:
        require_recording(each)
    return given


def _model(given: Model | PathLike | None, classifier: Any) -> Model | None:
    return given if given is None or isinstance(given, Model) else load_model(given, classifier)


def _output(given: PathLike | None, suffix: str) -> Path | None:
    if given is not None:
        check_output(Path(given), suffix)
    return None if given is None else Path(given)
