"""Values in JSON, TOML and YAML are known by their key path and their record."""

import pytest

from support.site import row

#: Each is cited at the line that has the first version.
PINS = {
    "uv.lock": '[[package]]\nname = "a"\nversion = "{}"\n\n[[package]]\nname = "b"\nversion = "{}"\n',
    "a.toml": '[pins.a]\nsort = 1\nversion = "{}"\n[pins.b]\nsort = 1\nversion = "{}"\n',
    "a.json": '[{{\n"name": "a",\n"version": "{}"\n}}, {{\n"name": "b",\n"version": "{}"\n}}]\n',
    "b.json": '{{"a":\n{{\n"version": "{}"\n}}, "b":\n{{\n"version": "{}"\n}}}}\n',
    "a.yaml": 'pins:\n-\n  version: "{}"\n  name: a\n-\n  version: "{}"\n  name: b\n',
    "b.yaml": 'kind: Pin\nspec:\n  version: "{}"\nmetadata: {{name: a}}\n---\n'
    'kind: Pin\nspec:\n  version: "{}"\nmetadata: {{name: b}}\n',
    "c.yaml": 'pins:\n-\n  version: "{}"\n  of: [a]\n-\n  version: "{}"\n  of: [b]\n',
    "pom.xml": "<dep>\n <id>a</id>\n <v>{}</v>\n</dep>\n<dep>\n <id>b</id>\n <v>{}</v>\n</dep>\n",
}


def pinned(a, b):
    return {name: text.format(a, b) for name, text in PINS.items()}


def test_a_lookalike_does_not_take_over(stale_after):
    citations = [f"{name}:3" for name in PINS]
    assert stale_after(pinned("1.0", "3.0"), citations, pinned("2.0", "1.0")) == citations


def test_another_record_may_change_even_to_the_same_value(stale_after):
    assert stale_after(pinned("1.0", "3.0"), [f"{name}:3" for name in PINS], pinned("1.0", "1.0")) == []


@pytest.mark.parametrize("committed", [False, True])
def test_relocation_stays_with_the_record(site, committed):
    site.write(pinned("1.0", "3.0"))
    site.evidence(*(row(number, citation=f"{name}:3") for number, name in enumerate(PINS, 1)))
    site.hook()
    site.run("--update")
    if committed:
        site.commit()
    site.write(pinned("2.0", "1.0"))
    site.run("--update", "--relocate")
    for name in PINS:
        assert f"| {name}:3 |" in site.read("facts.md")


def test_an_edited_value_is_followed_to_its_new_line(site):
    site.write(pinned("1.0", "3.0"))
    site.evidence(row(1, citation="uv.lock:3"))
    site.hook()
    site.run("--update")
    site.write({"uv.lock": '[[package]]\nname = "c"\nversion = "1.0"\n\n' + pinned("2.0", "1.0")["uv.lock"]})
    assert "uv.lock:3 (package[name=a].version) changed" in site.run("--offline").claim["changes"]
    site.run("--update", "--relocate")
    assert "| uv.lock:7 |" in site.read("facts.md")


@pytest.mark.parametrize(
    ("cited", "before", "old", "new", "stale"),
    [
        ("a.json:2", '{\n "a": 1\n}\n', "1", '1,\n "b": 2', False),
        ("a.json:2", '{\n "a": 1\n}\n', "\n", "", False),
        ("a.json:2", '{\n "a": 1\n}\n', "1", '"1"', True),
        ("a.json:2", '{\n "a": 1\n}\n', "1", '1,\n "a": 2', True),
        ("a.json:2", '{\n "a": 1\n}\n', "}", "", True),
        ("a.json:3", '{\n // Why.\n "a": 1,\n}\n', "Why.", "Because.", False),
        ("a.json:2", '{\n "a": 1,\n "b": 2\n}\n', ' "a": 1,', '/*\n "a": 1,\n*/', True),
        ("a.json:2", '{\n // Why.\n "a": 1,\n}\n', "Why.", "Because.", True),
        ("a.toml:2", "[a]\nb = 'x'\n", "[a]\nb = 'x'", 'a.b = "x"  # Moved.', False),
        ("a.toml:2", "[a]\nb = [\n'x',\n]\n", "'x',", "'x',\n'y',", True),
        ("a.toml:3", "[a]\nb = '''\nx\n'''\n", "x", "y", True),
        ("a.toml:1", "[a]\nb = 1\n[c]\nd = 1\n", "b = 1", "b = 2", True),
        ("a.yml:1", "a: yes\nb: 1\n", "yes", "'yes'", True),
        ("a.yml:1", "a: x\nb: 1\n", "x", "'x'", False),
        ("a.yml:2", "a: &n 1\nb: *n\n", "1", "2", True),
        ("a.yml:2", "- name: test\n  run: make\n- name: b\n", "  run", "  if: false\n  run", True),
        ("a.yml:1-3", "- a\n- b\n- c\n- d\n", "- b\n- c", "- c\n- b", True),
        ("a.yml:2", "a:\n  b: {{ .Values.c }}x: :\nd: 1\n", ".c", ".d", True),
        ("a.xml:2", "<a>\n<b/>\n</a>\n", "<b/>", "<!--\n<b/>\n-->", True),
    ],
)
def test_one_edit(stale_after, cited, before, old, new, stale):
    name = cited.partition(":")[0]
    assert bool(stale_after({name: before}, [cited], {name: before.replace(old, new)})) is stale


def test_a_comment_counts_for_a_documented_claim(stale_after):
    before, after = ({"a.toml": f"a = 1  # In {unit}.\nb = 2\n"} for unit in ("seconds", "minutes"))
    assert stale_after(before, ["a.toml:1"], after, level="documented")
