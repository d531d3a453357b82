"""Scikit-learn classifiers on SPD matrices, and the table of their names."""

from typing import Any

import msgspec

from ..interface.settings import DecodingSettings
from .base import Classifier
from .custom import Custom
from .fgmdrm import FgMDRM
from .mdrm import MDRM
from .rjdrdl import RJDRDL
from .tslda import TSLDA

BUILT_IN: dict[str, type[Classifier]] = {"tslda": TSLDA, "mdrm": MDRM, "fgmdrm": FgMDRM, "rjdrdl": RJDRDL}
CLASSIFIERS = BUILT_IN | {"custom": Custom}

__all__ = ["BUILT_IN", "CLASSIFIERS", "MDRM", "RJDRDL", "TSLDA", "Classifier", "FgMDRM", "can_learn", "new_classifier"]


def new_classifier(settings: DecodingSettings, estimator: Any = None) -> Classifier:
    """An unfitted classifier for recentered matrices. A settings table named after it holds its arguments."""
    table = getattr(settings, settings.decoder, None)
    classifier = CLASSIFIERS[settings.decoder](**(msgspec.structs.asdict(table) if table else {}))
    known = classifier.get_params(deep=False)
    return classifier.set_params(
        **{k: v for k, v in (("centered", True), ("estimator", estimator), ("takes", settings.takes)) if k in known}
    )


def can_learn(decoder: str, estimator: Any = None) -> bool:
    """Whether this decoder, or the user's own estimator in its place, can move its classes in use."""
    return Custom(estimator).adapts if decoder == "custom" else BUILT_IN[decoder]().adapts
