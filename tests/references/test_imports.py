import pytest

PROJECT = {
    "pyproject.toml": '[project]\nname = "widget"\n',
    "src/widget/__init__.py": "from .core import *\n",
    "src/widget/core.py": "import os\n\nclass Client:\n    inner = 1\n\ntry:\n    LIMIT = 1\nfinally:\n    pass\n",
    "src/widget/lazy.py": "def __getattr__(name):\n    return getattr(object, name)\n",
}


@pytest.mark.parametrize(
    ("code", "broken"),
    [
        ("from widget import Client, LIMIT, core", []),
        ("from widget.lazy import Anything\nfrom other import Thing\nfrom widget.my_plugin import Thing", []),
        ("# Before\nfrom widget import Old", []),
        (">>> from widget import inner as i", ["inner"]),
        ("from widget.core import (\n    Client,  # ok\n    Server,\n)\nname", ["Server"]),
        ("import widget.nowhere", ["widget.nowhere"]),
    ],
)
def test_python_imports(clone, code, broken):
    clone.write({**PROJECT, "README.md": f"```python\n{code}\n```\n"})
    assert clone.broken() == broken


def test_a_moved_module(clone):
    clone.commit({**PROJECT, "README.md": "```python\nfrom widget.lazy import A\n```\n"})
    commit = clone.commit({"src/widget/lazy.py": None, "src/widget/late.py": PROJECT["src/widget/lazy.py"]})
    [broken] = clone.check()
    assert broken.suggestion == "widget.late"
    assert broken.removed_in == commit


def test_a_renamed_class(clone):
    clone.commit({**PROJECT, "README.md": "```python\nfrom widget.core import Client\n```\n"})
    commit = clone.commit({"src/widget/core.py": PROJECT["src/widget/core.py"].replace("Client", "Session")})
    [broken] = clone.check()
    assert broken.suggestion == "Session"
    assert broken.removed_in == commit


def test_a_package_that_is_not_published_may_be_the_readers(clone):
    clone.commit({"app/__init__.py": "", "README.md": "```python\nfrom app.models import User\n```\n"})
    assert clone.broken() == []


def test_a_go_package(clone):
    code = '```go\nimport (\n\t"example.org/w/here"\n\t"example.org/w/gone"\n)\n```\n'
    clone.commit({"go.mod": "module example.org/w\n", "here/a.go": "", "README.md": code})
    assert clone.broken() == ["example.org/w/gone"]
