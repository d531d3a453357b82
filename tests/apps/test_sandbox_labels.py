"""Which items the sandbox offers as keys and buttons."""

import pytest

from realtime_spd.simulation.actor import Actor
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.settings import simulated_settings


@pytest.mark.parametrize(("paradigm", "prefix", "items"), [("cvep", "light:", "123"), ("p300", "flash:", "ADSW")])
def test_a_pages_own_items_are_offered_while_it_draws_them_even_if_the_grid_has_them_too(paradigm, prefix, items):
    person = SimulatedParticipant(settings=simulated_settings({"paradigm": paradigm}))
    actor, grid = Actor(person, None), person.response.playable_labels()
    for item in items:
        actor.hear(prefix + item)
        actor.generate(50)
    assert person.response.playable_labels() == [*items, "rest"]
    actor.generate(2500)
    assert person.response.playable_labels() == grid and set(items) < set(grid)
