"""Reproduces the tables of docs/performance.md: python benchmarks/speed.py [TABLE...]

All signal is simulated, and LSL stays on loopback in a session of its own.
"""

import argparse
import os
import tempfile
import uuid
from contextlib import chdir
from pathlib import Path

# Before NumPy loads, and inherited by every process: one BLAS thread for all sides.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

from batch import files, long_files, speller_training, to_play
from cost import decision, endurance, paradigms, window
from live import code_latency, latency, load, soak, startup

from realtime_spd.io.lsl.library import private_config, use_config

if __name__ == "__main__":
    known = (
        decision,
        paradigms,
        window,
        latency,
        code_latency,
        load,
        startup,
        files,
        speller_training,
        to_play,
        long_files,
        endurance,
        soak,
    )
    tables = {each.__name__: each for each in known}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; default: all")
    chosen = parser.parse_args().tables or list(tables)
    if unknown := set(chosen) - set(tables):
        parser.error(f"there is no table {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        (config := Path(folder, "lsl_api.cfg")).write_text(private_config(f"bench-{uuid.uuid4().hex}"))
        os.environ["LSLAPICFG"] = str(config)
        use_config()
        for table in chosen:
            tables[table]()
