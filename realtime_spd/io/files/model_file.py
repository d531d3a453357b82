"""The model file: one .npz of arrays and versioned JSON. docs/formats.md describes it."""

import io
import os
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from ... import limits
from ...classifiers.decoder import Decoder, under
from ...engine.model import Model, ModelInfo
from ...engine.registry import paradigm_of
from ...errors import UserError
from ...geometry import Array
from ...interface.settings import check_class_names
from ...signal.framing import Framing
from .upgrades import upgraded
from .writing import require_file, write_atomically

FORMAT = "realtime-spd model"
FORMAT_VERSION = 4


class _Header(msgspec.Struct):
    format: str
    version: int
    id: str = ""
    model: msgspec.Raw = msgspec.Raw(b"null")


def model_to_bytes(model: Model) -> bytes:
    header = _Header(FORMAT, FORMAT_VERSION, model.id, msgspec.Raw(msgspec.json.encode(model.info)))
    buffer = io.BytesIO()
    np.savez(buffer, header=np.array(msgspec.json.encode(header).decode()), allow_pickle=False, **model.arrays())
    return buffer.getvalue()


def save_model(model: Model, path: str | os.PathLike[str]) -> Path | None:
    """Write the model atomically. A file already there is kept under another name, which is returned.

    >>> save_model(load_model("model.npz"), "copy.npz")
    """
    return write_atomically(Path(path), model_to_bytes(model))


def load_model(path: str | os.PathLike[str], classifier: Any = None) -> Model:
    """Read and check a model file of any release. Raises `UserError` with the reason if it cannot be used.

    A model that was trained with a `classifier` of your own needs it again.

    >>> load_model("model.npz").classes
    ['left', 'right']
    """
    require_file(path := Path(path))
    with path.open("rb") as file:
        return read_model(file, str(path), classifier)


def read_model(file: BinaryIO, name: str, classifier: Any = None) -> Model:
    try:
        return _assemble(*_read(file), classifier)
    except UserError as error:
        raise UserError(f"Cannot use the model {name}. {error}") from None
    except Exception as error:  # Damaged bytes make zipfile and NumPy raise all sorts.
        detail = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UserError(
            f"The model {name} is damaged or is not a model file ({detail}). `train` makes one from recordings."
        ) from None


def read_info(file: BinaryIO, name: str) -> ModelInfo:
    """What a model says about itself, without building its decoder."""
    try:
        return _read(file)[0]
    except Exception as error:
        raise UserError(f"Cannot read the model {name}: {error}") from None


def _read(file: BinaryIO) -> tuple[ModelInfo, dict[str, Array], str]:
    """The contents as this version has them, and the id that they should give."""
    with zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.require_at_most(size, limits.MODEL_BYTES, "Its size in bytes")
        if broken := archive.testzip():
            raise ValueError(f"{broken} does not match its checksum")
    file.seek(0)
    with np.load(file, allow_pickle=False) as members:
        arrays = {key: np.asarray(members[key]) for key in members.files}
    header = msgspec.json.decode(str(arrays.pop("header")), type=_Header)
    if header.format != FORMAT:
        raise ValueError("its header names another format")
    if header.version > FORMAT_VERSION:
        raise UserError(
            f"It has format version {header.version}, newer than this program's {FORMAT_VERSION}. Upgrade realtime-spd."
        )
    info = msgspec.json.decode(header.model)
    if header.version < FORMAT_VERSION:
        info, arrays = upgraded(info, arrays, header.version, header.id)
    return msgspec.convert(info, ModelInfo), arrays, header.id


def _assemble(info: ModelInfo, arrays: dict[str, Array], expected_id: str, classifier: Any) -> Model:
    check_class_names(info.class_markers)
    limits.require_at_most(size := len(info.channels), limits.MODEL_CHANNELS, "Channels")
    Framing.of(info.settings.signal, info.rate)
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("it holds NaN or infinity")
    setup = info.setup(classifier)
    stack = (len(setup.bands), size, size)
    if arrays["reference"].shape != stack or arrays["patterns"].shape != (len(setup.classes) + info.idles, *stack):
        raise ValueError("its arrays do not fit its channels and classes")

    def restored(name: str) -> Decoder:
        (decoder := paradigm_of(info.settings).decoder(setup)).restore(under(name, arrays))
        return decoder

    calibration = restored("calibration") if under("calibration", arrays) else None
    model = Model(
        info, arrays["reference"], arrays["patterns"], restored("decoder"), under("learned", arrays), calibration
    )
    if model.id != expected_id:
        raise ValueError("its contents do not match its checksum")
    return model
