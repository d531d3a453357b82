"""Placing samples by the packet counter, for each way in which boards count."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from realtime_spd.io.boards.packets import PacketPlacer, place_table

# The rate, the samples in a packet, and the count of sample n.
BOARDS = {
    "cyton": (250, 1, lambda n: n % 256),
    "daisy": (125, 1, lambda n: (2 * n + 1) % 256),
    "unicorn": (250, 1, lambda n: n + 70_000),
    "muse": (256, 12, lambda n: (n // 12 + 65_400) % 65_536),
    "ganglion by sample": (200, 2, lambda n: n % 200),
    "ganglion 3": (200, 2, lambda n: n // 2 % 100 + 100),
    "ganglion 2": (200, 1, lambda n: np.where(n % 201, (n % 201 + 1) // 2 + 100, 0)),
}


def packets(board, seconds=24):
    rate, size, _ = BOARDS[board]
    numbers = np.arange(seconds * rate)
    if board == "ganglion 2":
        return np.split(numbers, np.flatnonzero(np.diff(BOARDS[board][2](numbers))) + 1)
    return np.split(numbers, np.arange(size, len(numbers), size))


def placed(board, sent, live, burst=0.05):
    """A ramp, so that each sample tells its true place. Gives the ramp, its times and the samples lost."""
    rate, _, count = BOARDS[board]
    numbers = np.concatenate(sent)
    stamps = 100 + np.ceil(np.maximum.accumulate(numbers) / rate / burst) * burst
    table = (numbers[:, None].astype(float), count(numbers), stamps)
    if not live:
        parts = [place_table(*table, rate)]
    else:
        placer = PacketPlacer(rate)
        parts = [placer.push(*(each[at : at + 17] for each in table)) for at in range(0, len(numbers), 17)]
    ramp, times = np.concatenate([each.samples[:, 0] for each in parts]), np.concatenate([e.times for e in parts])
    return ramp, times, sum(each.lost for each in parts)


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("board", BOARDS)
def test_lost_doubled_and_swapped_packets_give_every_sample_once_in_order_and_in_time(board, live):
    rate, sent, rng = BOARDS[board][0], packets(board), np.random.default_rng(0)
    spoiled, missing = sent[: len(sent) // 6], 0
    for first, second in zip(sent[len(spoiled) : -9 : 2], sent[len(spoiled) + 1 :: 2], strict=False):
        fault = rng.choice(["none", "lost", "doubled", "swapped"], p=[0.85, 0.05, 0.05, 0.05])
        faults = {"lost": [second], "doubled": [first, second, first], "swapped": [second, first]}
        spoiled += faults.get(fault, [first, second])
        missing += len(first) * (fault == "lost")
    ramp, times, lost = placed(board, spoiled, live)
    assert_allclose(ramp, np.arange(len(ramp)), atol=1e-6)
    assert len(ramp) > 23 * rate and abs(lost - missing) <= 12 < missing
    assert_allclose(times[4 * rate :], 100 + ramp[4 * rate :] / rate, atol=1 / rate)


@pytest.mark.parametrize("seconds", [0.5, 1.3, 4.9])
@pytest.mark.parametrize("board", BOARDS)
def test_a_long_hole_stays_a_hole_of_its_true_length_whatever_the_wrap(board, seconds):
    rate = BOARDS[board][0]
    sent = [each for each in packets(board, 15) if not 6 * rate <= each[0] < (6 + seconds) * rate]
    ramp, times, lost = placed(board, sent, live=False)
    assert np.array_equal(ramp, np.concatenate(sent)) and lost == 15 * rate - len(ramp)
    assert_allclose(times, 100 + ramp / rate, atol=1 / rate)


def test_a_driver_that_holds_samples_back_for_longer_than_a_cycle_loses_none():
    ramp, times, lost = placed("cyton", packets("cyton"), live=False, burst=1.5)
    assert (len(ramp), lost) == (6000, 0) and (np.diff(times) >= 0).all()


@pytest.mark.parametrize("count", [np.zeros_like, lambda n: n % 32, lambda n: n // 25, lambda n: n * 7919 % 251])
def test_a_column_that_is_no_known_counter_changes_nothing(count):
    numbers = np.arange(2000)
    result = place_table(numbers[:, None] * 1.0, count(numbers), numbers / 250, 250)
    assert np.array_equal(result.samples[:, 0], numbers) and result.lost == 0


def test_a_counter_that_starts_again_loses_nothing():
    numbers = np.arange(4000)
    result = place_table(numbers[:, None] * 1.0, np.where(numbers < 3000, numbers, numbers - 3000), numbers / 250, 250)
    assert np.array_equal(result.samples[:, 0], numbers) and result.lost == 0
