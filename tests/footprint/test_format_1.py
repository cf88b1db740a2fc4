"""A lock that release 0.1 wrote for these files keeps its meaning. Never regenerate it."""

from pathlib import Path

import pytest

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format-1-hashes"
FILES = {
    "A.cs": "class A {\n  [Authorize]\n  void F() { check(1); }\n  void G() {}\n}\n",
    "a.rb": "def f\n  check(1) # Why.\nend\n",
    "uv.lock": '[[package]]\nname = "a"\nversion = "1"\n',
    "wide.ps1": "check(1)\nb\n".encode("utf-16"),
    "nul.js": "check(1); // \0\n",
    "a.zip": b"\xff\0check(1)",
    "eu.py": "VAT = 1\n\n\ndef f():\n    if VAT:\n        check(1)\n",
    "a.min.js": "var a=1;" + "0,0;" * 3000 + "\nvar b=1;\n",
}
CITED = ["A.cs:3", "a.rb:2", "uv.lock:3", "wide.ps1:1", "nul.js:1", "eu.py:1", "eu.py:1-6", "a.min.js:2", "shop.py:5"]
HOOK = 'if claim.id == "9":\n    workspace.search(r"check\\(\\d")'


@pytest.fixture
def locked(site):
    site.write(FILES)
    site.write({path.name.removesuffix(".txt"): path.read_bytes() for path in FIXTURE.iterdir()})
    site.hook(HOOK)
    return site


def test_an_untouched_lock_is_current(locked):
    assert locked.run("--offline", "--strict", "--check").code == 0
    before = locked.files()
    locked.run("--update", "--relocate")
    assert locked.files() == before


def test_what_was_free_stays_free(locked):
    locked.write({name: "\n" + FILES[name] for name in ("A.cs", "a.rb", "uv.lock", "eu.py", "a.min.js")})
    locked.write({"a.zip": b"\xff\0"})
    assert locked.run("--update", "--relocate").code == 0
    assert locked.calls() == []
    for moved in ("A.cs:4", "a.rb:3", "uv.lock:4", "eu.py:2-7", "a.min.js:3"):
        assert f"| {moved} |" in locked.read("facts.md")
    assert locked.run("--offline", "--strict", "--check").code == 0


def test_an_edit_is_noticed(locked):
    encoded = {name: text if isinstance(text, bytes) else text.encode() for name, text in FILES.items()}
    locked.write({name: data.replace(b"1", b"2") for name, data in encoded.items()})
    assert all(locked.run("--offline").column("stale"))
