"""From each old version of the model file to the next. Only data is migrated: every model decides by today's rules."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...classifiers.decoder import prefixed, under
from ...engine.model import checksum
from ...geometry import Array, from_upper, logm
from ...paradigms.p300.toeplitz import ToeplitzLDA
from ...signal.eeg.flashes import target_label

Info = dict[str, Any]
Arrays = dict[str, Array]

# Version 2 did not store how much it was trained on, so a usual calibration stands in.
_USUAL_TRIALS, _USUAL_TARGET_FLASHES = 20.0, 150.0
_SCORE_CORRELATION = 0.7  # Between P300's two scores, which version 2 did not store either.


def upgraded(info: Info, arrays: Arrays, version: int, model_id: str) -> tuple[Info, Arrays]:
    """The id is a checksum of the arrays as they were written, so it is checked first, and then kept."""
    if _checksum(info, arrays) != model_id:
        raise ValueError("its contents do not match its checksum")
    for upgrade in _UPGRADES[version - 1 :]:
        info, arrays = upgrade(info, arrays)
    return info | {"kept_ids": {_checksum(info, arrays): model_id}}, arrays


def _checksum(info: Info, arrays: Arrays) -> str:
    return checksum(info["channels"], info["rate"], list(info["class_markers"]), arrays)


def _from_version_1(info: Info, arrays: Arrays) -> tuple[Info, Arrays]:
    """It was motor imagery in one band."""
    settings = info["settings"] | {"paradigm": "imagery", "signal": info["settings"]["signal"] | {"bank": []}}
    stacked = {"reference": arrays["reference"][None], "patterns": arrays["patterns"][:, None]}
    renamed = {name.replace("decoder.", "decoder.0."): array for name, array in arrays.items()}
    return info | {"settings": settings, "people": 1}, renamed | stacked


def _from_version_2(info: Info, arrays: Arrays) -> tuple[Info, Arrays]:
    """Its decoders lacked what they now learn with."""
    settings, decoder = info["settings"], under("decoder", arrays)
    if settings["paradigm"] == "imagery":
        decoder |= _counts_and_anchors(decoder)
    elif settings["paradigm"] == "ssvep":
        decoder |= prefixed("response", _no_response(len(settings["targets"]), len(info["channels"])))
        if bands := under("bands", decoder):
            decoder |= prefixed("bands", _counts_and_anchors(bands))
    else:
        if not target_label(list(info["class_markers"])):
            decoder = _with_classes_swapped(decoder)
        decoder |= prefixed("separation", _separation(decoder.pop("scale"), under("linear", decoder)))
        decoder["targets"] = np.array(_USUAL_TARGET_FLASHES)
        settings = settings | {"selection": settings["selection"] | {"least_confidence": 0.5}}
    others = {name: array for name, array in arrays.items() if not name.startswith("decoder.")}
    return info | {"settings": settings}, others | prefixed("decoder", decoder)


def _counts_and_anchors(decoder: Arrays) -> Arrays:
    bands = [under(str(band), decoder) for band in sorted({int(name.partition(".")[0]) for name in decoder})]
    anchors = [from_upper(band["means"]) if "means" in band else logm(band["centroids"]) for band in bands]
    return {"counts": np.full(len(anchors[0]), _USUAL_TRIALS), "anchors": np.stack(anchors, axis=1)}


def _no_response(targets: int, channels: int) -> Arrays:
    return {
        "looks": np.zeros(targets),
        "lessons": np.zeros(1),
        "attended": np.zeros((targets, 2, channels, 2 * channels)),
        "noise": np.zeros((targets, 2, channels, channels)),
    }


def _with_classes_swapped(decoder: Arrays) -> Arrays:
    """Since version 3 the target is class 1, whichever class the user named first."""
    swapped = {name: array[::-1] for name, array in decoder.items() if name.endswith((".means", ".centroids"))}
    swapped |= {name: 1 - array for name, array in decoder.items() if name.endswith(".labels")}
    return decoder | swapped | {"scale": decoder["scale"] * (1, 1, -1)}


def _separation(scale: Array, linear_arrays: Arrays) -> Arrays:
    """The class means and covariance of two scores that give the same log likelihood ratio as `scale` did.

    It held the weights of the Riemannian and the linear score, which counted alike, and an intercept.
    """
    riemannian, linear, intercept = scale
    if not riemannian > 0:  # The model was at chance.
        return {"means": np.zeros((2, 2)), "covariance": np.eye(2)}
    (discriminant := ToeplitzLDA()).restore(linear_arrays)
    weight = linear * discriminant.spread  # Today's linear score has a spread of one.
    spreads = np.array([weight / riemannian, 1.0])
    middle, difference = np.array([-intercept / riemannian, 0.0]), weight * (1 + _SCORE_CORRELATION) * spreads
    correlations = np.array([[1, _SCORE_CORRELATION], [_SCORE_CORRELATION, 1]])
    return {
        "means": np.array([middle - difference / 2, middle + difference / 2]),
        "covariance": correlations * np.outer(spreads, spreads),
    }


def _from_version_3(info: Info, arrays: Arrays) -> tuple[Info, Arrays]:
    """It also stored constants, which are passed over. It kept no calibration beside what it learned."""
    if not info["people"] and arrays["patterns"].any():
        arrays = arrays | prefixed("calibration", under("decoder", arrays))
    for name in [name for name in arrays if name.endswith(".labels")]:  # The user's own classifier.
        own = {"batches": np.zeros(len(arrays[name])), "colour": np.zeros(0)}
        arrays = arrays | prefixed(name.removesuffix(".labels"), own)
    return info | {"usual_threshold": None}, arrays


_UPGRADES: list[Callable[[Info, Arrays], tuple[Info, Arrays]]] = [_from_version_1, _from_version_2, _from_version_3]
