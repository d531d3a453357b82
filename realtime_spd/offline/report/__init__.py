"""Self-contained HTML reports, and tables for spreadsheets."""

import csv
import io
from base64 import b64encode
from collections.abc import Iterable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def filled(template: str, **values: Any) -> bytes:
    environment = Environment(loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined)
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    return environment.get_template(template).render(**values).encode(errors="replace")


def as_csv(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> bytes:
    """A name that a spreadsheet would run as a formula gets an apostrophe before it."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    for row in rows:
        cells = (round(cell, 6) if isinstance(cell, float) else cell for cell in row)
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
            for cell in cells
        )
    return text.getvalue().encode(errors="replace")
