"""Reading the TOML that users write."""

import tomllib
from pathlib import Path
from typing import Any

from ... import limits
from ...errors import UserError
from ...interface.settings import Table, TableT, normalized, override
from .writing import require_file


def read_toml(path: Path, base: TableT) -> TableT:
    """`base` with the file's settings applied."""
    return override(base, read_changes(path, base))


def read_changes(path: Path, base: Table) -> dict[str, Any]:
    """Only what the file sets, checked against `base`."""
    require_file(path)
    limits.require_at_most(path.stat().st_size, limits.TOML_BYTES, f"Bytes in {path}")
    try:
        changes = normalized(base, tomllib.loads(path.read_text(encoding="utf-8-sig")))
        override(base, changes)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return changes
