"""All that another package needs to add a paradigm. docs/python.md explains how, and these names stay compatible."""

from .classifiers.decoder import ClassDecoder, Episode, Examples, Weights
from .classifiers.learner import Learner
from .engine.adaptation.part import Step
from .engine.model import Model
from .engine.paradigm import Paradigm, Parts
from .engine.policy import Belief, Policy
from .engine.task import Task
from .paradigms.selection.history import SignalHistory
from .paradigms.sustained.paradigm import Sustained
from .signal.eeg.stream import Marker
from .signal.eeg.trials import labels_by_marker, marker_key
from .signal.hops import Hop
from .signal.observation import Extractor, Observation, View
from .signal.setup import Setup

__all__ = [
    "Belief",
    "ClassDecoder",
    "Episode",
    "Examples",
    "Extractor",
    "Hop",
    "Learner",
    "Marker",
    "Model",
    "Observation",
    "Paradigm",
    "Parts",
    "Policy",
    "Setup",
    "SignalHistory",
    "Step",
    "Sustained",
    "Task",
    "View",
    "Weights",
    "labels_by_marker",
    "marker_key",
]
