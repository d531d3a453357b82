"""The timing check, live. The measurement itself is tested in offline/."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect
from scripted import clock
from tools import require

from .conftest import accept, press


def diode(service, delay):
    """The replies of an amplifier whose photodiode sees each of the page's markers after this delay."""

    def reply(request):
        markers = [{"time": each["time"], "text": each["marker"]} for each in service.asked("mark")]
        times = np.arange(round(250 * (clock() - 5)), round(250 * (clock() - 0.1))) / 250
        times = times[times > (request["since"] or 0)]
        values = np.searchsorted([each["time"] + delay for each in markers], times) % 2
        return {"channel": "AUX", "rate": 250, "times": times.tolist(), "values": values.tolist(), "markers": markers}

    return reply


def test_the_page_flashes_behind_the_warning_and_shows_the_delay_the_verdicts_and_a_plot(service, url, visit):
    service.replies["channels"] = {"channels": [{"name": "Oz", "eeg": True}, {"name": "AUX", "eeg": False}]}
    service.replies["samples"] = {"ok": False, "error": "There is no signal."}
    page = visit(url + "timing?seconds=3", hz="real")
    expect(page.get_by_label("channel")).to_have_value("AUX")
    press(page, "Measure")
    expect(page.get_by_role("alertdialog")).to_be_visible()
    assert not service.markers()
    accept(page, start=False)
    expect(page.locator("#notice")).to_have_text("There is no signal.")

    service.replies["samples"] = diode(service, 0.042)
    press(page, "Measure")
    expect(page.locator("#plot")).to_be_visible()
    assert float(re.search(r"delay of (\S+) ms", page.locator("#summary").text_content())[1]) == pytest.approx(
        42, abs=4
    )
    expect(page.locator("#verdicts .good")).to_contain_text(["c-VEP", "P300", "SSVEP"])


def test_the_command_measures_the_real_pages_pixels(playwright, tmp_path):
    require(shutil.which("Xvfb") and shutil.which("chromium"), "Xvfb and Chromium")
    from flash_timing import measure

    result = measure(playwright.chromium, 5, tmp_path / "plot.png")
    assert result["watched"] == "the patch" and result["delay_ms"] > 0 and (tmp_path / "plot.png").is_file()
    assert result["flashes"] - result["missing"] >= 10
