"""The communicator without its page: boards, prediction, the text and its files."""

import os
import shlex
import shutil
from pathlib import Path

import pytest
from scipy.io import wavfile

from realtime_spd import UserError
from realtime_spd.apps.communicator import notebook
from realtime_spd.apps.communicator.board import SHIPPED, Item, read_boards
from realtime_spd.apps.communicator.chime import chime, why_silent
from realtime_spd.apps.communicator.conversation import Conversation

RUSSIAN = Path(__file__).parents[2] / "examples" / "boards" / "ru"


@pytest.fixture
def talk(tmp_path):
    return Conversation(tmp_path)


def choose(talk, *names):
    """Gives the text afterwards."""
    for name in names:
        assert name in talk.offer.items, f"{name} is not among {list(talk.offer.items)}"
        talk.choose(name)
    return talk.notebook.text


def words(talk):
    return [item.text for item in talk.offer.items.values() if item.action == "word"]


def test_letters_words_and_phrases_are_written_deleted_and_spoken(talk):
    assert choose(talk, "I", "Space", *"AM", "Space", *"THIRS", "THIRSTY", ".") == "I AM THIRSTY. "
    assert choose(talk, "X", "Delete", "Delete word") == "I AM "
    assert choose(talk, "Undo") == "I AM THIRSTY. " and talk.choose("Speak") == "I AM THIRSTY."
    assert choose(talk, "Clear") == "" and choose(talk, "Undo") == "I AM THIRSTY. "
    choose(talk, "Clear", "More", "Yes and no")
    assert talk.choose("Yes， please") == "Yes, please." and talk.offer.prior is None
    assert choose(talk, "Letters", *"NO，", "Numbers", *"3.5") == "NO, 3.5"


def test_a_stop_after_a_number_gets_its_space_unless_a_digit_follows_at_once(talk):
    assert (
        choose(talk, "Numbers", *"3.") == "3. " and choose(talk, "Space", *"4，5?6.", "Letters", "A") == "3. 4,5? 6. A"
    )


def test_a_spoken_phrase_leaves_the_draft_alone_and_is_shown_until_more_is_written(talk):
    choose(talk, "I", "Space", *"WAN", "More")
    assert talk.choose("Wait") == talk.said == talk.notebook.history[-1] == "Please wait, I am writing."
    assert choose(talk, "Letters", "T") == "I WANT" and not talk.said


def test_the_carer_who_was_called_can_read_the_phrase_that_came_before_the_call(talk):
    choose(talk, "More", "Pain", "Letters", "Call", "Sleep")
    talk.adjust(calling=False)
    assert talk.said == "I am in pain."


def test_a_call_is_ended_only_by_a_carer_or_by_its_own_key_far_from_call(talk):
    assert "✕ Call" not in talk.offer.items
    for name in ("Call", "Call", "Call", "Call", "W", "Undo"):
        choose(talk, name)
        assert talk.notebook.state.calling
    assert talk.offer.rows[0] == ["✕ Call"] and talk.offer.rows[-1][-1] == "Call"
    choose(talk, "✕ Call")
    assert not talk.notebook.state.calling
    choose(talk, "Call", "Sleep")
    talk.adjust(calling=False)
    assert not talk.notebook.state.calling and not talk.notebook.state.asleep


def test_boards_that_lead_only_to_each_other_are_named_and_trap_nobody(talk, tmp_path):
    boards = tmp_path / "boards" / "en"
    (boards / "phrases.txt").write_text("a | Two = {board two}")
    (boards / "two.txt").write_text("b | One = {board phrases}")
    again = Conversation(tmp_path)
    assert "phrases.txt has no way out" in again.problems[0]
    assert choose(again, "More", "Two", "b", "Call", "← letters", "A") == "bA" and again.notebook.state.calling


@pytest.mark.parametrize("items", [2, 64])
def test_a_board_with_no_way_to_call_gets_one_even_if_it_is_full(talk, tmp_path, items):
    (tmp_path / "boards" / "en" / "letters.txt").write_text("|".join(map(str, range(items))))
    talk.refresh()
    choose(talk, "Call")
    assert talk.notebook.state.calling and len(talk.offer.items) <= 64
    choose(talk, "✕ Call")


def test_nothing_that_an_unnamed_person_writes_is_stored_and_they_see_nobody_elses(talk, tmp_path):
    choose(talk, *"ZORBEK", "Speak", "More")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    unnamed = Conversation(tmp_path, stored=False)
    assert choose(unnamed, "Z") == "Z" and "ZORBEK" not in words(unnamed)
    choose(unnamed, *"IPX", "Speak", "Clear", "Z", "Call")
    assert "ZIPX" in words(unnamed) and before == {path: path.read_bytes() for path in tmp_path.glob("*.*")}


@pytest.mark.parametrize("blocked", ["text.txt", "history.txt", "state.json"])
def test_a_file_that_cannot_be_read_holds_up_neither_the_person_nor_the_other_files(tmp_path, blocked):
    (tmp_path / blocked).mkdir()
    choose(talk := Conversation(tmp_path), *"HI", "Speak", "Call")
    saved = {"text.txt": "HI", "history.txt": "\tHI", "state.json": '"calling":true'}
    assert all(content in (tmp_path / name).read_text() for name, content in saved.items() if name != blocked)
    assert len(talk.problems) == 1 and blocked in talk.problems[0]
    (tmp_path / blocked).rmdir()
    talk.refresh()
    assert not talk.problems and saved[blocked] in (tmp_path / blocked).read_text()


def test_the_console_plays_the_call_through_the_systems_player(tmp_path, monkeypatch):
    import playsound3

    (player := tmp_path / "afplay").write_text(f'#!/bin/sh\ncp "$1" {shlex.quote(str(tmp_path / "heard.wav"))}\n')
    player.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(playsound3.playsound3, "DEFAULT_BACKEND", "afplay")
    chime()
    rate, sound = wavfile.read(tmp_path / "heard.wav")
    assert len(sound) == rate and sound.max() > 25000
    player.write_text("#!/bin/sh\nexit 1\n")
    with pytest.raises(OSError, match="status 1"):
        chime()
    monkeypatch.setattr(playsound3, "AVAILABLE_BACKENDS", [])
    assert "Install" in why_silent()


def test_a_damaged_state_is_set_aside(tmp_path):
    (tmp_path / "state.json").write_text('{"pause": ')
    assert choose(talk := Conversation(tmp_path), "A") == "A" and "state-old.json" in talk.problems[0]


def speaking(talk, language, letters):
    (folder := talk.notebook.folder / "boards" / language).mkdir(exist_ok=True)
    (folder / "letters.txt").write_text(f"{'{word} | ' * 8}\n{' | '.join(dict.fromkeys(letters))}", "utf-8")
    talk.adjust(language=language)
    choose(talk, *letters)
    return words(talk)


@pytest.mark.parametrize(
    ("language", "letters", "coarse"), [("en", "FUC", "FUCK"), ("en", "NIGG", "NIGG"), ("de", "NEG", "NEGER")]
)
def test_obscenities_and_slurs_are_offered_only_once_the_person_has_written_them(talk, language, letters, coarse):
    assert not [word for word in speaking(talk, language, letters) if coarse in word]
    talk.notebook.text = f"{coarse}S"
    (talk.notebook.folder / "boards" / language / "letters.txt").write_text("{word} | a | B | C | {speak}")
    talk.refresh()
    choose(talk, "Speak")
    talk.notebook.text = letters
    talk.refresh()
    assert words(talk) == [f"{coarse}S"]


@pytest.mark.parametrize(
    ("language", "letters", "word"),
    [
        ("de", "wei", "weiß"),
        ("de", "STRAß", "STRAßE"),
        ("de", "mus", "muss"),
        ("de-CH", "wei", "weiss"),
        ("tr", "İST", "İSTİYORUM"),
        ("tr", "IŞ", "IŞIK"),
        ("el", "όμ", "όμως"),
        ("no", "ikk", "ikke"),
    ],
)
def test_words_are_offered_in_their_own_spelling(talk, language, letters, word):
    assert word in speaking(talk, language, letters) and not talk.problems


@pytest.mark.parametrize("language", ["cy", "eu", "af"])
def test_a_language_is_never_given_its_neighbours_words(talk, language):
    assert not speaking(talk, language, "es") and "no word list" in talk.problems[0]


def test_everything_is_back_after_a_crash_and_a_cleared_text_is_in_the_history(talk, tmp_path):
    choose(talk, *"HI", "Clear", *"YOU", "More", "Call", "Sleep")
    again = Conversation(tmp_path).notebook
    assert (again.text, again.state.board, again.state.calling, again.state.asleep) == ("YOU", "phrases", True, True)
    assert (tmp_path / "text.txt").read_text() == "YOU" and (tmp_path / "history.txt").read_text().endswith("\tHI\n")


def test_the_files_of_version_1_open(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "talk-v1", tmp_path / "talk")
    talk = Conversation(tmp_path / "talk")
    assert not talk.problems and talk.notebook.state.pause == 3 and words(talk)[0] == "zorbek"
    assert choose(talk, "Yes") == "hallo Ja, bitte "


def test_text_that_cannot_be_saved_is_kept_and_saved_later(talk, tmp_path, monkeypatch):
    def full(path, _):
        raise UserError(f"Cannot write {path}: No space left on device.")

    with monkeypatch.context() as patch:
        patch.setattr(notebook, "replace_file", full)
        assert choose(talk, *"HI") == "HI" and "not being saved" in talk.problems[0]
    talk.refresh()
    assert not talk.problems and (tmp_path / "text.txt").read_text() == "HI"
    (tmp_path / "text.txt").write_text("HIGH\n")
    talk.refresh()
    assert choose(talk, "S") == "HIGHS"


def test_the_prior_favours_what_is_likely_and_keeps_the_rest_within_reach(talk):
    choose(talk, "Q")
    assert talk.offer.prior["U"] > 10 * talk.offer.prior["X"] and "QUESTION" in words(talk)
    for name in "UESTIOZZ":
        prior = talk.offer.prior
        assert 0.99 < sum(prior.values()) <= 1 and prior["Delete"] >= 0.06 and min(prior.values()) > 0.19 / len(prior)
        choose(talk, name)


def test_the_persons_own_words_are_learned_for_them_alone(talk, tmp_path):
    assert choose(talk, "Z") and "ZORBEK" not in words(talk)
    choose(talk, "Delete", *"ASK", "Space", *"ZORBEK", "Speak", "Clear")
    for person, knows in ((talk, True), (Conversation(tmp_path), True), (Conversation(tmp_path / "other"), False)):
        person.notebook.text = ""
        assert choose(person, *"ASK", "Space") and ("ZORBEK" in words(person)) == knows


def test_it_sleeps_when_nobody_attends_and_wakes_only_at_three_steps_in_a_row(talk):
    for seconds in (25, 25):
        talk.miss(seconds)
    choose(talk, "A")
    for seconds in (25, 25, 25):
        assert not talk.notebook.state.asleep
        talk.miss(seconds)
    assert list(talk.offer.items) == ["wake 1"]
    for spoiler in (lambda: talk.choose("nothing 3"), lambda: talk.choose("B"), lambda: (talk.miss(5), talk.miss(5))):
        choose(talk, "wake 1", "wake 2")
        spoiler()
    assert choose(talk, "wake 1", "wake 2", "wake 3", "B") == "AB"


@pytest.mark.parametrize(("language", "letters", "word"), [("de", "MÜ", "MÜSSEN"), ("ru", "СПАС", "СПАСИБО")])
def test_other_languages_write_and_predict(talk, tmp_path, language, letters, word):
    shutil.copytree(RUSSIAN, tmp_path / "boards" / "ru")
    talk.adjust(language=language)
    assert choose(talk, *letters, word) == f"{word} " and not talk.problems


def test_a_language_with_no_word_list_still_writes_and_an_unknown_one_is_refused(talk, tmp_path):
    shutil.copytree(RUSSIAN, tmp_path / "boards" / "my board")
    talk.adjust(language="my board")
    assert choose(talk, "Я") == "Я" and "no word list" in talk.problems[0]
    with pytest.raises(UserError, match="The languages are de, en, my board"):
        talk.adjust(language="../..")


@pytest.mark.parametrize("folder", [*SHIPPED.iterdir(), RUSSIAN], ids=lambda folder: folder.name)
def test_every_shipped_board_can_call_and_sleep(folder):
    for board in read_boards(folder).values():
        assert {"call", "sleep"} <= {item.action for row in board for item in row if item}


@pytest.mark.parametrize(
    "content",
    [
        b"a | = | Yes = Yes, please\nBack = {delete word}",
        b"\xef\xbb\xbfVersion = 1\r\n\r\n a|=|Yes=Yes, please |\r\n\r\nBack = { Delete  Word }\r\n",
        b"# Pasted from a spreadsheet\na\t=\tYes = Yes, please\nBack = {delete word}\t\t",
    ],
)
def test_a_board_reads_the_same_however_it_was_typed(tmp_path, content):
    (tmp_path / "Letters.TXT").write_bytes(content)
    first = [Item("a", "write", "a"), Item("=", "write", "="), Item("Yes", "write", "Yes, please")]
    assert read_boards(tmp_path) == {"letters": [first, [Item("Back", "delete word")]]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Say = {spek}", r"line 3: There is no action \{spek\}. The actions are"),
        ("Say = {speak", "line 3: .* Write an item as in"),
        ("{speak} {clear}", "line 3: .* put | between items"),
        ("Go = {board fod}", "line 3: There is no board fod. Add the file fod.txt"),
        ("c | a", "line 3: a is already on line 2"),
        ("Yes =", "line 3: Yes = lacks one side"),
        ("I would like a glass of water, if you would be so kind", "line 3: .* Give it a face"),
        ("|".join(map(str, range(63))), "line 3: A board holds at most 64"),
        ("version = 2", "line 3: This program reads boards of version 1"),
        ("c", r"has no way out. Add an item such as: Back = \{board letters\}"),
        ("\udce4", "not UTF-8 text. Save it as UTF-8"),
    ],
)
def test_a_mistake_in_a_board_names_its_line_and_the_last_good_boards_stay(talk, tmp_path, line, message):
    (tmp_path / "boards" / "en" / "mine.txt").write_text(f"# Mine\na | b\n{line}", errors="surrogateescape")
    with pytest.raises(UserError, match=rf"mine\.txt.*{message}"):
        read_boards(tmp_path / "boards" / "en")
    assert choose(talk, "A", "B") == "AB" and "mine.txt" in talk.problems[0]


def test_a_faulty_board_silences_nobody_after_a_restart(talk, tmp_path):
    (boards := tmp_path / "boards" / "en").joinpath("new.txt").touch()
    (boards / "letters.txt").write_text("a | a")
    (boards / "phrases.txt").write_text("Mine = {say My own.} | Letters = {board letters}")
    again = Conversation(tmp_path)
    assert choose(again, "A", "More", "Mine") == "A" and again.said == "My own."
    assert "letters.txt, line 1" in again.problems[0]


def test_a_history_that_is_damaged_or_cannot_be_saved_costs_no_text(tmp_path, monkeypatch):
    def all_but_history(path, content, replace=notebook.replace_file):
        if path.name == "history.txt":
            raise UserError("No space left on device.")
        replace(path, content)

    (tmp_path / "history.txt").write_bytes("2026-01-01 10:00\tMÜ".encode()[:-1])
    talk = Conversation(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(notebook, "replace_file", all_but_history)
        choose(talk, "H", "Speak", "I", "Clear")
        assert (tmp_path / "text.txt").read_text() == "HI" and talk.problems
    talk.refresh()
    assert Conversation(tmp_path).notebook.history[1:] == ["H", "HI"] and not (tmp_path / "text.txt").read_text()


def test_no_text_is_lost_when_its_file_is_removed_or_edited(talk, tmp_path):
    choose(talk, *"HEL")
    (tmp_path / "text.txt").unlink()
    talk.refresh()
    assert (tmp_path / "text.txt").read_text() == "HEL"
    (tmp_path / "text.txt").write_text("FROM A CARER")
    talk.refresh()
    assert talk.notebook.text == "FROM A CARER" and choose(talk, "Undo") == "HEL"
    assert Conversation(tmp_path).notebook.history == ["HEL", "FROM A CARER"]


def test_a_text_that_was_saved_in_another_encoding_is_set_aside_and_saving_goes_on(talk, tmp_path):
    choose(talk, "H")
    (tmp_path / "text.txt").write_bytes("Hä".encode("cp1252"))
    assert choose(talk, "I", "Speak", "A") == Conversation(tmp_path).notebook.text == "HIA"
    assert (tmp_path / "text-old.txt").read_text("cp1252") == "Hä" and "text-old.txt" in talk.problems[0]


@pytest.mark.parametrize(
    ("encoding", "said", "readable"),
    [("utf-16", "ПРИВЕТ МИР", []), ("utf-16-le", "HELLO", []), ("cp1252", "GRÜSS DICH", ["GR\ufffdSS DICH"])],
)
def test_a_history_in_another_encoding_is_kept_whole_and_not_mixed_with_new_lines(tmp_path, encoding, said, readable):
    (tmp_path / "history.txt").write_text(earlier := f"2026-01-01 10:00\t{said}\n", encoding)
    choose(talk := Conversation(tmp_path), *"HI", "Speak")
    assert (tmp_path / "history-old.txt").read_text(encoding) == earlier and "history-old.txt" in talk.problems[0]
    lines = (tmp_path / "history.txt").read_text("utf-8").splitlines()
    assert [line.split("\t")[1] for line in lines] == [*readable, "HI"]
