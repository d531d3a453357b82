"""From the page's markers to its pixels, as `timing` measures it: python benchmarks/flash_timing.py [SECONDS]

Chromium draws the timing check on a virtual screen, and a pixel of that screen stands in for the photodiode. It needs
Linux, Chromium, Xvfb and the `dev` extra.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import uuid
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import sync_playwright
from Xlib import X, display

from realtime_spd.io.lsl.library import clock, private_config, pylsl, use_config

RATE = 500
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MIDDLE_OF_PATCH = """() => {
  const { x, y, width, height } = document.getElementById("patch").getBoundingClientRect();
  return [screenX + x + width / 2, screenY + outerHeight - innerHeight + y + height / 2].map(Math.round);
}"""


class PixelAmplifier(threading.Thread):
    """An LSL amplifier whose channel Diode is the brightness of the screen's pixel at `place`."""

    def __init__(self, screen):
        super().__init__()
        self.name, self.place, self.stop = f"pixels-{uuid.uuid4().hex[:6]}", (0, 0), threading.Event()
        info = pylsl.StreamInfo(self.name, "EEG", 3, RATE, "float32", self.name)
        info.set_channel_labels(["O1", "O2", "Diode"])
        info.set_channel_types(["EEG", "EEG", "AUX"])
        self._outlet, self._root = pylsl.StreamOutlet(info), display.Display(screen).screen().root

    def run(self):
        due = clock()
        while not self.stop.wait(max(0, due - clock())):
            pixel = self._root.get_image(*self.place, 1, 1, X.ZPixmap, 0xFFFFFF).data
            light, now = pixel[0] if isinstance(pixel, bytes) else ord(pixel[0]), clock()
            while due <= now:
                self._outlet.push_sample([0, 0, light], due)
                due += 1 / RATE


def start(stack, *command, **options):
    process = stack.enter_context(subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, text=True, **options))
    stack.callback(process.terminate)
    return process


def measure(chromium, seconds, plot):
    """What `timing --json` prints. `chromium` is Playwright's."""
    with ExitStack() as stack:
        server = start(stack, "Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-screen", 0, "1000x700x24")
        screen = f":{int(server.stdout.readline())}"
        (amplifier := PixelAmplifier(screen)).start()
        stack.callback(amplifier.join)
        stack.callback(amplifier.stop.set)
        command = [sys.executable, "-m", "realtime_spd", "timing", "--channel", "diode", "--stream", amplifier.name]
        options = ["--seconds", seconds, "--plot", plot, "--json", "--no-browser"]
        timing = start(stack, *command, *options, stderr=subprocess.PIPE, cwd=plot.parent)
        address = next(found[0] for line in timing.stderr if (found := re.search(r"http://\S+", line)))

        where = {"executable_path": shutil.which("chromium"), "env": os.environ | {"DISPLAY": screen}}
        browser = stack.enter_context(chromium.launch(headless=False, args=[*QUIET, "--disable-gpu"], **where))
        (page := browser.new_page(no_viewport=True)).goto(address)
        page.get_by_role("button", name="Measure").click()
        amplifier.place = page.evaluate(MIDDLE_OF_PATCH)
        page.get_by_role("button", name="I understand").click()
        output, errors = timing.communicate(timeout=seconds + 90)
        assert timing.returncode == 0, errors
        return json.loads(output)


def main(seconds="60"):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        (config := Path(folder, "lsl_api.cfg")).write_text(private_config(f"timing-{uuid.uuid4().hex}"))
        os.environ["LSLAPICFG"] = str(config)
        use_config()
        print(measure(playwright.chromium, float(seconds), Path(folder, "timing.png"))["summary"])


if __name__ == "__main__":
    main(*sys.argv[1:2])
