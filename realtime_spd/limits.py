"""Sizes and rates past which input is refused. docs/settings.md lists them."""

from .errors import UserError

STREAM_CHANNELS = 1024
MODEL_CHANNELS = 256
RATE_HZ = 32_768
WINDOW_SECONDS = 30
HOPS_PER_WINDOW = 1000
HOP_SAMPLES = 2048
CLASSES = 16
TARGETS = 12
BANDS = 16
ITEMS = 128
NAME_CHARACTERS = 64
MARKER_CHARACTERS = 8192
MARKERS_PER_REQUEST = 1000
PLAYERS = 16
MARKER_STREAMS = 16
WAITING_MARKERS = 100_000
MODEL_BYTES = 256 * 2**20
TOML_BYTES = 2**20
REQUEST_BYTES = 16 * 2**20  # Holds MARKERS_PER_REQUEST markers of MARKER_CHARACTERS each.
CALIBRATION_SECONDS = 2 * 3600
CALIBRATION_BYTES = 4 * 2**30
EXPORT_VALUES = 250_000_000
RECORDER_QUEUE_BYTES = 256 * 2**20


def require_at_most(value: float, limit: float, what: str, remedy: str = "") -> None:
    if not value <= limit:
        raise UserError(f"{what}: {value:,.10g} is over the limit of {limit:,.10g}. {remedy}".strip())
