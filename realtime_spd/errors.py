"""Errors that are the user's to fix."""

from collections.abc import Iterable


class UserError(ValueError):
    """Bad input or a bad set-up. The message gives the cause and the remedy.

    >>> from realtime_spd import load_model
    >>> try:
    ...     load_model("nothing.npz")
    ... except UserError as error:
    ...     print(error)
    nothing.npz does not exist.
    """


class EmptyRecording(UserError):
    """A sound file without samples, as a service leaves when no amplifier comes."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join items for a message, cutting a long list short."""
    texts = [str(item) for item in items]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more if texts else "none"
