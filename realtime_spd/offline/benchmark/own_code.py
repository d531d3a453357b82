"""What an estimator's results depend on besides its parameters: the user's code, and the globals that it uses."""

import dis
import inspect
import marshal
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import joblib
import numpy as np

_INSTALLED = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
_CLASS_CONSTANTS = (int, float, str, tuple, list, dict, np.ndarray)
_STEADY_MARSHAL = 2  # Later formats also depend on how often each object is referred to.


def code_of(part: Any, seen: dict[int, Any]) -> Iterator[Any]:
    """Both its files and its loaded code, since a notebook has no file, and a file may be newer than its import."""
    if id(part) in seen:
        return
    seen[id(part)] = part
    inner: list[Any] = []
    if isinstance(part, list | tuple | dict):
        inner = list(part.values() if isinstance(part, dict) else part)
    elif isinstance(part, partial):
        inner = [part.func, part.args, part.keywords]
    elif isinstance(part, property):
        inner = [part.fget]
    elif inspect.isfunction(part):
        if _is_own(part.__module__):
            used = _globals_used(part.__code__, part.__globals__)
            used += [cell.cell_contents for cell in part.__closure__ or ()] + [part.__defaults__, part.__kwdefaults__]
            yield _source_of(part), marshal.dumps(part.__code__, _STEADY_MARSHAL)
            yield from (joblib.hash(each) for each in used if not (callable(each) or inspect.ismodule(each)))
            inner = used
    elif inspect.isclass(part):
        if _is_own(part.__module__):
            members = [each for name, each in vars(part).items() if name != "__slotnames__"]  # Pickling adds that.
            yield _source_of(part)
            yield from (joblib.hash(each) for each in members if isinstance(each, _CLASS_CONSTANTS))
            inner = [*members, part.__bases__]
    elif isinstance(part, staticmethod | classmethod) or inspect.ismethod(part):
        inner = [part.__func__]
    elif not inspect.ismodule(part):
        inner = [type(part), part.get_params(deep=False) if hasattr(part, "get_params") else ()]
    for each in inner:
        yield from code_of(each, seen)


def _globals_used(code: CodeType, namespace: dict[str, Any]) -> list[Any]:
    """With those that it takes from the user's other modules, as in `my_lab.BAND`."""
    names = [each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    used = [namespace[name] for name in names if name in namespace] + list(_imported(code, namespace))
    opened, attributes = set(), _names_in(code)
    for module in used:  # The list grows on the way, as in `my_lab.filters.BAND`.
        if isinstance(module, ModuleType) and module not in opened and _is_own(module.__name__):
            opened.add(module)
            used += [vars(module)[name] for name in attributes if name in vars(module)]
    nested = (each for each in code.co_consts if isinstance(each, CodeType))
    return used + [each for inner in nested for each in _globals_used(inner, namespace)]


def _names_in(code: CodeType) -> list[str]:
    """With those of its inner functions and comprehensions, which may use a module that it has imported."""
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


def _imported(code: CodeType, namespace: dict[str, Any]) -> Iterator[ModuleType]:
    """The user's modules that the code imports only when it runs."""
    steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME" and (level.argval or _is_own(step.argval.partition(".")[0])):
            with suppress(Exception, SystemExit):  # The code may well do without a module that cannot be imported.
                yield __import__(step.argval, namespace, None, names.argval or (), level.argval)


def _source_of(part: Any) -> bytes:
    file = getattr(sys.modules.get(part.__module__), "__file__", None)
    return Path(file).read_bytes() if file else b""


def _is_own(module: str | None) -> bool:
    """Installed libraries go by their versions, and this package by its files."""
    if (module or "").partition(".")[0] in (*sys.stdlib_module_names, "realtime_spd"):
        return False
    loaded = sys.modules.get(module or "")
    file = getattr(loaded, "__file__", None) or next(iter(getattr(loaded, "__path__", ())), None)
    if module and module not in sys.modules and "." not in module and (spec := find_spec(module)):
        file = spec.origin or next(iter(spec.submodule_search_locations or ()), None)
    return not (file and any(map(Path(file).is_relative_to, _INSTALLED)))
