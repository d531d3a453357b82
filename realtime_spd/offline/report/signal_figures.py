"""Figures of the signal that the model was trained on."""

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.interpolate import RBFInterpolator
from scipy.signal import welch

from ...engine.model import Model
from ...geometry import Array, sqrtm
from ...interface.settings import is_rest
from ...paradigms.p300.epochs import EPOCH_BINS, LAG_REACH
from ...signal.eeg.channels import map_channels
from ...signal.eeg.positions import positions_of
from ..training.screening import Screened
from .subject import Subject, panels

_WAVEFORM_CHANNELS = 4
_FLICKER_EVENTS = ("turns light", "turns dark", "flicker starts")


def power_changes(model: Model, screened: Screened) -> Array:
    """Each class's band power at each channel, in dB against the rest class, or else the mean of the classes."""
    root, examples = sqrtm(model.reference[0]), screened.examples
    decibels = 10 * np.log10(((root @ examples.whitened[:, 0]) * root).sum(axis=-1) / model.reference[0].diagonal())
    means = np.array([decibels[examples.labels == label].mean(axis=0) for label in range(len(model.classes))])
    resting = [is_rest(name) for name in model.classes]
    return means - (means[resting] if any(resting) else means).mean(axis=0)


def power_maps(subject: Subject) -> Figure | None:
    if subject.screened is None:
        return None
    model, changes = subject.model, power_changes(subject.model, subject.screened)
    limit = max(0.5, float(np.abs(changes).max()))
    figure, all_axes = panels(len(changes))
    for axes, name, change in zip(all_axes, model.classes, changes, strict=True):
        axes.set_title(name)
        _by_channel(axes, model.channels, change, limit)
    scale = matplotlib.cm.ScalarMappable(matplotlib.colors.Normalize(-limit, limit), "RdBu_r")
    figure.colorbar(scale, ax=figure.axes, label="Band power change (dB)", shrink=0.8)
    return figure


def _by_channel(axes: Axes, channels: list[str], values: Array, limit: float) -> None:
    """A map of the scalp if the electrodes' sites are known, and else a bar for each."""
    positions = positions_of(channels)
    if len(set(positions.values())) == len(channels) >= 4:
        _scalp_map(axes, positions, values, limit)
    else:
        axes.barh(range(len(values)), values, color=matplotlib.colormaps["RdBu_r"](0.5 + values / limit / 2))
        axes.set_yticks(range(len(values)), channels, fontsize=min(9, 200 / len(values)))
        axes.set_xlim(-limit, limit)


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


def spectra(subject: Subject) -> Figure | None:
    if subject.screened is None:
        return None
    model, (low, high) = subject.model, subject.model.settings.signal.band
    frequencies = np.arange(low, high, 0.25)
    by_class = _class_spectra(subject, frequencies)
    rest = next((own for name, own in by_class.items() if is_rest(name)), None)
    figure, all_axes = panels(len(model.settings.targets))
    for axes, (name, hertz) in zip(all_axes, model.settings.targets.items(), strict=True):
        baseline = np.mean([own for other, own in by_class.items() if other != name], axis=0) if rest is None else rest
        clearest = (by_class[name] - baseline)[:, np.abs(frequencies - hertz).argmin()].argmax()
        axes.plot(frequencies, baseline[clearest], color="0.6", label="other targets" if rest is None else "rest")
        axes.plot(frequencies, by_class[name][clearest], label="looking at it")
        for line in (hertz, 2 * hertz):
            axes.axvline(line, color="0.3", linestyle=":", linewidth=1)
        axes.set(title=f"{name}, {hertz:g} Hz, at {model.channels[clearest]}", xlabel="Hz", xlim=(low, high))
    all_axes[0].set_ylabel("Power (dB)")
    all_axes[0].legend(framealpha=1)
    return figure


def _class_spectra(subject: Subject, frequencies: Array) -> dict[str, Array]:
    """(channels, frequencies): the median over trials, which an artifact does not move."""
    decibels: dict[str, list[Array]] = {}
    for run in subject.dataset.runs:
        recording, rate = run.recording, run.recording.source.rate
        channels = map_channels(recording.source, subject.model.channels, rate)
        for trial in run.trials:
            samples = channels.apply(run.samples_of(trial))
            own, power = welch(
                np.nan_to_num(samples), rate, nperseg=min(len(samples), round(2 * rate)), nfft=round(4 * rate), axis=0
            )
            spectrum = np.array([np.interp(frequencies, own, each) for each in 10 * np.log10(power.T + 1e-30)])
            decibels.setdefault(subject.dataset.classes[trial.label], []).append(spectrum)
    return {name: np.median(own, axis=0) for name, own in decibels.items()}


def waveforms(subject: Subject) -> Figure | None:
    if subject.screened is None:
        return None
    model, examples = subject.model, subject.screened.examples
    assert examples.samples is not None
    means = np.array([examples.samples[examples.labels == label].mean(axis=0) for label in (0, 1)]) @ sqrtm(
        model.reference[0]
    )
    bins, margin = EPOCH_BINS, LAG_REACH
    seconds = (
        model.settings.training.start + (np.arange(-margin, bins + margin) + 0.5) * model.settings.signal.window / bins
    )
    chosen = np.argsort(-np.linalg.norm(means[0] - means[1], axis=0))[:_WAVEFORM_CHANNELS]
    figure, all_axes = panels(len(chosen))
    for axes, channel in zip(all_axes, chosen, strict=True):
        for name, mean in zip(model.classes, means, strict=True):
            axes.plot(seconds, mean[:, channel], label=name)
        axes.set(title=model.channels[channel], xlabel="Seconds after the flash")
    all_axes[0].set_ylabel("µV")
    all_axes[0].legend(framealpha=1)
    return figure


def response(subject: Subject) -> Figure | None:
    """For a decoder that learns one response to each event of a flicker."""
    model = subject.model
    if (learned := getattr(model.decoder, "waveforms", None)) is None:
        return None
    seconds, waves = learned()
    waves = waves @ sqrtm(model.reference[0])
    sizes = np.sqrt((waves[:2] ** 2).mean(axis=(0, 1)))
    clearest = int(sizes.argmax())
    figure, (lines, scalp) = panels(2)
    for event, wave in zip(_FLICKER_EVENTS, waves, strict=True):
        lines.plot(seconds, wave[:, clearest], label=event)
    lines.set(title=f"At {model.channels[clearest]}", xlabel="Seconds after the event", ylabel="µV")
    lines.legend(framealpha=1)
    scalp.set_title("Its size at each electrode")
    _by_channel(scalp, model.channels, sizes, float(sizes.max()) or 1.0)
    return figure
