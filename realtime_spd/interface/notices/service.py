"""The notices of the service: its streams, its files, its models and its screen."""

from .notice import Wording

_HEADSET = "The headset's signal is not coming through well."
_CONTACT = "The headset is not making good contact."
_NOT_SAVED = "What the program learns about you is not being saved."
_CALIBRATE = "Please do the training again."
_CLOCK_REMEDY = (
    "Make every program stamp with LSL's local_clock(). For a Muse, run `muselsl stream --lsltime`, "
    "or choose the timestamp format LSL Local Clock in BlueMuse."
)
_CHOOSE_MARKERS = "Choose with --markers NAME, or now with: realtime-spd send markers name=NAME"

# The amplifier.

BOARD_LOST = Wording("board_lost", "error", "{why}", "Connecting again.", "The headset is not connected.")
WRONG_RATE = Wording(
    "wrong_rate",
    "error",
    "{measured} samples a second arrive, but the stream declares {declared:g} Hz.",
    "Check the wireless link and the driver's rate.",
    _HEADSET,
)
TOO_FEW_SAMPLES = Wording(
    "too_few_samples",
    "error",
    "Far fewer samples arrive than the declared {declared:g} Hz: about {measured:g} a second. Commands are held back.",
    "Check the wireless link and the driver's rate.",
    _HEADSET,
)
SAMPLES_LOST = Wording(
    "samples_lost",
    "warning",
    "About {percent:g}% of the samples are being lost.",
    "Move the wireless receiver closer.",
    _HEADSET,
)
PACKETS_LOST = Wording(
    "packets_lost",
    "warning",
    "The board's packet counter shows a loss of {percent:g}% of the samples. Short holes are bridged.",
    "Move the wireless receiver closer, as on a USB extension cable, and charge the board.",
)
OVERLOADED = Wording(
    "overloaded",
    "error",
    "This machine is overloaded: the service cannot keep up with the EEG, so commands are held back.",
    "Close other programs, plug in a laptop, or use fewer channels or a longer signal.hop.",
    "The computer is too busy. Close other programs.",
)
DECODER_SLOW = Wording(
    "decoder_slow",
    "warning",
    "The decoder takes longer than a hop, so some decisions are skipped.",
    "Lengthen signal.hop, or use a faster classifier.",
)
EEG_CLOCK = Wording(
    "eeg_clock",
    "warning",
    "The EEG's timestamps are {seconds:,.0f} s off this machine's LSL clock, so latency is unknown.",
    _CLOCK_REMEDY,
)
STAMPED_IN_BURSTS = Wording(
    "stamped_in_bursts",
    "info",
    "The samples are stamped on arrival, in bursts of about {ms} ms. The decoder gives them even times from their "
    "count, but cannot know their delay.",
    "For P300 and c-VEP, choose the smallest chunk size or latency in the amplifier's driver.",
)
NAMES_ASSUMED = Wording(
    "names_assumed",
    "info",
    "A board cannot tell where its electrodes are, so BrainFlow's defaults are assumed: {names}.",
    "If yours are elsewhere, give --names, or rename them in the guide's electrode step.",
)
CHANNELS_MATCHED = Wording("channels_matched", "warning", "{how}", "Check the montage, or give --names.")

# The electrodes.

TOO_FEW_ELECTRODES = Wording(
    "too_few_electrodes",
    "error",
    "Only {working} of {all} EEG channels work: {faults}.",
    "Check the ground, the reference and the cable. If some channels are not EEG, say so with --names.",
    _CONTACT,
)
FAULTY_ELECTRODES = Wording(
    "faulty_electrodes",
    "warning",
    "Check these electrodes: {faults}.",
    "Part the hair, add gel and reseat them.",
    _CONTACT,
)
ELECTRODES_FAILED = Wording(
    "electrodes_failed",
    "warning",
    "These electrodes failed during the calibration: {faults}.",
    "Pause, and mend them.",
    _CONTACT,
)
MAINS_HUM = Wording(
    "mains_hum",
    "warning",
    "The mains hum is stronger than the EEG at {electrodes}.",
    "Improve the contact of these electrodes and of the reference and ground, run the computer on its battery, "
    "and move away from power cables.",
)
IMPLAUSIBLE_SIZE = Wording(
    "implausible_size",
    "warning",
    "The usual amplitude is {size:.3g}, which is not EEG in µV.",
    "The stream's unit may be wrong; correct it with --unit.",
)
UNFIT_MONTAGE = Wording(
    "unfit_montage", "warning", "{why}", "Move electrodes there, or correct their names with --names."
)
NO_PARADIGM = Wording(
    "no_paradigm", "warning", "These electrodes are fit for no paradigm.", "Move them, or give --names."
)

# Marker streams.

MARKERS_UNAVAILABLE = Wording(
    "markers_unavailable", "warning", "{why}", "Start that program, and look for it with `realtime-spd streams`."
)
MARKER_CLOCK = Wording(
    "marker_clock",
    "error",
    "The markers and the EEG are on different clocks, {seconds:,.0f} s apart, so cues cannot be placed.",
    _CLOCK_REMEDY,
)
MARKERS_NOT_TAKEN = Wording(
    "markers_not_taken",
    "warning",
    "The markers of {streams} are neither used nor recorded: none of them is a cue, so they may be unrelated.",
    _CHOOSE_MARKERS,
)
RIVAL_CUES = Wording(
    "rival_cues", "error", "Cues come from several programs, so none is followed: {streams}.", _CHOOSE_MARKERS
)
MARKERS_OVERFLOWED = Wording(
    "markers_overflowed", "error", "Markers came faster than they could be taken, and some were lost.", "Send fewer."
)

# The participant's files.

UNNAMED = Wording(
    "unnamed",
    "warning",
    "No participant is named, so this EEG is filed under {folder}. The last one was {last}.",
    "Set the participant.",
)
DISK_LOW = Wording(
    "disk_low",
    "warning",
    "The disk has under {megabytes:,} MB left. Recording will stop while there is still room for models and text.",
    "Make room, as by moving old recordings away.",
    "The computer's disk is nearly full.",
)
RECORDING_STOPPED = Wording(
    "recording_stopped",
    "error",
    "Recording has stopped: {why}.",
    "Mend that, then set the participant to {participant} again to start a new recording.",
)
LEARNING_NOT_SAVED = Wording(
    "learning_not_saved",
    "error",
    "What the decoder learns is not being saved. {why}",
    "Make room on the disk, or make the participant's folder writable.",
    _NOT_SAVED,
)
MODEL_UNREADABLE = Wording(
    "model_unreadable",
    "warning",
    "{participant} cannot go on with the last model. {why}",
    "Go back to an earlier visit, or calibrate again.",
    "What the program had learned about you could not be read, so it may work less well for a while.",
)
OTHER_PERSON = Wording(
    "other_person",
    "warning",
    "The model fits far worse than it used to. Is this still {participant}? Until you say, no learning is saved.",
    "Check the cap, and answer on the page or with: realtime-spd send person same=true (or false)",
    "The program works less well than usual. Are you {participant}?",
)

# The model in use.

FOREIGN_MODEL = Wording(
    "foreign_model",
    "warning",
    "This model was trained on {owner}, not on {participant}.",
    "Load the right model, or calibrate.",
)
MODEL_AT_CHANCE = Wording(
    "model_at_chance",
    "error",
    "The model in use was no better than chance.",
    "Load another, or calibrate again.",
    f"The program cannot tell your choices apart yet. {_CALIBRATE}",
)
MODEL_UNTRUSTED = Wording(
    "model_untrusted", "warning", "The score of the model in use cannot be trusted.", "Its report says why."
)
MODE_UNAVAILABLE = Wording(
    "mode_unavailable", "info", "This model cannot adapt in the mode {wanted}, so it uses {mode}."
)

# Calibrations.

CUT_SHORT = Wording(
    "cut_short",
    "warning",
    "A calibration of {participant} was cut short at trial {trials} of {total}.",
    "To train on its trials: realtime-spd send recover",
)
NO_FLASHES = Wording(
    "no_flashes",
    "warning",
    "No flashes or flicker are coming, so the selection is repeated.",
    "Open the participant's page, or start the program that shows the stimulus and sends its flash: or light: markers.",
)
UNKNOWN_CUES = Wording(
    "unknown_cues", "warning", "No marker so far is a class's cue: {markers}.", "Check the classes' markers."
)
CUES_ENDED = Wording(
    "cues_ended", "warning", "No cue has come for a minute.", "To train on the trials so far: realtime-spd send finish"
)
FEEDBACK_ONLY = Wording(
    "feedback_only", "info", "The start model gives the feedback, but training will use the new trials alone."
)
TRAINING_NOTE = Wording("training_note", "info", "{note}")

# The participant's screen.

SCREEN_AWAITED = Wording(
    "screen_awaited",
    "warning",
    "The participant's screen is not stimulating, so the calibration waits for it.",
    "Open the participant's page, keep it in view, and accept its warning.",
)
FLICKER_STOPPED = Wording(
    "flicker_stopped",
    "warning",
    "A page says that nothing flickers, so no command is sent.",
    "Start the flicker on that page. If another program shows the targets, close the page.",
)
SCREEN_SILENT = Wording(
    "screen_silent", "warning", "The participant's screen has stopped reporting.", "Check that its page is open."
)
FRAMES_DROPPED = Wording(
    "frames_dropped",
    "warning",
    "The participant's screen is dropping frames.",
    "Keep its page in view in a window of its own, and close other programs.",
    "The screen is stuttering. Close other windows.",
)
SCREEN_THROTTLED = Wording(
    "screen_throttled",
    "warning",
    "The participant's screen draws only about 30 frames a second, as a laptop does on battery.",
    "Plug it in, and switch off the energy saver of the browser and of the system.",
    "The screen is running slowly. Plug the computer in.",
)
TARGETS_TOO_FAST = Wording(
    "targets_too_fast",
    "error",
    "The screen cannot show {targets}: a target must be under half its refresh rate.",
    "Raise the refresh rate, or let `send flicker` choose lower frequencies.",
    "{targets} cannot be chosen on this screen.",
)
