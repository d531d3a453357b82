"""What tests of whole visits share: targets, a small menu, its screen, and a stand-in player."""

import msgspec

from realtime_spd import UserError
from realtime_spd.interface.feed import PlayerStatus
from realtime_spd.io.xdf.container import XdfFile
from realtime_spd.offline.replay import replay_session

TARGETS = {"left": 13.0, "right": 17.0}
SCREEN = {"refresh_hz": 60, "dropped_share": 0, "stimulating": True}
MENU = """paradigm = "p300"
grid = [["Play", "Stop"], ["Next", "Back"]]
text = ["play", "Back", "Next", "Stop"]
rounds = 6
ready = 1
"""


def recorded(bench):
    return XdfFile(next(bench.folder.glob("p1/*.xdf")))


def assert_replays(bench, service):
    service.close()
    replayed = [msgspec.to_builtins(each) for decisions, _ in replay_session(recorded(bench)) for each in decisions]
    assert replayed == [{k: v for k, v in each.items() if k != "sent"} for each in service.messages["decision"]]


def flash(bench, service, seconds, state="cueing"):
    """Be the screen of `MENU`, for as long as the service says."""
    groups, end = ["Play,Stop", "Next,Back", "Play,Next", "Stop,Back"], bench.lab.now + seconds
    for turn in range(10_000):
        if bench.lab.now >= end or service.calibration["state"] != state:
            return
        if service.messages["cue"][-1]["phase"] == "imagery":
            group, shown = groups[turn * 7 // 3 % 4], bench.lab.now
            bench.person.evoked += [shown] * (bench.person.shown in group)
            service.ask("mark", marker=f"flash:{group}", time=shown)
        service.run(0.08)


class Player:
    """Stands in for the simulated person. With `switch_on`, they come only when that has been called."""

    intent, skill, faults = "rest", 1.0, ()

    def __init__(self, switch_on=None):
        self.player, self.switch_on = None if switch_on else self, switch_on

    def hear(self, text, time):
        pass

    def follow(self, shown, answered, screen_is_stopped):
        pass

    def intend(self, label):
        if label != "left":
            raise UserError("The labels are left.")
        self.intent = label

    def set_skill(self, skill):
        self.skill = skill

    def set_fault(self, kind, on):
        self.faults = [kind] * on

    def status(self):
        return PlayerStatus(self.intent, ["left"], self.skill, list(self.faults), ["gap"])
