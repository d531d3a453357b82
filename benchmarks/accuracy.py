"""Reproduces the tables of docs/accuracy.md: python benchmarks/accuracy.py DATA [TABLE...]

That page says what DATA holds.
"""

import argparse
import os
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import codes
import control
import flicker
import imagery
import learning
import speller
import speller_use

if __name__ == "__main__":
    tables = {
        each.__name__: each
        for module in (codes, flicker, speller, speller_use, imagery, control, learning)
        for each in module.TABLES
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; default: all")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(tables):
        parser.error(f"there is no table {', '.join(unknown)}")
    for table in arguments.tables or tables:
        tables[table](arguments.data)
