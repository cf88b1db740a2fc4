"""Relocation keeps a citation's size, also once its lines are edited."""

import pytest

from support.site import row

BODY = "def f(x):\n    a = 1\n    if x:\n        return None\n    b = 2\n    c = 3\n    return None\n"


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    ("cited", "old", "new", "relocated"),
    [
        ("a.py:5", "b = 2", "b = 20", "a.py:6"),
        (
            "a.py:5",
            "a = 1\n    if x:\n        return None\n    b = 2",
            "if x:\n        return None\n    b = 20",
            "a.py:5",
        ),
        ("a.py:5", "b = 2", "b = g(\n        2,\n    )", "a.py:6"),
        ("a.py:4", "        return None", "        return 0", "a.py:5"),
        ("a.py:5-6", "c = 3", "c = 30", "a.py:6-7"),
        ("a.py:2-6", "b = 2", "b = 2\n    more()", "a.py:3-8"),
        ("a.py:1-7", "    return None\n", "    return [\n    ]\n", "a.py:2-10"),
        ("a.py:5", "f(x)", "g(x)", "a.py:6"),
    ],
)
def test_an_edited_line_keeps_its_size(site, cited, old, new, relocated, committed):
    site.write({"a.py": BODY})
    site.evidence(row(1, citation=cited))
    site.hook()
    site.run("--update")
    if committed:
        site.commit()
    site.write({"a.py": "\n" + BODY.replace(old, new)})
    site.run("--update", "--relocate")
    assert f"| {relocated} |" in site.read("facts.md")
