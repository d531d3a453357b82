"""Programs from outside Python that some tests need."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

BROWSER_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
BROWSER_FLAGS += ["--disable-gpu", "--disable-software-rasterizer", "--process-per-site"]  # These save CPU.


def require(found, what):
    if not found:
        assert not os.environ.get("CI"), f"CI needs {what}"
        pytest.skip(f"needs {what}")
    return found


def chromium():
    """The headless shell is the same engine, and draws a page for much less CPU."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser")
    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    return require(found, "Chromium on PATH, or named by CHROMIUM")


@contextmanager
def x_server():
    """Gives the DISPLAY of a new virtual screen."""
    command = [require(shutil.which("Xvfb"), "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()
