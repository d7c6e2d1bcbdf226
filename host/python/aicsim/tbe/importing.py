"""Puts the vendor-named modules in place, and imports operator files among them."""

import collections.abc
import contextlib
import importlib.abc
import importlib.machinery
import importlib.util
import inspect
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from aicsim.errors import InputError
from aicsim.tbe import vendor_names
from aicsim.tbe.arguments import collecting_kernels
from aicsim.tbe.errors import Missing
from aicsim.tbe.support.registration import register_operator
from aicsim.tbe.target import ASKED_KEY, Target

_ROOTS = ("te", "tbe", "topi", "tvm", "tik")
_FOLDER_KEY = "__aicsim_folder__"
_lock = threading.RLock()

# The toolkit came with Python 3.7, and its operators use names that have since gone.
_REMOVED_NAMES = [
    (module, name, value) for module, names in (
        (collections, {name: getattr(collections.abc, name) for name in
                       ("Iterable", "Mapping", "Sequence", "Callable")}),
        (np, {"float": float, "int": int, "bool": bool}))
    for name, value in names.items() if name not in vars(module)]


def _is_vendors(name: str) -> bool:
    return name.partition(".")[0] in _ROOTS or f"{name}.".startswith("impl.util.")


class _VendorModule(ModuleType):
    """Whatever it lacks is a Missing, so a file fails only where it uses that."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        full_name = f"{self.__name__}.{name}"
        if vendor_names.is_module(full_name) or (
                self.__path__ and importlib.machinery.PathFinder.find_spec(name, self.__path__)):
            return importlib.import_module(full_name)
        return register_operator if name.startswith("register_") else Missing(full_name)

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing from the package tbe.dsl.compute must not hide the function of that name.
        if name not in vars(self) or not isinstance(value, _VendorModule):
            super().__setattr__(name, value)


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """With `is_fallback`, it stands in for packages that the user may really have."""

    def __init__(self, is_fallback: bool) -> None:
        self._is_fallback = is_fallback

    def find_spec(self, name: str, path: Sequence[str] | None,
                  target: ModuleType | None = None) -> importlib.machinery.ModuleSpec | None:
        if self._is_fallback:
            parent = sys.modules.get(name.partition(".")[0])
            if name not in ("impl", "mindspore") and not (
                    name.startswith("mindspore.") and isinstance(parent, _VendorModule)):
                return None
        elif not _is_vendors(name):
            return None
        elif name.startswith("impl.util.") and name != "impl.util.platform_adapter":
            if own := importlib.machinery.PathFinder.find_spec(name, path):
                return own
        spec = importlib.machinery.ModuleSpec(name, self, is_package=True)
        if name == "impl.util":
            spec.submodule_search_locations = [os.path.join(each, "util") for each in path or ()]
        return spec

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> ModuleType:
        return ModuleType("impl") if spec.name == "impl" else _VendorModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(vendor_names.contents(module.__name__))


_FIRST, _LAST = _Finder(is_fallback=False), _Finder(is_fallback=True)


def install() -> None:
    """Makes `tbe`, `te`, `topi`, `tvm`, `tik` and `impl.util` aicsim's from now on."""
    if _FIRST not in sys.meta_path:
        _take_modules(lambda name, module: _is_vendors(name))
        sys.meta_path.insert(0, _FIRST)
        sys.meta_path.append(_LAST)
        for module, name, value in _REMOVED_NAMES:
            setattr(module, name, value)


def _take_modules(wanted: Callable[[str, ModuleType], bool]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name, module in list(sys.modules.items())
            if wanted(name, module)}


def _is_ours(name: str, module: ModuleType) -> bool:
    return _is_vendors(name) or getattr(module, "__dict__", {}).get("__loader__") is _LAST


@contextlib.contextmanager
def vendor_modules(root: str | os.PathLike[str] | None = None) -> Iterator[None]:
    """As `install`, for a block. A real TVM that was already imported comes back afterwards.

    The folder `root` is importable as `impl` meanwhile.
    """
    if root is not None:
        with _folder_at(Path(root).absolute()).imported():
            yield
        return
    with _lock:
        if _FIRST in sys.meta_path:
            yield
            return
        real = _take_modules(lambda name, module: _is_vendors(name))
        install()
        try:
            yield
        finally:
            sys.meta_path.remove(_FIRST)
            sys.meta_path.remove(_LAST)
            for module, name, _ in _REMOVED_NAMES:
                delattr(module, name)
            _take_modules(_is_ours)
            sys.modules.update(real)


class _Folder:
    """An operator's folder as the package `impl`, with its own copies of the modules in it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        package = ModuleType("impl")
        package.__path__ = [str(path)]
        setattr(package, "__getattr__", self._from_init)
        self.modules = {"impl": package}

    def _from_init(self, name: str) -> Any:
        """`__init__.py` runs only for a name that is no module, as it may import every operator."""
        package = vars(self.modules["impl"])
        file = self.path / "__init__.py"
        is_module = importlib.machinery.PathFinder.find_spec(name, package["__path__"])
        if not (name.startswith("__") or name == "util" or is_module) and file.is_file():
            del package["__getattr__"]
            package.update(__file__=str(file), __package__="impl")
            _execute(package)
        if name not in package:
            raise AttributeError(f"module 'impl' has no attribute '{name}'")
        return package[name]

    @contextlib.contextmanager
    def imported(self) -> Iterator[None]:
        with vendor_modules():
            if _open_folders[-1:] == [self]:
                yield
                return
            others = _take_modules(lambda name, module: name in self.modules
                                   or name.partition(".")[0] == "impl")
            before = set(sys.modules)
            sys.modules.update(self.modules)
            # Last, since operators have names such as select.py and copy.py.
            added = [str(self.path), str(self.path.parent)]
            sys.path.extend(added)
            writes_no_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
            importlib.invalidate_caches()
            _open_folders.append(self)
            try:
                yield
            finally:
                _open_folders.pop()
                sys.dont_write_bytecode = writes_no_bytecode
                for folder in added:
                    sys.path.reverse()
                    sys.path.remove(folder)
                    sys.path.reverse()
                self.modules = _take_modules(lambda name, module: name not in before
                                             and self._holds(name, module))
                for module in self.modules.values():
                    setattr(module, _FOLDER_KEY, self)
                sys.modules.update(others)

    def _holds(self, name: str, module: ModuleType) -> bool:
        top = name.partition(".")[0]
        names = getattr(module, "__dict__", {})
        place = str(names.get("__file__") or next(iter(names.get("__path__") or ()), ""))
        return top == "impl" or any(place.startswith(str(folder / top))
                                    for folder in (self.path, self.path.parent)
                                    if top != "aicsim")


_open_folders: list[_Folder] = []


def _folder_at(path: Path) -> _Folder:
    is_open = _open_folders and _open_folders[-1].path == path
    return _open_folders[-1] if is_open else _Folder(path)


def _execute(names: dict[str, Any]) -> None:
    file = names["__file__"]
    with collecting_kernels():  # some files end with a build of their own, which is not the job's
        exec(compile(Path(file).read_bytes(), file, "exec", dont_inherit=True), names)


def load_module(path: str | os.PathLike[str],
                root: str | os.PathLike[str] | None = None) -> ModuleType:
    """Runs a file afresh. `root`, by default its folder, is importable as `impl`."""
    file = Path(path)
    if not file.is_file():
        raise InputError("there is no such file", os.fspath(path))
    home = file.absolute().parent
    if root is None:
        root = home.parent if home.parent.name == "impl" else home
    folder = _folder_at(Path(root).absolute())
    is_inside = home.is_relative_to(folder.path)
    package = ".".join(("impl", *home.relative_to(folder.path).parts)) if is_inside else ""
    module = ModuleType(f"{package or 'impl._outside'}.{file.stem.replace('.', '_')}")
    vars(module).update({"__file__": os.fspath(path), "__package__": package, _FOLDER_KEY: folder})
    with folder.imported():
        sys.modules[module.__name__] = module
        try:
            _execute(vars(module))
        finally:
            # So that only `modules_of` runs it again, and only for its own functions.
            sys.modules.pop(module.__name__, None)
    return module


def load_entry(path: str | os.PathLike[str], name: str | None = None, *,
               root: str | os.PathLike[str] | None = None) -> Callable[..., Any]:
    """The function `name` of `load_module(path, root)`.

    That is by default the one named after the file, or else its only one with a `kernel_name`.
    """
    file, module = Path(path), load_module(path, root)
    functions = {key: value for key, value in vars(module).items() if inspect.isfunction(value)}
    entries = [key for key, value in functions.items() if value.__module__ == module.__name__
               and "kernel_name" in inspect.signature(value).parameters
               and not key.startswith("_") and not key.endswith("compute")
               and key not in ("op_select_format", "check_supported", "get_op_support_info")]
    if name is None and (file.stem in functions or len(entries) == 1):
        name = file.stem if file.stem in functions else entries[0]
    entry = vars(module).get(name or "")
    if not callable(entry):
        cause = f"it has no function '{name}'" if name else "name its entry function"
        choices = f"; it has {', '.join(entries)}" if entries else ""
        raise InputError(cause + choices, os.fspath(path))
    return entry  # type: ignore[no-any-return]


@contextlib.contextmanager
def modules_of(entry: Callable[..., Any], target: Target) -> Iterator[None]:
    """What was in place when the function's file was imported, with constants for this chip."""
    names: dict[str, Any] = getattr(inspect.unwrap(entry), "__globals__", {})
    folder: _Folder | None = names.get(_FOLDER_KEY)
    with folder.imported() if folder else vendor_modules():
        # A module is last in sys.modules once those that it imports are there.
        helpers = [vars(module) for name, module in list(sys.modules.items())
                   if (name.startswith("impl.") or (folder and name in folder.modules))
                   and vars(module) is not names]
        is_rerunnable = folder is not None or names.get("__name__", "").startswith("impl.")
        for module_names in helpers + ([names] if is_rerunnable else []):
            if module_names.get(ASKED_KEY, target) != target:
                module_names[ASKED_KEY] = target
                _execute(module_names)
        yield
