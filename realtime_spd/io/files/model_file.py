"""The model file: one .npz of arrays and versioned JSON. docs/formats.md describes it."""

import io
import os
import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np

from ...data import limits
from ...data.errors import UserError
from ...data.settings import check_class_names
from ...geometry import Array
from ...model import Model, ModelInfo, new_decoder
from ...signal.framing import Framing
from .writing import require_file, write_atomically

FORMAT = "realtime-spd model"
FORMAT_VERSION = 1

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, IndexError, OSError)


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
    """Write the model atomically. A file already there is kept under another name, which is returned."""
    return write_atomically(Path(path), model_to_bytes(model))


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read and check a model file. Raises `UserError` with the reason if it cannot be used."""
    require_file(path := Path(path))
    with path.open("rb") as file:
        return read_model(file, str(path))


def read_model(file: BinaryIO, name: str) -> Model:
    try:
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.require_at_most(size, limits.MODEL_BYTES, "Its size in bytes")
        file.seek(0)
        with np.load(file, allow_pickle=False) as members:
            return _assemble({key: np.asarray(members[key]) for key in members.files})
    except UserError as error:
        raise UserError(f"Cannot use the model {name}. {error}") from None
    except (*_DAMAGE, RuntimeError, MemoryError) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UserError(
            f"{name} is damaged or is not a model file ({detail}). `train` makes one from recordings."
        ) from None


def _assemble(arrays: dict[str, Array]) -> Model:
    header = msgspec.json.decode(str(arrays.pop("header")), type=_Header)
    if header.format != FORMAT:
        raise ValueError("its header names another format")
    if header.version > FORMAT_VERSION:
        raise UserError(
            f"It has format version {header.version}, newer than this program's {FORMAT_VERSION}. Upgrade realtime-spd."
        )
    info = msgspec.json.decode(header.model, type=ModelInfo)
    check_class_names(info.class_markers)
    limits.require_at_most(size := len(info.channels), limits.MODEL_CHANNELS, "Channels")
    Framing.of(info.settings.signal, info.rate)
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("it holds NaN or infinity")
    if arrays["reference"].shape != (size, size) or arrays["patterns"].shape != (len(info.class_markers), size, size):
        raise ValueError("its arrays do not fit its channels and classes")
    decoder = new_decoder(info.settings).restore({key.removeprefix("decoder."): a for key, a in arrays.items()})
    model = Model(info, arrays["reference"], arrays["patterns"], decoder)
    if model.id != header.id:
        raise ValueError("its contents do not match its checksum")
    return model
