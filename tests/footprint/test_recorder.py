"""What a verifier does through the workspace is what its verdict rests on."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from pytest_investigate import Finding, Verdict
from pytest_investigate.core.claim import Claim, Level
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.probe import Output
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.tree.places import Excerpt
from pytest_investigate.tree.tree import Tree
from support.site import HEADER, SHOP, probe_row, row

CLAIM = Claim("1", "The fee is 3%.", Level.SOURCE_VERIFIED, "")


@pytest.mark.parametrize(
    ("body", "harmless", "harmful", "change"),
    [
        ('workspace.read("b.py", 1, 1)', {"b.py": "\nA = 1\nB = 3\n"}, {"b.py": "A = 2\nB = 2\n"}, "b.py::A changed"),
        ('workspace.read("b.py")', {"b.py": "A = 1 # a\nB = 2\n"}, {"b.py": "A = 1\nB = 2\nC = 3\n"}, "b.py changed"),
        ('workspace.search(r"\\bfee\\(")', {"b.py": "A = 5\n"}, {"c.py": "x = fee(1)\n"}, "c.py:1: x = fee(1)"),
        ('workspace.search("B = ", "*.py")', {"b.py": "\nB = 2  # two\n"}, {"b.py": "def f():\n    B = 2\n"}, "search"),
        ('workspace.files("*.txt")', {"c.py": ""}, {"c.txt": ""}, "other files match `*.txt`"),
        ('workspace.probe("grep -c = b.py")', {"b.py": "A = 5\nB = 6\n"}, {"b.py": "A = 1\n"}, "now prints: 1"),
        ('try: workspace.read("c.py")\nexcept FileNotFoundError: pass', {"d.py": ""}, {"c.py": ""}, "c.py now exists"),
    ],
)
def test_the_footprint(site, body, harmless, harmful, change):
    site.write({"b.py": "A = 1\nB = 2\n"})
    site.evidence()
    site.hook(body)
    site.run("--update")
    site.write(harmless)
    assert site.run("--offline").claim["origin"] == "reused"
    site.write(harmful)
    claim = site.run("--offline").claim
    assert claim["outcome"] == "failed"
    assert claim["stale"]
    assert change in "\n".join(claim["changes"])


def test_what_hooks_get_back(site):
    site.evidence()
    site.hook(
        """
        assert (claim.id, claim.text) == ("1", "The fee is 3%.")
        assert (claim.level, claim.citation) == ("source-verified", "shop.py:5")
        assert workspace.read("shop.py", 8, 9) == "def refund(amount):\\n    return -amount\\n"
        assert workspace.search("^RATE") == [("rates.py", 1, "RATE = 0.03")]
        assert workspace.files("{shop,rates}.py") == ["rates.py", "shop.py"]
        output = workspace.probe("echo a; echo b >&2; exit 3")
        assert (output, output.exit_code) == ("a\\nb\\n", 3)
        """
    )
    assert site.run().claim["note"] == "why"


def test_a_hook_is_part_of_its_own_footprint(site):
    site.evidence()
    site.hook()
    site.run("--update")
    site.edit("conftest.py", "import json", "import json\nimport os")
    assert site.run().claim["origin"] == "reused"
    site.edit("conftest.py", '"why"', '"because"')
    assert site.run().claim["origin"] == "verified"


@pytest.mark.parametrize("edited", ["rules.py", "limits.txt", "conftest.py"])
def test_so_is_what_it_names_imports_and_opens(edited, changes):
    files = {
        "conftest.py": "from rules import judge\nN = 3\ndef pytest_investigate_verify(workspace):\n"
        "    return judge(N, open('limits.txt'), workspace.read('a.txt'))\n",
        "rules.py": "def judge(): return helper()\ndef helper(): return 3\n",
        "limits.txt": "3",
        "a.txt": "3",
        "product.py": "class File:\n    def read(self): return 3\n",
    }
    tree = Tree.in_memory(files)
    recorder = Recorder(tree, None)
    recorder.saw_function("conftest.py", 3)
    rests_on = recorder.footprint(CLAIM)
    assert changes(rests_on, files | {edited: files[edited].replace("3", "4")})
    assert not changes(rests_on, files | {"a.txt": "4", "product.py": ""})


@pytest.mark.parametrize(
    ("code", "counts"),
    [
        ("open('a.txt', 'rb')", True),
        ("open(HERE / 'a.txt')", True),
        ("Path('a.txt').read_text()", True),
        ("(HERE / 'a.txt').open()", True),
        ("open('a.txt', 'a')", False),
        ("(HERE / 'a.txt').open('w')", False),
        ("Witness(\"open('a.txt')\")", False),
    ],
)
def test_a_file_counts_if_the_hook_itself_reads_it(code, counts):
    tree = Tree.in_memory({"conftest.py": f"def pytest_investigate_verify(): {code}\n", "a.txt": ""})
    recorder = Recorder(tree, None)
    recorder.saw_function("conftest.py", 1)
    assert any(each.path == "a.txt" for each in recorder.footprint(CLAIM)) is counts


@pytest.mark.parametrize(
    ("note", "names"),
    [
        ("See llm/__init__.py:415.", []),
        ("See `__init__.py`.", []),
        ("See other/models.py:2.", []),
        ("See llm/models.py:2.", ["Model.__init__"]),
        ("See models.py:2.", ["Model.__init__"]),
        ("Its `__init__` does it.", ["Model.__init__"]),
    ],
)
def test_a_line_that_was_shown_unasked_counts_if_the_note_names_it(note, names):
    tree = Tree.in_memory({"llm/models.py": "class Model:\n    def __init__(self): pass\n"})
    recorder = Recorder(tree, None)
    recorder.shown_unasked(tree.source("llm/models.py"), [2])
    recorder.relied_on(Finding(Verdict.CONFIRMED, note))
    assert [each.name for each in recorder.footprint(CLAIM)] == names


@pytest.mark.parametrize(("printed", "refused"), [("RATE = 3", False), ("It is three.", True)])
def test_a_probe_may_print_code_that_a_document_quotes(printed, refused):
    tree = Tree.in_memory({"README.md": "It is three.\n\n    RATE = 3\n", "a.py": "RATE = 3\n"})
    prober = SimpleNamespace(run=lambda command, again=False: Output(printed, 0))
    recorder = Recorder(tree, prober, without_documents=True)
    with pytest.raises(Refused, match="reads README") if refused else nullcontext():
        assert recorder.probe("grep -rh . .") == printed


def test_it_knows_which_lines_were_read():
    tree = Tree.in_memory({"a.py": "A = 1\nB = 2\nC = 3\n"})
    recorder, source = Recorder(tree, None), tree.source("a.py")
    recorder.read(source, 2, 2)
    assert [recorder.has_seen(Excerpt(source, (n, n))) for n in (1, 2, 3)] == [False, True, False]


def test_a_varying_probe_supports_no_verdict(site):
    site.evidence()
    site.hook("""workspace.probe("python -c 'import uuid; print(uuid.uuid4())'")""")
    claim = site.run().claim
    assert claim["verdict"] == "NOT CHECKED"
    assert claim["outcome"] == "failed"
    assert "varies from run to run" in claim["note"]


@pytest.mark.sandbox
def test_earlier_verdicts_are_out_of_sight(site):
    site.evidence(row(1, "A marmot claim."))
    site.write({"facts.md": "Prose about a beaver.\n\n" + site.read("facts.md")})
    site.hook(
        """
        word = "mar" + "mot"
        seen = [workspace.read("facts.md"), workspace.search(word), workspace.files()]
        commands = ["grep -r {} .", "cat facts.* r.json", "git grep {}", "git show HEAD:facts.md", "ls"]
        seen += [workspace.probe(command.format(word)) for command in commands]
        for trace in (word, "CONFIRMED |", "Tally", "r.html", "investigate_cache"):
            assert trace not in str(seen), (trace, seen)
        assert "beaver" in seen[0]
        """
    )
    site.commit()
    reports = [f"--report=r.{suffix}" for suffix in ("json", "md", "html", "sarif")]
    assert site.pytest("--update", "--junitxml=junit.xml", *reports).claim["note"] == "why"
    site.commit()
    assert site.pytest("--refresh").claim["note"] == "why"


@pytest.mark.sandbox
def test_publishing_makes_nothing_stale(site):
    site.evidence(row(1, "Only one fee( exists."), row(2, citation="facts.md:1"))
    site.hook(
        'workspace.search("fee"), workspace.files(), workspace.read("facts.md")\n'
        'workspace.probe("grep -r fee . | wc -l")'
    )
    site.pytest(
        "--update", "--report=r.json", "--report=r.md", "--report=r.html", "--report=r.sarif", "--junitxml=j.xml"
    )
    ran = site.pytest("--offline", "--check")
    assert ran.code == 0, ran.out
    assert ran.column("origin") == ["reused", "reused"], ran.out


@pytest.mark.parametrize(
    ("body", "old", "new", "stale"),
    [
        ('workspace.search("get")', "get(a, b)", "get(\n    a,\n    b,\n)", False),
        ('workspace.search("get")', "# We get it", "# Now we get it", False),
        ('workspace.search("post")', "True", "False", True),
        (r'workspace.search(r"one\s+.*")', "two", "three", True),
        ('workspace.probe("grep -n post b.py")', "# We", "\n# We", False),
        ('workspace.probe("cat c.txt")', "a.x\nb.x", "b.x\na.x", True),
    ],
)
def test_searches_ignore_form_and_notice_content(site, body, old, new, stale):
    files = {"b.py": "# We get it\nget(a, b)\npost(\n    verify=True,\n)\n", "c.txt": "one\ntwo\na.x\nb.x\n"}
    site.write(files)
    site.evidence()
    site.hook(body)
    site.run("--update")
    site.write({name: text.replace(old, new) for name, text in files.items()})
    assert site.run("--offline").claim["stale"] is stale


def test_a_cited_probe_searches_the_prose_of_evidence_files_and_keeps_the_sources_lines(site):
    matter = "---\ninvestigate:\n  investigator: {provider: a, model: b}\n---\n"
    site.write(
        {"docs/guide.md": "TODO later\n\n" + HEADER + row(1), "asked.md": matter + SHOP + "\n" + HEADER + row(1)}
    )
    site.evidence(
        probe_row(1, "grep -r TODO docs | wc -l", "0"), probe_row(2, "grep refund shop.py", "def refund(amount):")
    )
    assert site.run("facts.md").column("verdict") == ["REFUTED", "CONFIRMED"]
