"""`bridge --type`, against a real X server."""

import json
import time
from urllib.request import Request, urlopen

from processes import wait_for
from scripted import ScriptedService, console_of
from test_bridge import Game, start
from tools import x_server


def test_the_bridge_types_each_change_and_leaves_cleared_text_and_a_carers_keys_alone(programs, tmp_path):
    def choose(*names, by_hand=False):
        for name in names:
            choice = {"turn": json.load(urlopen(url + "talk/view"))["turn"], "item": name, "by_hand": by_hand}
            urlopen(Request(url + "talk/choose", json.dumps(choice).encode())).close()

    def typed(expected):
        def keys():
            return [key[1:] for key in game.events() if key[0] == "+" and "Shift" not in key]

        wait_for(lambda: len(keys()) >= len(expected), f"the keys {expected}")
        assert keys() == expected

    with x_server() as screen, ScriptedService() as service, console_of(service) as url:
        service.seat(tmp_path)
        game = Game(screen)
        choose("X", "Space")
        start(programs, service, "--type", "--port", url.strip("/").rpartition(":")[2], env=game.environment)
        choose("H", "HE")
        typed(["h", "e", "space"])
        choose("Delete")
        typed(["h", "e", "space", "BackSpace"])
        choose("Clear")
        choose("Q", by_hand=True)
        time.sleep(1)  # As between two selections.
        choose("A")
        typed(["h", "e", "space", "BackSpace", "a"])
