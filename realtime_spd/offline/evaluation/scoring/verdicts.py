"""Scores in the words that an operator reads."""

import msgspec

from ....interface.feed import Verdict
from ....interface.settings import is_rest
from .budget import likely_range
from .scores import Scores

AT_CHANCE = "This model is no better than chance."
_HELD_OUT = "On held-out data, "
_CHECK = "Check the electrodes and the cues, and record more trials."
_REVERSED = (
    "An AUC so far under 0.5 means that the response has the opposite sign. Either the EEG's polarity is reversed, as "
    "with a Cyton's default pins, or the two classes' markers are swapped."
)
_TOO_WEAK = "The model is better than chance, but too weak for reliable control."
_GOOD = "The model is good enough for feedback."
_FOR_PRACTICE = "The model is good enough for feedback, but not yet for reliable commands."
_USABLE_ACCURACY = 0.7
_USABLE_HIT_RATE = 0.6
_USABLE_AUC = 0.7


def control_verdict(scores: Scores) -> Verdict:
    above_chance = scores.trial_accuracy > scores.chance_bound
    with_rest = ", counting stretches of rest," * any(is_rest(row.label) for row in scores.by_trial)
    text = (
        f"{_HELD_OUT}{scores.accuracy:.0%} of windows and {scores.trial_accuracy:.0%} of {scores.trials} "
        f"trials{with_rest} were right; lucky guessing can reach {scores.chance_bound:.0%}. "
    )
    if not above_chance:
        text += f"{AT_CHANCE} {_CHECK}"
    else:
        text += _control(scores) + _conclusion(scores)
    return _verdict(scores, above_chance, text)


def _conclusion(scores: Scores) -> str:
    if scores.curve and scores.commands.hit_rate >= _USABLE_HIT_RATE:
        return _GOOD
    if scores.balanced_accuracy < _USABLE_ACCURACY:
        return _TOO_WEAK
    return _FOR_PRACTICE if scores.curve else _GOOD


def _control(scores: Scores) -> str:
    commands = scores.commands
    if not scores.curve or not scores.rest_seconds or commands.false_per_minute is None:
        return ""
    low, high = likely_range(commands.false_per_minute, scores.rest_seconds / 60)
    delay = f", after {commands.median_delay:.1f} s" if commands.median_delay else ""
    false = (
        f"about {commands.false_per_minute:.1f} false a minute" if commands.false_per_minute else "no false one seen"
    )
    return (
        f"Expect about {10 * commands.hit_rate:.0f} in 10 commands{delay}, with {false} "
        f"(from {scores.rest_seconds:.0f} s of rest, so anywhere from {low:.1f} to {high:.1f} a minute). "
    )


def event_verdict(scores: Scores, events: str, guessed: float, unsteady_lag: float | None) -> Verdict:
    """`guessed` is the share of selections whose best item was right, however unsure. The lag is in seconds."""
    selections, text = scores.selections, _HELD_OUT
    if scores.auc is not None:
        above_chance, usable = scores.auc > scores.chance_bound, scores.auc >= _USABLE_AUC
        text += f"{scores.windows} {events} gave an AUC of {scores.auc:.2f}; "
        text += f"lucky guessing can reach {scores.chance_bound:.2f}. "
    elif selections:
        above_chance, usable = guessed > scores.chance_bound, scores.trial_accuracy >= _USABLE_HIT_RATE
    else:
        above_chance, usable = scores.accuracy > scores.chance_bound, scores.balanced_accuracy >= _USABLE_ACCURACY
        text += f"{scores.accuracy:.0%} of {scores.windows} {events} were right; "
        text += f"lucky guessing can reach {scores.chance_bound:.0%}. "
    if selections:
        took = f"{selections.seconds:.1f} s" if selections.rounds is None else f"{selections.rounds:.1f} rounds"
        text += f"{selections.accuracy:.0%} of {selections.count} selections were right, after {took} on average. "
    if selections and above_chance and guessed > selections.accuracy + 0.25:
        text += f"Its best guess was right in {guessed:.0%}, but was often too unsure to send. "
    if unsteady_lag:
        text += (
            f"Timing limits this model: the lag from marker to EEG varied by {1000 * unsteady_lag:.0f} ms between "
            "selections. Use one screen, stamp each marker with the frame that showed it, and have the amplifier's "
            "program stamp its samples on LSL's clock. "
        )
    if scores.auc is not None and 0.5 - scores.auc > 2 * (scores.chance_bound - 0.5):
        text += _REVERSED
    else:
        text += f"{AT_CHANCE} {_CHECK}" if not above_chance else _GOOD if usable else _TOO_WEAK
    return _verdict(scores, above_chance, text)


def _verdict(scores: Scores, above_chance: bool, text: str) -> Verdict:
    return Verdict(above_chance, scores.accuracy, scores.trial_accuracy, scores.chance_bound, scores.trials, text)


def qualified(verdict: Verdict, confound: str | None, montage: str | None, held_out: bool) -> Verdict:
    """With what the scores cannot show: that they may be an accident of recording, or why they are at chance."""
    text = verdict.text if held_out else verdict.text.replace(_HELD_OUT, "On these recordings, ")
    if confound and verdict.above_chance:
        text = (
            f"This score can't be trusted: {confound}. Record the classes by turns, in each file. "
            f"For what it is worth, {verdict.accuracy:.0%} of the windows were right."
        )
    elif montage and not verdict.above_chance:
        text = text.replace(_CHECK, f"The likely cause is the montage. {montage}")
    return msgspec.structs.replace(verdict, text=text, trusted=not confound)
