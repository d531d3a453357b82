"""A visit in each paradigm, from the pages through the real service to simulated EEG."""

import re

from playwright.sync_api import expect
from scripted import console_of

from .conftest import press

QUICK = "ready = 0.5\nfixation = 0.2\npause = 0.3\npause_jitter = 0\n"


def write_protocol(programs, text):
    (programs.folder / "calibration").mkdir()
    (programs.folder / "calibration" / "quick.toml").write_text(QUICK + text)


def calibrate(operator):
    operator.get_by_label("Protocol").select_option("quick")
    press(operator, "Calibrate")


def test_imagery_from_calibration_to_feedback(programs, visit):
    write_protocol(programs, 'classes = ["left", "right"]\ntrials = 6')
    amplifier = programs.simulate("--speed", 10, "--channels", 8, "--skill", 1, "--no-cues")
    service = programs.serve_here(signal={"bank": [], "hop": 0.16})
    with console_of(service) as url:
        operator, participant = visit(url), visit(url + "participant")
        expect(operator.locator("#head .electrode")).to_have_count(8)
        operator.get_by_label("Participant", exact=True).fill("p1")
        calibrate(operator)
        expect(participant.locator("#text")).to_contain_text("Without moving")
        press(participant, "Start")
        expect(operator.locator("#model-verdict")).to_contain_text("of 12 trials")
        expect(participant.locator("#title")).to_have_text("Ready to try it?")
        first = operator.locator("#model").text_content()
        expect(operator.locator("#models")).to_have_value(first)
        assert "report" in operator.request.get(url + operator.locator("#report").get_attribute("href")[1:]).text()

        operator.locator("#model-panel summary").click()
        operator.get_by_label("Adaptation").select_option("off")
        press(operator, "Save")
        expect(operator.locator("#models")).not_to_have_value(first)
        operator.locator("#models").select_option(first)
        press(operator, "Load")
        expect(operator.locator("#model")).to_have_text(first)
        assert service.do("status")["adaptation"]["mode"] == operator.get_by_label("Adaptation").input_value() == "off"

        operator.get_by_label("Start from").select_option(first)
        calibrate(operator)
        operator.locator("#start").click()
        expect(operator.locator("#blocks")).to_contain_text(re.compile(r"Block 1: \d+ of \d"))
        press(operator, "Cancel")
        expect(participant.locator("#note")).to_contain_text(re.compile(r"cancelled\.\sBlock 1"))
        expect(operator.get_by_label("Adaptation")).to_have_value("off")

        amplifier.kill()
        expect(participant.locator("#trouble")).to_contain_text("no signal")


def test_p300_from_copy_spelling_to_a_free_choice(programs, visit):
    grid = [["H", "E", "L"], ["O", "_", "<"]]
    write_protocol(programs, f'paradigm = "p300"\ngrid = {grid}\ntext = "HELO"\nrounds = 4\ncue = 0.3')
    programs.simulate("--paradigm", "p300", "--skill", 1, "--no-cues")
    service = programs.serve_here(service={"lsl_out": True}, selection={"flash": 0.06, "gap": 0.04})
    with console_of(service) as url:
        operator, participant = visit(url), visit(url + "participant", hz="real")
        expect(operator.locator("#state")).to_contain_text("No model")
        calibrate(operator)
        press(participant, "I understand")
        operator.locator("#start").click()
        operator.close()
        expect(participant.locator("#line")).to_have_text("HELO")
        expect(participant.locator("#title")).to_have_text("Ready to try it?")
        press(participant, "Start")
        expect(participant.locator("#line")).to_have_text("H")
