"""The commands as functions, for notebooks and scripts. The command line calls these."""

import logging
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .engine.model import Model
from .engine.registry import settings_from, with_overrides
from .errors import UserError
from .interface.feed import AdaptMode
from .interface.settings import MarkerTable, Settings, merged, normalized
from .io.files.starter import without_calibration
from .io.files.toml_file import read_changes
from .io.files.writing import check_output, checked_name, write_atomically

if TYPE_CHECKING:
    from pandas import DataFrame

    from .offline.evaluation.assessment import Evaluation
    from .offline.report.study import StudyRow

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
Progress = Callable[[int, int], None]


class Scores(dict[str, Any]):
    """What `evaluate --json` prints. Its keys can also be read as attributes."""

    def __init__(self, evaluation: "Evaluation") -> None:
        super().__init__(evaluation.as_dict())
        self.evaluation = evaluation

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def _silently(done: int, total: int) -> None:
    pass


def train(
    recordings: Any,
    classes: MarkerTable | None = None,
    *,
    output: PathLike | None = None,
    classifier: Any = None,
    start_from: Model | PathLike | None = None,
    participant: str | None = None,
    report: PathLike | None = None,
    jobs: int | None = 1,
    config: PathLike | None = None,
    progress: Progress = _silently,
    say: Callable[[str], None] | None = None,
    **settings: Any,
) -> Model:
    """Fit a model on recordings. `classes` maps names to markers.

    Each recording is a path, an `mne.io.Raw`, `mne.Epochs`, or arrays as `(trials, labels)` or `(eeg, cues)`.
    Other keywords are settings, such as `paradigm`, `targets`, `decoder` or `signal={"window": 1}`.
    `classifier` is a scikit-learn or pyRiemann classifier of your own, and `takes` says whether it wants "windows" or
    "covariances". `start_from` is a model, "starter" or "nothing". `say` gets each line of the result.

    >>> model = train(["run1_raw.fif"], classes={"left": "left", "right": "right"}, channels="C3,Cz,C4")
    >>> model.classes, model.channels
    (['left', 'right'], ['C3', 'Cz', 'C4'])
    """
    from .offline.evaluation.workflow import start_of, train_and_tell
    from .offline.training.dataset import build_dataset
    from .offline.training.fingerprints import check_samples
    from .offline.training.reading import listed, read_all, with_recorded_task

    path, page, (given, classes) = _output(output, ".npz"), _output(report, ".html"), listed(recordings, classes)
    own = {} if classifier is None else {"decoder": "custom"}
    chosen = settings_from(with_recorded_task(given, _changes(config, settings | own, classes)), classifier)
    if (participant := chosen.service.participant if participant is None else participant) is not None:
        participant = checked_name(participant, "participant")
    dataset = build_dataset(read_all(given, chosen), chosen, classifier, start_of(start_from, classifier))
    check_samples(dataset)
    return train_and_tell(dataset, path, say, participant=participant, report=page, jobs=jobs, progress=progress)


def pool(
    folders: Sequence[PathLike],
    classes: MarkerTable | None = None,
    *,
    output: PathLike | None = None,
    report: PathLike | None = None,
    jobs: int | None = 1,
    config: PathLike | None = None,
    progress: Progress = _silently,
    say: Callable[[str], None] | None = None,
    **settings: Any,
) -> Model:
    """Fit a model on several people, each in a folder of their own. The rest is as in `train`."""
    from .offline.evaluation.workflow import train_and_tell
    from .offline.training.fingerprints import check_samples
    from .offline.training.pooling import pooled_dataset

    path, page = _output(output, ".npz"), _output(report, ".html")
    dataset, people = pooled_dataset(list(map(Path, folders)), settings_from(_changes(config, settings, classes)))
    check_samples(dataset)
    (say or log.info)(
        f"Pooling {len(people)} people. The score below is for a new person, with no calibration. Each of them is "
        f"scored with a model of the other {len(people) - 1}, so the score of a small pool is too low."
    )
    return train_and_tell(dataset, path, say, report=page, people=people, jobs=jobs, progress=progress)


def evaluate(
    recordings: Any,
    classes: MarkerTable | None = None,
    *,
    model: Model | PathLike | None = None,
    calibrate: bool = True,
    decoder: str | Sequence[str] | None = None,
    classifier: Any = None,
    adapt: str | Sequence[str] | None = None,
    in_order: bool = False,
    start_from: Model | PathLike | None = None,
    report: PathLike | None = None,
    jobs: int | None = 1,
    config: PathLike | None = None,
    progress: Progress = _silently,
    **settings: Any,
) -> Scores:
    """Cross-validate through the live pipeline or, given a `model`, score that as it is. The rest is as in `train`.

    With `in_order`, all that the model learns from one recording is carried to the next. Then, or if you do not
    `calibrate`, SSVEP needs only its `targets`, and imagery has the starter.
    Several decoders or `adapt` modes are compared with the first.

    >>> scores = evaluate(["run1_raw.fif"], model="model.npz")
    >>> scores["accuracy"] > 0.5, scores["by_trial"][0]["file"]
    (True, 'run1_raw.fif')
    """
    from .offline.evaluation.assessment import assess
    from .offline.evaluation.workflow import start_of
    from .offline.training.reading import listed, with_recorded_task

    page, (given, classes) = _output(report, ".html"), listed(recordings, classes)
    decoders = [settings_from({"decoder": name}).decoder for name in _each(decoder)]
    decoders += ["custom"] * (classifier is not None)
    changes = _changes(config, settings | {"decoder": next(iter(decoders), None)}, classes)
    if fixed := model_under(changes, model, classifier):
        task = {"paradigm": fixed.paradigm, "targets": fixed.settings.targets, "decoder": fixed.settings.decoder}
        chosen = settings_from(changes | task, classifier)
    else:
        chosen = settings_from(with_recorded_task(given, changes), classifier)
    if not fixed and (in_order or not calibrate) and not (fixed := without_calibration(chosen)):
        raise UserError(
            "Scoring with no calibration, or in order, needs a model to start from. Give one with --model. "
            "Only SSVEP and imagery of left against right work without."
        )
    if fixed and (decoder or (start_from and (model or str(start_from) != "starter"))):
        raise UserError("--decoder and --start-from are for training, and this scores a model as it is.")
    evaluation = assess(
        given,
        chosen,
        model=fixed,
        model_name=Path(model).stem if isinstance(model, str | os.PathLike) else None,
        in_order=in_order,
        decoders=decoders,
        modes=_modes(adapt),
        estimator=classifier,
        start_from=start_of(start_from, classifier),
        report=page,
        jobs=jobs,
        progress=progress,
    )
    return Scores(evaluation)


def benchmark(
    people: Any,
    methods: Any = None,
    classes: MarkerTable | None = None,
    *,
    adapt: str | Sequence[str] | None = None,
    subjects: Sequence[Any] | None = None,
    csv: PathLike | None = None,
    report: PathLike | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    cache: PathLike | bool = True,
    config: PathLike | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> "DataFrame":
    """Compare methods over people as they would run live. There is a row for each person, method and `adapt` mode.

    `people` maps names to runs, or is a list of folders or a MOABB data set. `methods` maps names to a decoder's name,
    an estimator, or a dictionary of the keywords below. Other keywords hold for every method:

    - `train_on` is how many of a person's first runs calibrate, or "others" to leave that person out of a pool.
    - `start_from` is a model, a dictionary with one for each person, or "others".
    - `warm_up` is how many runs are streamed, after the calibration, before any is scored.
    - `hide_cues` keeps all markers from the decoder.
    - Any setting, as in `train`.

    >>> table = benchmark({"Ada": ["run1_raw.fif"]}, {"mine": {"start_from": "model.npz"}}, train_on=0, cache=False)
    >>> table.person[0], table.method[0], bool(table.accuracy[0] > 0.5)
    ('Ada', 'mine', True)
    """
    from .offline.benchmark import compare_methods
    from .offline.report import as_csv
    from .offline.report.benchmark import as_page

    csv_path, page = _output(csv, ".csv"), _output(report, ".html")
    shared = merged(_changes(config, {}, classes), settings)
    table = compare_methods(people, methods, shared, _modes(adapt), subjects, jobs, scheduler, cache, progress)
    _write(csv_path, lambda: as_csv(list(table), table.astype(object).where(table.notna(), None).values))
    _write(page, lambda: as_page(table))
    return table


def study(
    folder: PathLike, *, csv: PathLike | None = None, report: PathLike | None = None, progress: Progress = _silently
) -> "list[StudyRow]":
    """The scores that participants got live, by day and block, from the service's recordings in a folder."""
    from msgspec.structs import astuple

    from .offline.report import as_csv
    from .offline.report.study import StudyRow, as_page, study_rows

    csv_path, page = _output(csv, ".csv"), _output(report, ".html")
    rows = study_rows(Path(folder), progress)
    _write(csv_path, lambda: as_csv(StudyRow.__struct_fields__, map(astuple, rows)))
    _write(page, lambda: as_page(rows))
    return rows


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
    from .service.config import Config
    from .service.launch import launch

    use_config()
    given = model if model is None or isinstance(model, Model) else Path(model)
    with suppress(KeyboardInterrupt), launch(Config(_changes(config, settings), classifier), given) as launched:
        while not (stop and stop.is_set()):
            launched.loop.turn()


def model_under(changes: Mapping[str, Any], model: Model | PathLike | None, classifier: Any) -> Model | None:
    """The given model, with those of the user's settings that may change after training."""
    from .offline.evaluation.workflow import model_from

    if (found := model_from(model, classifier)) is None:
        return None
    if changes.get("targets", found.settings.targets) != found.settings.targets:
        raise UserError("The model was not trained on these targets. Give a model or targets, not both.")
    return with_overrides(found, changes)


def _changes(
    config: PathLike | None, settings: Mapping[str, Any], classes: MarkerTable | None = None
) -> dict[str, Any]:
    """What the user set, in the file or by keywords."""
    given = {"classes": classes} | dict(settings)
    return merged(read_changes(Path(config), Settings()) if config else {}, normalized(Settings(), given))


def _each(names: str | Sequence[str] | None) -> list[str]:
    return [part for name in ([names] if isinstance(names, str) else names or []) for part in name.split(",")]


def _modes(adapt: str | Sequence[str] | None) -> list[AdaptMode]:
    return list(dict.fromkeys(settings_from({"adaptation": {"mode": mode}}).adaptation.mode for mode in _each(adapt)))


def _output(given: PathLike | None, suffix: str) -> Path | None:
    if given is not None:
        check_output(Path(given), suffix)
    return None if given is None else Path(given)


def _write(path: Path | None, content: Callable[[], bytes]) -> None:
    if path:
        kept = write_atomically(path, content())
        log.info("Wrote %s.%s", path, f" The file that was there is kept as {kept}." if kept else "")
