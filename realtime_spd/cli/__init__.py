"""The command line. Each command imports what it needs when it runs, so that light ones start fast."""

import atexit
import gc
import os
import signal
import sys

from ..errors import UserError


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # On matrices this small, BLAS threads only add latency, badly so when another core is busy.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Collecting garbage while SciPy and scikit-learn load, and again at exit, costs a quarter of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        from .app import app
        from .terminal import log, set_up

        set_up()
        try:
            app(prog_name="realtime-spd")
        except (UserError, OSError) as error:
            log.error("%s", error)
            sys.exit(1)
        except MemoryError:
            log.error("Out of memory. Use fewer channels or shorter recordings.")
            sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
