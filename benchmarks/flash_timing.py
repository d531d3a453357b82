"""How well the page stamps its stimuli, with one core kept busy: python benchmarks/flash_timing.py [p300|cvep]

It runs a calibration of simulated EEG through the real service and console, in Chromium on a virtual screen, and
compares each stamp that the service got with its frame's time, and with when its pixels reached the X server.
It needs Linux, Chromium, Xvfb and the `dev` extra.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from contextlib import ExitStack, chdir
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from tables import print_table
from Xlib import X, display

from realtime_spd import Client
from realtime_spd.io.lsl.library import clock, private_config, pylsl, use_config

# Each paradigm's protocol, and whether a marker lights the photodiode's patch.
PARADIGMS = {
    "p300": ('text = "ABCDE"\nrounds = 8', lambda marker: marker.startswith("flash:")),
    "cvep": ('text = "ABCDE"\nimagery = 8', lambda marker: "A" in marker.removeprefix("light:").split(",")),
}
FLASHES = 400
OURS = [sys.executable, "-m", "realtime_spd"]
# The time since 1970 of each frame in which the patch lit. It goes by the wall clock, and so not by the page's sync.
WATCH_FRAMES = """() => {
  const patch = document.getElementById("photodiode");
  window.onsets = [];
  const note = () => patch.className && onsets.push((performance.timeOrigin + document.timeline.currentTime) / 1000);
  new MutationObserver(note).observe(patch, { attributeFilter: ["class"] });
  return [screenX + 20, screenY + outerHeight - innerHeight + 20];
}"""


def start(stack, *command):
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
    stack.callback(process.terminate)
    return lambda: process.stdout.readline().decode()


def watch_pixel(screen, place, rises, stop):
    """A photodiode in software."""
    root, was_lit = display.Display(screen).screen().root, False
    while not stop.wait(0.0005):
        lit = root.get_image(*place, 1, 1, X.ZPixmap, 0xFFFFFF).data[:3] in (b"\xff\xff\xff", "\xff\xff\xff")
        if lit and not was_lit:
            rises.append(clock())
        was_lit = lit


def measure(stack, paradigm):
    """The flashes' stamps, their frames' times, and when pixels lit."""
    screen = ":" + start(stack, "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x800x24")().strip()
    start(stack, *OURS, "simulate", "--paradigm", paradigm, "--name", "Amp")
    greeting = start(stack, *OURS, "serve", "--pub", "tcp://127.0.0.1:*", "--control", "tcp://127.0.0.1:*")()
    pub, control = re.findall(r"tcp://\S+", greeting)
    url = re.search(r"http://\S+", start(stack, *OURS, "console", "--port", "0", "--pub", pub, "--control", control)())
    client = stack.enter_context(Client(pub, control))
    markers = pylsl.StreamInlet(pylsl.resolve_byprop("name", "Amp-cues", timeout=60)[0])
    markers.open_stream(30)
    while not (status := client.status()) or status.state != "idle":
        time.sleep(0.1)
    client.request("calibrate", protocol="timing", wait=True, force=True)

    browser = stack.enter_context(sync_playwright()).chromium.launch(
        executable_path=shutil.which("chromium"), headless=False, env=os.environ | {"DISPLAY": screen}
    )
    page = stack.enter_context(browser).new_page(no_viewport=True)
    page.goto(url[0] + "participant?photodiode")
    page.get_by_role("button", name="I understand").click()
    rises, stop = [], threading.Event()
    watcher = threading.Thread(target=watch_pixel, args=(screen, page.evaluate(WATCH_FRAMES), rises, stop))
    watcher.start()
    stack.callback(watcher.join)
    stack.callback(stop.set)
    start(stack, sys.executable, "-c", "while True: pass")
    page.get_by_role("button", name="Start").click()

    stamps, was_lit = [], False
    while len(stamps) < FLASHES:
        marker, stamp = markers.pull_sample(60)
        lit = PARADIGMS[paradigm][1](marker[0])
        stamps += [stamp] * (lit and not was_lit)
        was_lit = lit and paradigm == "cvep"  # A flash has no marker at its end.
    time.sleep(0.5)
    return np.array(stamps), np.array(page.evaluate("onsets")[:FLASHES]) + clock() - time.time(), np.array(rises)


def nearest(times, wanted):
    """How far the nearest of `times` lies after each wanted one."""
    differences = times - wanted[:, None]
    return differences[np.arange(len(wanted)), np.abs(differences).argmin(axis=1)]


def row(errors):
    off = np.abs(errors - np.median(errors))
    return [str(len(errors)), *(1000 * each for each in (np.median(errors), errors.std(), np.quantile(off, 0.99)))]


def main(paradigm="p300"):
    with tempfile.TemporaryDirectory() as folder, chdir(folder), ExitStack() as stack:
        (config := Path(folder, "lsl_api.cfg")).write_text(private_config(f"timing-{uuid.uuid4().hex}"))
        os.environ["LSLAPICFG"] = str(config)
        use_config()
        Path("calibration").mkdir()
        Path("calibration", "timing.toml").write_text(f'paradigm = "{paradigm}"\nready = 3\n{PARADIGMS[paradigm][0]}')
        stamps, frames, rises = measure(stack, paradigm)
    # A code's flashes come closer together than the lag is long, so the usual lag is found first.
    usual = max(np.arange(0, 0.15, 0.002), key=lambda lag: (np.abs(nearest(rises, stamps + lag)) < 0.006).sum())
    lags = usual + nearest(rises, stamps + usual)
    seen = np.abs(lags - usual) < np.diff(stamps).min() / 2
    rows = {"Its frame's timestamp": row(frames - stamps), "Its pixels, at the X server": row(lags[seen])}
    columns = ["Flashes", "Median (ms)", "Jitter, as SD (ms)", "99% are within (ms)"]
    print_table("From a flash's stamp to", columns, rows, ".1f")


if __name__ == "__main__":
    main(*sys.argv[1:2])
