"""Run a Python witness as if it lay in the root, and leave a mark if it ran to its end.

The project's own Python runs this, so it keeps to what old versions have.
Arguments: the script, the mark's path, and the project's modules that also have an installed copy.
"""

import linecache
import os
import sys
import threading
import traceback
import types
import warnings
from importlib.machinery import PathFinder

NAME = "<witness>"


class TreeOnly:
    """Once a module has left the tree, its installed copy must not stand in for it."""

    def __init__(self, names: "list[str]") -> None:
        self.names = names
        self.root = os.getcwd() + os.sep

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        spec = PathFinder.find_spec(name) if name in self.names else None
        if spec and spec.origin and "-packages" + os.sep in spec.origin.replace(self.root, ""):
            raise ModuleNotFoundError(f"No module named {name!r} in the repository", name=name)


def is_deliberate(stop: SystemExit) -> bool:
    """An exit from inside the code under test has skipped the rest of the script."""
    frames = [frame for frame, _ in traceback.walk_tb(stop.__traceback__)]
    callers = [frame for frame in frames if frame.f_globals.get("__name__") != "_sitebuiltins"]
    return callers[-1].f_code.co_filename == NAME or callers[-1].f_globals.get("__name__") == "unittest.main"


def fail(error: "BaseException | None") -> None:
    if error is not None:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames, file=sys.__stderr__)
    os._exit(1)


def on_unraisable(report: "sys.UnraisableHookArgs") -> None:
    if isinstance(report.exc_value, (AssertionError, RuntimeWarning)):
        fail(report.exc_value)


def main() -> None:
    script, mark, *installed = sys.argv[1:]
    sys.argv[:] = ["witness.py"]
    sys.path[:] = [os.getcwd(), *filter(None, sys.path)]
    sys.meta_path.insert(0, TreeOnly(installed))
    sys.unraisablehook = on_unraisable
    threading.excepthook = lambda report: fail(report.exc_value)
    warnings.filterwarnings("error", "coroutine .* was never awaited", RuntimeWarning)
    linecache.cache[NAME] = (len(script), None, script.splitlines(True), NAME)
    module = types.ModuleType("__main__")
    module.__file__ = os.path.abspath("witness.py")
    # A module that loses its last reference may lose its globals.
    sys.modules["__witness__"], sys.modules["__main__"] = sys.modules["__main__"], module
    try:
        exec(compile(script, NAME, "exec", optimize=0), vars(module))
    except SystemExit as stop:
        if stop.code:
            raise
        if not is_deliberate(stop):
            fail(stop)
    except BaseException as error:
        fail(error)
    os.close(os.open(mark, os.O_CREAT | os.O_WRONLY))


if __name__ == "__main__":
    main()
