"""Loading liblsl, and discovery. The rest of the package gets pylsl from here."""

import os
import re
import threading
from pathlib import Path
from typing import Any

from ...errors import UserError
from ...signal.eeg.stream_choice import StreamListing

try:
    import pylsl
except (RuntimeError, OSError) as error:
    raise UserError(
        "The LSL library (liblsl) could not be loaded; pylsl's wheel has none for this system. Install it with "
        "`conda install -c conda-forge liblsl` or from https://github.com/sccn/liblsl/releases, and set PYLSL_LIB "
        f"to the library file. pylsl said: {str(error).splitlines()[0]}"
    ) from None

__all__ = ["LslError", "answers", "clock", "discover", "private_config", "pylsl", "use_config"]

LslError = RuntimeError  # pylsl's LostError, TimeoutError and the rest all derive from it.
clock = pylsl.local_clock

_QUIET = "\n[log]\nlevel = -3\n"
# liblsl asks by multicast at once and its known peers after half a second. A shorter search misses streams,
# and one that ends just as a wave of queries starts can block for five seconds.
SEARCH_SECONDS = 0.7
_FORMATS = {1: "float32", 2: "double64", 3: "string", 4: "int32", 5: "int16", 6: "int8", 7: "int64"}


def private_config(session: str) -> str:
    """An LSL configuration under which only programs on this machine, with the same session, meet."""
    return (
        "[ports]\nIPv6 = disable\n"
        "[multicast]\nResolveScope = machine\nInterfaces = {127.0.0.1}\n"
        f"[lab]\nKnownPeers = {{127.0.0.1}}\nSessionID = {session}\n{_QUIET}"
    )


def use_config(path: Path | None = None) -> None:
    """Apply `path`, or else the user's own configuration, without liblsl's log lines.

    It must come before any other use of LSL. liblsl reads one source and merges none, so the user's file
    is looked up in liblsl's own order.
    """
    places = [path, os.environ.get("LSLAPICFG"), "lsl_api.cfg", "~/lsl_api/lsl_api.cfg", "/etc/lsl_api/lsl_api.cfg"]
    files = (Path(place).expanduser() for place in places if place)
    text = next((file.read_text(encoding="utf-8-sig", errors="replace") for file in files if file.is_file()), "")
    # A repeated key would make liblsl discard the whole configuration.
    has_level = re.search(r"^\s*level\s*=", text, re.MULTILINE)
    pylsl.set_config_content(text if has_level else text + _QUIET)


def discover(stop: threading.Event | None = None) -> dict[StreamListing, Any]:
    """Every stream that answers, with its handle. Names are matched in Python, never put into a query."""
    resolver = pylsl.ContinuousResolver()  # Unlike a single search, it can be given up at any moment.
    (stop or threading.Event()).wait(SEARCH_SECONDS)
    return answers(resolver)


def answers(resolver: Any) -> dict[StreamListing, Any]:
    return {
        StreamListing(
            info.uid(),
            info.name(),
            info.type(),
            info.channel_count(),
            info.nominal_srate(),
            _FORMATS.get(info.channel_format(), "string"),
            info.source_id(),
            info.hostname(),
        ): info
        for info in resolver.results()
    }
