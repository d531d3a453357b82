"""A MOABB data set's people, with its events turned into this package's markers and its interval into settings."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...engine.registry import paradigm_named, settings_from
from ...errors import UserError, listing
from ...interface.settings import Settings, is_rest, merged, override
from ...io.readers.mne_raw import from_raw
from ...signal.eeg.flashes import ATTEND, LIGHT
from ...signal.eeg.recording import Recording
from ...signal.eeg.stream import Marker
from .people import Person, Runs, first_half

log = logging.getLogger(__name__)

_OUR_NAMES = {"left_hand": "left", "right_hand": "right", "Target": "target", "NonTarget": "nontarget"}
_SPARE_SECONDS = 0.5  # A trial must be this much longer than a window, to hold several.
_FIRST_ITEM_CODE, _DARK_CODE = 200, 100  # In the channels stim_trial and stim_epoch of every c-VEP data set.


def dataset_named(name: str) -> Any:
    try:
        from moabb import datasets
    except ModuleNotFoundError:
        raise UserError('This needs MOABB. In a clone of realtime-spd, run: pip install -e ".[moabb]"') from None
    known = {each.__name__.casefold(): each for each in datasets.utils.dataset_list}
    if name.casefold() not in known:
        raise UserError(
            f"MOABB has no data set {name}. It has {listing(sorted(e.__name__ for e in known.values()), 300)}."
        )
    return known[name.casefold()]()


class MoabbPerson(Person):
    """Their `runs` are the whole data set."""

    def read(self, changes: Mapping[str, Any], classifier: Any = None) -> Runs:
        """The first session calibrates, or else the first half of the runs."""
        paradigm, changes = self.runs.paradigm, dict(changes)
        sessions = []
        for session, raws in self.runs.get_data([self.name])[self.name].items():
            runs = [from_raw(raw, f"session {session}, run {run}") for run, raw in raws.items()]
            sessions.append(_with_codes(runs) if paradigm == "cvep" else list(map(self._with_events, runs)))
        own: dict[str, Any] = {"paradigm": paradigm}
        if paradigm != "cvep":
            own["classes"] = classes = self._classes(changes.pop("classes", None), sessions[0][0])
            active = {marker for name, markers in classes.items() if not is_rest(name) for marker in markers}
            sessions = [[run for run in runs if any(each.text in active for each in run.markers)] for runs in sessions]
        if not (sessions := [runs for runs in sessions if runs]):
            raise UserError(f"No run has these classes. The data set has {listing(self.runs.event_id)}.")
        recordings = [run for runs in sessions for run in runs]
        if paradigm in ("imagery", "ssvep"):
            own |= self._trial_times(recordings[0])
        if paradigm == "ssvep" and not changes.get("targets"):
            own["targets"] = {name: _hertz(markers[0]) for name, markers in classes.items() if not is_rest(name)}
        calibration = len(sessions[0]) if len(sessions) > 1 else first_half(recordings)
        return Runs(recordings, settings_from(merged(own, changes), classifier), calibration)

    @property
    def _cue_delay(self) -> float:
        """From an event to its cue. An imagery trial begins with a fixation cross, and a stimulus at its event."""
        return max(0.0, self.runs.interval[0]) if self.runs.paradigm == "imagery" else 0.0

    def _with_events(self, run: Recording) -> Recording:
        """MOABB's annotations lie at the start of its interval. Its trigger channel only repeats them."""
        shift = self._cue_delay - int(self.runs.interval[0] * run.source.rate) / run.source.rate
        events = [each for each in run.markers if each.text in self.runs.event_id]
        return replace(run, markers=[Marker(each.time + shift, each.text) for each in events])

    def _classes(self, given: Mapping[str, Any] | None, first_run: Recording) -> dict[str, list[str]]:
        """The user may name events by their codes. Otherwise the task is the first run's, if that has one."""
        events = self.runs.event_id
        if given:
            names = {str(code): name for name, codes in events.items() for code in np.ravel(codes)}
            table = {name: [names.get(str(each), str(each)) for each in np.ravel(own)] for name, own in given.items()}
        else:
            cued = [name for name in events if any(each.text == name for each in first_run.markers)]
            table = {name: [name] for name in (cued if sum(not is_rest(name) for name in cued) > 1 else events)}
        return {_OUR_NAMES.get(name, name): markers for name, markers in table.items()}

    def _trial_times(self, run: Recording) -> dict[str, Any]:
        """Windows lie in the interval. If that is too short, they begin sooner after the cue, and then get shorter."""
        usual = override(Settings(), paradigm_named(self.runs.paradigm).defaults)
        start, end = (time - self._cue_delay for time in self.runs.interval)
        if len(run.markers) > 1:
            end = min(end, round(float(np.median(np.diff([each.time for each in run.markers]))), 1))
        window = min(usual.signal.window, max(end - _SPARE_SECONDS, end / 2))
        start = max(0.0, min(max(start, usual.training.start), end - window - _SPARE_SECONDS))
        return {"training": {"start": start, "end": end}, "signal": {"window": window}}


def _hertz(event: str) -> float:
    try:
        return float(event)
    except ValueError:
        raise UserError(f"The event {event} does not name its frequency. Give the targets, as for SSVEP.") from None


def _with_codes(runs: list[Recording]) -> list[Recording]:
    """Only the attended item's code is recorded, so each other item's is taken from its own trials."""
    trials = list(map(_coded_trials, runs))
    shortest_first = sorted((trial for own in trials for trial in own), key=lambda trial: len(trial[2]))
    codes = {item: bits for item, _, bits in shortest_first}
    marked = []
    for run, own in zip(runs, trials, strict=True):
        markers = []
        for item, times, bits in own:
            shown = {name: np.resize(code, len(bits)) for name, code in sorted(codes.items())} | {item: bits}
            markers.append(Marker(float(times[0]) - 0.001, ATTEND + item))
            for frame, time in enumerate(times.tolist()):
                markers.append(Marker(time, LIGHT + ",".join(name for name, code in shown.items() if code[frame])))
            markers.append(Marker(float(times[-1] + np.median(np.diff(times))), LIGHT))
        marked.append(replace(run, markers=markers))
    return marked


def _coded_trials(run: Recording) -> list[tuple[str, Any, Any]]:
    """Each trial's item, the times of its frames, and whether each was light."""
    names = [channel.name for channel in run.source.channels]
    if not {"stim_trial", "stim_epoch"} <= set(names):
        raise UserError("This c-VEP data set lacks the channels stim_trial and stim_epoch, which hold the codes.")
    items, levels = np.rint(run.samples[:][:, [names.index("stim_trial"), names.index("stim_epoch")]]).T
    onsets, frames = np.flatnonzero(items), np.flatnonzero(levels)
    grey = (_DARK_CODE + levels.max()) / 2
    # A first frame may be rounded to the sample before its trial's.
    shares = zip(onsets, np.split(frames, np.searchsorted(frames, onsets - 1))[1:], strict=True)
    return [
        (f"{items[at] - _FIRST_ITEM_CODE:g}", run.times[own], levels[own] > grey) for at, own in shares if len(own) > 1
    ]
