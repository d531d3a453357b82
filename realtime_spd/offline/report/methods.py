"""A paragraph for a paper's methods section, with its references."""

from ...version import __version__
from ..evaluation.summary import describe_trials, has_classes, has_named_decoder
from .subject import Subject

_CLASSIFIERS = {
    "tslda": "shrunk linear discriminant analysis in the tangent space (Barachant et al. 2012)",
    "mdrm": "the minimum distance to the classes' Riemannian means (Barachant et al. 2012)",
    "fgmdrm": "the minimum distance to the Riemannian means after geodesic filtering (Barachant et al. 2010)",
    "rjdrdl": "joint dimensionality reduction and dictionary learning (Kasai and Mishra 2018)",
    "custom": "a classifier supplied by the experimenter",
}
_ADAPTATION = {
    "off": "held fixed",
    "recenter": "updated online without labels",
    "supervised": "updated online, as was the decoder, from each trial's cue once it had been scored",
    "self": "updated online, as was the decoder, from its own decisions weighted by their confidence",
}
_REFERENCES = {
    "Barachant et al. 2010": "Barachant A, Bonnet S, Congedo M, Jutten C (2010). Riemannian geometry applied to BCI "
    "classification. LVA/ICA, 629-636.",
    "Barachant et al. 2012": "Barachant A, Bonnet S, Congedo M, Jutten C (2012). Multiclass brain-computer interface "
    "classification by Riemannian geometry. IEEE Transactions on Biomedical Engineering 59(4), 920-928.",
    "Barachant and Congedo 2014": "Barachant A, Congedo M (2014). A plug&play P300 BCI using information geometry. "
    "arXiv:1409.0107.",
    "Kalunga et al. 2016": "Kalunga EK, Chevallier S, Barthélemy Q, Djouani K, Monacelli E, Hamam Y (2016). Online "
    "SSVEP-based BCI using Riemannian geometry. Neurocomputing 191, 55-68.",
    "Kasai and Mishra 2018": "Kasai H, Mishra B (2018). Riemannian joint dimensionality reduction and dictionary "
    "learning on symmetric positive definite manifolds. EUSIPCO.",
    "Sosulski and Tangermann 2022": "Sosulski J, Tangermann M (2022). Introducing block-Toeplitz covariance matrices "
    "to remaster linear discriminant analysis for event-related potential brain-computer interfaces. Journal of Neural "
    "Engineering.",
    "Thielen et al. 2021": "Thielen J, Marsman P, Farquhar J, Desain P (2021). From full calibration to zero training "
    "for a code-modulated visual evoked potentials for brain-computer interface. Journal of Neural Engineering 18(5), "
    "056007.",
    "Zanini et al. 2018": "Zanini P, Congedo M, Jutten C, Said S, Berthoumieu Y (2018). Transfer learning: a "
    "Riemannian geometry framework with applications to brain-computer interfaces. IEEE Transactions on Biomedical "
    "Engineering.",
}


def methods_paragraph(subject: Subject) -> tuple[str, list[str]]:
    dataset, model = subject.dataset, subject.model
    settings, signal = model.settings, model.settings.signal
    bands = [f"{low:g}-{high:g}" for low, high in (signal.band, *(signal.bank or ()))]
    channels = model.channels if model.info.people else dataset.channels
    cut = f" and cut into stretches of {signal.window:g} s, from {settings.training.start:g} s after each cue"
    given = "Windows" if settings.decoder == "custom" and settings.takes == "windows" else "Covariances"
    classified = f"{given} were classified by {_CLASSIFIERS[settings.decoder]}. " * has_named_decoder(model)
    if not has_classes(subject.scores):
        cut = ""
    unanswered = "selections without a command" if subject.scores.selections else "rejected stretches"
    paragraph = (
        f"EEG from {len(channels)} channels ({', '.join(channels)}), sampled at {dataset.rate:g} Hz, was decoded with "
        f"realtime-spd {__version__}. It was filtered causally (Butterworth, {', '.join(bands)} Hz){cut}. There were "
        f"{describe_trials(dataset)}. {dataset.paradigm.method}. Stretches far from the recording's Riemannian mean "
        "were rejected as artifacts, and faulty channels were rebuilt from the others by regression. The signal was "
        f"recentered on that mean (Zanini et al. 2018), which was {_how_it_adapted(subject)}. {classified}"
        f"{_what_was_scored(subject)} streamed through the same causal code as runs live; {unanswered} "
        "counted as errors."
    )
    return paragraph, [reference for key, reference in _REFERENCES.items() if key in paragraph]


def _how_it_adapted(subject: Subject) -> str:
    modes = list(dict.fromkeys(each.adapt for each in subject.results))
    if len(modes) == 1:
        return _ADAPTATION[modes[0]]
    return "treated as follows in each condition: " + "; ".join(f"{_ADAPTATION[mode]} ({mode})" for mode in modes)


def _what_was_scored(subject: Subject) -> str:
    if subject.screened is None:
        how = "in order, with all adaptation carried over," if subject.in_order else "each from the same model,"
        return f"The model was trained beforehand. The recordings, {how} were"
    units = "Whole participants" if subject.model.info.people > 1 else "Whole runs, or blocks of whole trials,"
    return f"{units} were held out in turn and"
