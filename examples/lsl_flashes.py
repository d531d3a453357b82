"""A P300 stimulus program of one's own, which sends its markers over LSL: python examples/lsl_flashes.py [WORD]

With a word it marks each letter as attended, for `calibrate --paradigm p300 --follow`. Without, it makes one free
selection. Here the screen is a stand-in: in PsychoPy, `show` would draw the grid and call `win.flip()`.
"""

import random
import sys
import time

from pylsl import StreamInfo, StreamOutlet, local_clock

GRID = ["ABCDEF", "GHIJKL", "MNOPQR", "STUVWX", "YZ1234", "5678_<"]
ROUNDS = 8
FREE_ROUNDS = 16  # The service chooses by its 180th flash. A real program would stop when that command comes.
FLASH_SECONDS, GAP_SECONDS, BETWEEN_SECONDS, READY_SECONDS = 0.1, 0.075, 2.0, 6.0


def show(lit: str) -> float:
    """Draw the grid with these items lit, wait for the screen to flip, and read LSL's clock at once."""
    print(f"\r{lit:6}", end="", flush=True)
    return local_clock()


def select(outlet: StreamOutlet, attended: str | None) -> None:
    outlet.push_sample([f"attend:{attended}" if attended else "select"])
    time.sleep(BETWEEN_SECONDS)
    groups = [*GRID, *map("".join, zip(*GRID, strict=True))]
    for _ in range(ROUNDS if attended else FREE_ROUNDS):
        for group in random.sample(groups, len(groups)):
            shown_at = show(group)
            # The stamp is what counts, so it does not matter when the marker arrives.
            outlet.push_sample([f"flash:{','.join(group)}"], shown_at)
            time.sleep(FLASH_SECONDS)
            show("")
            time.sleep(GAP_SECONDS)


def main(word: str = "") -> None:
    outlet = StreamOutlet(StreamInfo("Flashes", "Markers", 1, 0, "string", "lsl-flashes-example"))
    while not outlet.wait_for_consumers(1):  # LSL keeps nothing for a listener who comes later.
        print("Waiting for the service: give it --markers Flashes.")
    time.sleep(READY_SECONDS)  # A calibration checks the signal before it takes any trial.
    for attended in word.upper() or [None]:
        select(outlet, attended)
    time.sleep(BETWEEN_SECONDS)  # The response to the last flash is still to come.
    if word:
        outlet.push_sample(["end"])
        time.sleep(BETWEEN_SECONDS)  # An outlet that closes at once loses its last markers.


if __name__ == "__main__":
    main(*sys.argv[1:2])
