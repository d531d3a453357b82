import runpy
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np
import pylsl
import pytest
import zmq
from scripted import Cable, ScriptedService
from tools import require

EXAMPLES = Path(__file__).parents[1] / "examples"
JSON_LIBRARY = Path("/usr/lib/cli/Newtonsoft.Json-5.0/Newtonsoft.Json.dll")


@pytest.fixture(scope="module")
def unity(tmp_path_factory):
    require(shutil.which("mcs") and JSON_LIBRARY.exists(), "mono-mcs and libnewtonsoft-json5.0-cil")
    libzmq = require(next(Path(zmq.__file__).parents[1].glob("pyzmq.libs/libzmq*"), None), "pyzmq's own libzmq")
    player = tmp_path_factory.mktemp("unity") / "player.exe"
    sources = [*(EXAMPLES / "unity").glob("*.cs"), Path(__file__).with_name("unity_stand_ins.cs")]
    subprocess.run(["mcs", "-warnaserror", f"-r:{JSON_LIBRARY}", f"-out:{player}", *sources], check=True)
    mapping = f'<configuration><dllmap dll="zmq" target={quoteattr(str(libzmq))}/></configuration>'
    player.with_suffix(".exe.config").write_text(mapping)
    return ["mono", player]


@pytest.fixture
def node():
    require((EXAMPLES / "node" / "node_modules").is_dir(), "`npm install` in examples/node")
    return [require(shutil.which("node"), "Node"), EXAMPLES / "node" / "subscriber.mjs"]


@pytest.fixture
def python():
    return [sys.executable, EXAMPLES / "game_loop.py"]


def read_until(client, start):
    """The lines up to one that starts so."""
    lines = []
    watchdog = threading.Timer(40, client.kill)
    watchdog.start()
    while (line := client.stdout.readline()) and not line.startswith(start):
        lines.append(line.strip())
    watchdog.cancel()
    assert line, f"no {start!r} after {lines}: {client.stderr.read()}"
    return lines


@pytest.mark.parametrize("language", ["python", "node", "unity"])
def test_the_example_shows_commands_and_comes_back_from_a_dead_link(programs, request, language):
    with ScriptedService() as service, Cable(service.pub) as cable:
        addresses = [cable.address, *[service.control] * (language == "python")]
        client = programs.spawn(*request.getfixturevalue(language), *addresses, stdin=subprocess.PIPE)
        service.decide({"left": 0.9, "right": 0.1}, axis=-0.8)
        read_until(client, "decoding")
        cable.cut()
        read_until(client, "service lost")
        read_until(client, "decoding")
        service.command("left")
        read_until(client, "command left")
        if language == "python":
            service.wait_for("mark", marker="meant:right")
        service.decide(state="bad_signal")
        read_until(client, "bad_signal")


def test_unity_fires_no_stale_command_and_leaves_netmq_up_until_it_quits(programs, unity):
    def order(what):
        print(what, file=player.stdin, flush=True)

    with ScriptedService() as service:
        player = programs.spawn(*unity, service.pub, stdin=subprocess.PIPE)
        read_until(player, "warming_up")
        order("blur")
        read_until(player, "did blur")
        service.command("stale")
        time.sleep(0.7)  # How long the window is without focus is the input here.
        service.decide({"left": 0.9, "right": 0.1}, axis=-0.8)
        read_until(player, "decoding")
        order("focus")
        service.command("fresh")
        assert "command stale" not in read_until(player, "command fresh")
        order("disable")
        order("enable")
        assert "NetMQ shut down" not in read_until(player, "did enable") + read_until(player, "decoding")
        order("quit")
        read_until(player, "NetMQ shut down")
        assert player.wait(20) == 0


def test_the_lsl_example_stamps_each_flash_with_when_it_was_shown():
    main = runpy.run_path(str(EXAMPLES / "lsl_flashes.py"))["main"]
    shown = []

    def show(lit):
        shown.append((lit, pylsl.local_clock()))
        time.sleep(0.002)
        return shown[-1][1]

    main.__globals__.update(show=show, ROUNDS=2, FLASH_SECONDS=0, GAP_SECONDS=0, BETWEEN_SECONDS=0.3, READY_SECONDS=0)
    (example := threading.Thread(target=main, args=("hi",), daemon=True)).start()
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "Flashes", timeout=30)[0], recover=False)
    markers = [(sample[0], stamp) for sample, stamp in (inlet.pull_sample(30) for _ in range(51))]
    example.join(30)
    assert [markers[0][0], markers[25][0], markers[50][0]] == ["attend:H", "attend:I", "end"]
    flashes = [(text.removeprefix("flash:").replace(",", ""), stamp) for text, stamp in markers[1:25] + markers[26:50]]
    assert flashes == [each for each in shown if each[0]]
    assert sum("H" in lit for lit, _ in flashes[:24]) == 4


def test_the_lsl_example_for_codes_marks_each_frame_with_codes_that_differ_at_every_shift():
    main = runpy.run_path(str(EXAMPLES / "lsl_codes.py"))["main"]
    main.__globals__.update(FRAME_SECONDS=0, FRAMES=126, BETWEEN_SECONDS=0.3, READY_SECONDS=0)
    (example := threading.Thread(target=main, args=("up",), daemon=True)).start()
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "Codes", timeout=30)[0], recover=False)
    first, *frames, dark, last = (inlet.pull_sample(30)[0][0] for _ in range(129))
    example.join(30)
    assert (first, dark, last) == ("attend:up", "light:", "end")
    lit = [frame.removeprefix("light:").split(",") for frame in frames]
    up, down = (np.array([2 * (item in each) - 1 for each in lit]) for item in ("up", "down"))
    assert up.sum() == down.sum() == 0 and max(abs(up @ np.roll(down, shift)) for shift in range(126)) <= 34
