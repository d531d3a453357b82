"""Every notice, worded in one place. `decoding` has those of the signal and the decoder, and `service` the others."""

from .notice import Notice, Wording, worst_first

__all__ = ["Notice", "Wording", "worst_first"]
