"""The notices of the signal and the decoder."""

from .notice import Wording

_SCREEN = "The screen and the headset are out of step."

ARTIFACT = Wording("artifact", "info", "The signal is noisy.", "Keep still, and check that the cap sits well.")
NOT_EEG = Wording(
    "not_eeg",
    "error",
    "Every electrode has loud noise that is not EEG.",
    "Check the ground and the reference electrode.",
    "The cap has lost contact.",
)
POLARITY_REVERSED = Wording(
    "polarity_reversed",
    "info",
    "The EEG is upside down compared with the calibration, as with a Cyton's default pins. The decoder follows that.",
)
CODES_AMBIGUOUS = Wording(
    "codes_ambiguous",
    "warning",
    "These items show one code at different shifts, and a change of the screen's lag cannot be told from a neighbour.",
    "There is no command. Start the flicker afresh for each selection, calibrate on this screen, or use other codes.",
    _SCREEN,
)
WRONG_UNIT = Wording(
    "wrong_unit",
    "warning",
    "The signal is {times:g} times the expected size, so its unit is wrong{guess}. The decoder allows for that.",
    "Correct it with --unit.",
)
SIGNAL_CHANGED = Wording(
    "signal_changed", "info", "The signal has changed for good, and the decoder has taken it as the new reference."
)
SIGNAL_RESIZED = Wording(
    "signal_resized",
    "warning",
    "The signal has changed for good, and is {times:.3g} times the expected size.",
    "Check its unit and gain, and the ground electrode.",
)
SIGNAL_BACK = Wording("signal_back", "info", "The signal is back as it was before.")
LEARNING_UNDONE = Wording(
    "learning_undone",
    "warning",
    "Learning had made the decoder worse than the model that it began from, so it went back to that model.",
    "Check the electrodes. If another person is in the cap, change the participant.",
)
LAG_MOVED = Wording(
    "lag_moved",
    "info",
    "The EEG follows the stimulus markers {when} than it did in the calibration, as with another screen or radio link, "
    "or a drifting clock. The decoder follows this lag.",
)
MARKERS_AHEAD = Wording(
    "markers_ahead",
    "error",
    "Stimulus markers are stamped far ahead of the EEG, so they are on another clock and cannot be decoded.",
    "Stamp both with LSL's local_clock().",
    _SCREEN,
)
MARKERS_LATE = Wording(
    "markers_late",
    "error",
    "The stimulus markers come seconds late, so commands are held back.",
    "Send each marker as its frame is shown, and check the stimulus program's load and clock.",
    _SCREEN,
)
NO_STIMULUS = Wording(
    "no_stimulus",
    "warning",
    "A selection has begun, but no {prefix} markers have come.",
    "Open the participant's page, or check that your stimulus program sends them.",
)
SELECTION_LATE = Wording(
    "selection_late",
    "warning",
    "A selection was made too late to be sent, because its samples or markers were delayed.",
    "Make it again.",
    "That choice came too late. Please make it again.",
)
TARGET_ON_RHYTHM = Wording(
    "target_on_rhythm",
    "warning",
    "Target {targets} sits on one of this person's own rhythms, unless they have been looking at it all along, or it "
    "flickers at another frequency.",
    "It is harder to select: move it 2 Hz or more.",
    "{targets} may be hard to choose.",
)
TARGET_ON_MAINS = Wording(
    "target_on_mains",
    "warning",
    "Target {targets} lies on hum from the mains, which a rate of {rate:g} Hz folds onto its frequency.",
    "Hum would pass for a look, so only its harmonic can fire it. Move it by 1 Hz or more, or sample faster.",
    "{targets} may be hard to choose.",
)
TARGET_NOT_DRAWN = Wording(
    "target_not_drawn",
    "error",
    "At {refresh_hz:g} frames a second, a look at {targets} cannot be told for sure, so there is no command from it.",
    "Use a faster screen, or other frequencies.",
    "{targets} cannot be chosen on this screen.",
)
