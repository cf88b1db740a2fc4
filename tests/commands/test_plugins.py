import pytest

from pytest_investigate.commands.plugins import Plugins
from pytest_investigate.core.errors import UsageError

HOOK = "def pytest_investigate_verify(claim): return claim\n"


@pytest.fixture
def install(site):
    def install(entry, files):
        metadata = {"METADATA": "Name: plug\nVersion: 1\n", "entry_points.txt": f"[pytest11]\nplug = {entry}\n"}
        site.write(files | {f"plug-1.dist-info/{name}": text for name, text in metadata.items()})
        site.pytester.syspathinsert()
        return Plugins({})

    return install


@pytest.mark.parametrize(
    ("entry", "files"),
    [
        ("plug", {"plug.py": HOOK}),
        ("plug", {"plug/__init__.py": HOOK}),
        ("plug.a.b", {"plug/__init__.py": "", "plug/a/b.py": HOOK}),
        ("plug", {"plug.py": "from other import *\n", "other.py": HOOK}),
        ("plug", {"plug.py": "from other import pytest_investigate_verify\n", "other.py": HOOK}),
        ("plug", {"plug.py": "import other\nglobals().update(vars(other))\n", "other.py": HOOK}),
        ("plug:other", {"plug.py": "import other\n", "other.py": HOOK}),
    ],
)
def test_a_plugins_hook_is_called(install, entry, files):
    assert install(entry, files).hook.pytest_investigate_verify(claim="a", workspace=None) == "a"


def test_a_plugin_with_none_of_our_hooks_is_not_imported(install):
    plugins = install("plug.a", {"plug/__init__.py": "raise ImportError\n", "plug/a.py": "import gone\n"})
    assert not plugins.has_plugin("plug")


@pytest.mark.parametrize("files", [{"plug.py": f"import gone\n{HOOK}"}, {}])
def test_one_that_cannot_be_loaded_is_named(install, files):
    with pytest.raises(UsageError, match="plugin plug cannot be loaded"):
        install("plug", files)
