"""`bridge`, against a real X server and a real OSC receiver."""

import os
import signal
import sys
import threading
import time

import pytest
from processes import wait_for
from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_server import BlockingOSCUDPServer
from scripted import ScriptedService
from tools import x_server

from realtime_spd import UserError
from realtime_spd.cli.bridge import bridge

LEFT, RIGHT = {"left": 0.9, "right": 0.1}, {"left": 0.2, "right": 0.8}


class Game:
    """A window with the keyboard's focus."""

    def __init__(self, name):
        from Xlib import X, display

        self.environment = os.environ | {"DISPLAY": name}
        self._display = display.Display(name)
        self._display.change_keyboard_control(auto_repeat_mode=X.AutoRepeatModeOff)
        mask = X.KeyPressMask | X.KeyReleaseMask
        window = self._display.screen().root.create_window(0, 0, 50, 50, 0, X.CopyFromParent, event_mask=mask)
        window.map()
        window.set_input_focus(X.RevertToParent, X.CurrentTime)
        self._display.sync()
        self._events = []

    def _name(self, code):
        from Xlib import XK

        keysym = self._display.keycode_to_keysym(code, 0)
        return next(name[3:] for name, value in vars(XK).items() if name.startswith("XK_") and value == keysym)

    def down(self):
        keymap = self._display.query_keymap()
        return {self._name(code) for code in range(256) if keymap[code // 8] >> code % 8 & 1}

    def events(self):
        while self._display.pending_events():
            if (event := self._display.next_event()).type in (2, 3):
                self._events.append(("+" if event.type == 2 else "-") + self._name(event.detail))
        return self._events


@pytest.fixture(scope="module")
def screen():
    with x_server() as name:
        yield name


@pytest.fixture
def game(screen):
    return Game(screen)


@pytest.fixture
def service():
    with ScriptedService() as scripted:
        yield scripted


def start(programs, service, *arguments, **options):
    process = programs.start("bridge", "--pub", service.pub, *arguments, **options)
    told = [next(process.stderr)]
    while "running" not in told[-1]:
        told.append(next(process.stderr))
    return process, "".join(told)


def hold_left(service, game):
    service.decide(LEFT)
    service.command("left")
    wait_for(lambda: game.down() == {"a"}, "the key to go down")


def test_a_command_taps_its_keys_once_and_a_misspelt_label_is_pointed_out(programs, service, game):
    keys = ("--key", "left=A", "--key", "right = Ctrl+Left", "--key", "rihgt=space")
    _, told = start(programs, service, *keys, env=game.environment)
    assert "No command is called rihgt. This model's are: left, right." in told
    service.decide(LEFT)
    for label in ("left", "left", "feet", "right"):
        service.command(label)
    wait_for(lambda: "-Control_L" in game.events(), "the last key to come up")
    assert game.events() == ["+a", "-a", "+a", "-a", "+Control_L", "+Left", "-Left", "-Control_L"]


def test_a_held_key_lasts_with_its_class_and_is_released_by_every_kind_of_silence(programs, service, game):
    start(programs, service, "--hold", "left=a", "--osc", (osc := Receiver()).address, env=game.environment)
    endings = [
        lambda: service.decide(RIGHT),
        lambda: service.decide(state="bad_signal"),
        lambda: service.repeat("decision", None),
        lambda: service.set(state="waiting"),
        lambda: service.set(state="paused"),
        service.die,
    ]
    for end in endings:
        service.set(state="running")
        hold_left(service, game)
        osc.wait_for_more("/bci/probability/left", 3)
        assert game.down() == {"a"}
        end()
        wait_for(lambda: not game.down(), "the key to come up")
    assert game.events() == ["+a", "-a"] * len(endings)


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_held_key_is_released_on_exit(programs, service, game, ending):
    process, _ = start(programs, service, "--hold", "left=a", env=game.environment)
    hold_left(service, game)
    process.send_signal(getattr(signal, ending))
    assert process.wait(20) == 0 and not game.down()


class Receiver:
    def __init__(self):
        self.messages = []
        dispatcher = Dispatcher()
        dispatcher.set_default_handler(lambda *message: self.messages.append(message))
        server = BlockingOSCUDPServer(("127.0.0.1", 0), dispatcher)
        self.address = f"localhost:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(60,), daemon=True).start()

    def values(self, address):
        return [message[1:] for message in self.messages if message[0] == address]

    def wait_for_more(self, address, count=1):
        wanted = len(self.values(address)) + count
        wait_for(lambda: len(self.values(address)) >= wanted, address)
        return self.values(address)[-1]


def test_osc_carries_commands_probabilities_and_state_with_no_desktop(programs, service):
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    process, _ = start(programs, service, "--osc", (osc := Receiver()).address, env=environment)
    service.decide({"left": 0.75, "both feet/*": 0.25}, axis=-0.5)
    service.command("左")
    assert osc.wait_for_more("/bci/probability/both%20feet%2F%2A", 2) == (0.25,)
    assert osc.values("/bci/probability/left")[-1] == (0.75,)
    assert osc.values("/bci/axis")[-1] == (-0.5,)
    assert osc.values("/bci/command") == [("左", pytest.approx(0.9))]

    process.send_signal(signal.SIGSTOP)
    service.command("sent while the bridge was held up")
    time.sleep(1.2)  # The length of the hold-up is the input here.
    process.send_signal(signal.SIGCONT)
    osc.wait_for_more("/bci/probability/left", 3)
    assert len(osc.values("/bci/command")) == 1

    service.decide(state="bad_signal")
    wait_for(lambda: ("bad_signal",) in osc.values("/bci/state"), "the state")
    wait_for(lambda: osc.values("/bci/axis")[-1] == (0.0,), "the axis to let go")
    wait_for(lambda: osc.values("/bci/probability/left")[-1] == (0.0,), "the probability to fall")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Say what to send"),
        ({"key": ["left"]}, "LABEL=KEY"),
        ({"hold": ["left="]}, "LABEL=KEY"),
        ({"key": ["left=a"], "hold": ["left=b"]}, "left is given two keys"),
        ({"osc": "127.0.0.1"}, "HOST:PORT"),
        ({"osc": "127.0.0.1:99999"}, "HOST:PORT"),
    ],
)
def test_bad_options_are_refused_with_their_form(arguments, message):
    with pytest.raises(UserError, match=message):
        bridge(**arguments)


def test_an_unknown_key_a_missing_desktop_and_a_missing_extra_are_explained(programs, game, monkeypatch):
    unknown = programs.start("bridge", "--key", "left=spcae", env=game.environment)
    no_desktop = programs.start("bridge", "--key", "left=a", env=os.environ | {"DISPLAY": ""})
    assert "There is no key 'spcae'" in unknown.communicate()[1] and unknown.returncode == 1
    assert "There is no desktop" in no_desktop.communicate()[1]
    monkeypatch.setitem(sys.modules, "pynput", None)
    with pytest.raises(UserError, match=r'pip install "\.\[bridge\]"'):
        bridge(key=["left=a"])
