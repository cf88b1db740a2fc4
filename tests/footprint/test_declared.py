"""A verdict that rests on declarations, and on the lines that use their names."""

import pytest

CLI = """\
import click
from config import TIMEOUT
from work import run

@click.command()
@click.option("-v", "--verbose", help="Say more about retries.")
@click.option(
    "--max-retries",
    "retries",
    default=3,
)
@click.option("--timeout", default=TIMEOUT)
def fetch(verbose, retries, timeout):
    print("Fetching")
    if retries:
        print("Again")
    run(
        tries=retries,
        loud=verbose,
    )

def connect(
    host,
    port=80,
):
    return (host, port)
"""
PARSER = """\
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--dry-run", action="store_true")
parser.add_argument("--name", action="store_true", help="Its name.")
class Limits:
    size: int = 5
    depth: int = 6
DEFAULTS = {
    "colour": "red",
    "shape": "round",
}
"""
FILES = {
    "cli.py": CLI,
    "parser.py": PARSER,
    "config.py": "BASE = 30\nTIMEOUT = BASE\n",
    "work.py": "def run(args):\n    retries = 7\n    return args.dry_run\n",
    "a.js": "function f() {\n  flag('--port', 80);\n  flag('--host', 'a');\n}\nconst g = (o) => o.port;\n",
    "a.go": 'package p\nvar Flags = []Flag{\n&IntFlag{\nName: "port",\nValue: 80,\n},\n&Flag{Name: "b"},\n}\n',
    "a.rs": 'struct Args {\n    #[arg(default_value = "80")]\n    port: u16,\n    host: String,\n}\n',
    "a.toml": "a = 1\nb = 2\n",
}
EDITS = [
    ("cli.py:10", "cli.py", "default=3", "default=4", True),
    ("cli.py:10", "cli.py", "--max-retries", "--tries", True),
    ("cli.py:10", "cli.py", "if retries", "if not retries", True),
    ("cli.py:10", "cli.py", "tries=retries", "tries=retries + 1", True),
    ("cli.py:10", "cli.py", '    print("Fetching")', "    retries = 9", True),
    ("cli.py:10", "cli.py", "def fetch", "def pull", True),
    ("cli.py:10", "cli.py", "@click.command()", '@click.command(name="pull")', True),
    ("cli.py:10", "cli.py", "Say more", "Say less", False),
    ("cli.py:10", "cli.py", "Fetching", "Pulling", False),
    ("cli.py:10", "cli.py", "Again", "Once more", False),
    ("cli.py:10", "cli.py", "loud=verbose", "loud=True", False),
    ("cli.py:10", "cli.py", "retries, timeout)", "retries, timeout, more)", False),
    ("cli.py:10", "cli.py", "@click.command()", '@click.command()\n@click.option("--more")  # Not retries.', False),
    ("cli.py:10", "cli.py", '\n    "retries",\n    default=3,\n', " 'retries', default=3", False),
    ("cli.py:10", "work.py", "7", "8", False),
    ("cli.py:10", "cli.py", 'print("Again")', 'log(job.retries, "retries", retries=0)', False),
    ("cli.py:10", "cli.py", 'print("Again")', 'raise Error(f"After {retries}")', False),
    ("cli.py:12", "config.py", "30", "60", True),
    ("cli.py:12", "config.py", "TIMEOUT = BASE", "TIMEOUT = 5", True),
    ("cli.py:12", "work.py", "def run", "import config\nconfig.TIMEOUT = 1\ndef run", True),
    ("cli.py:13", "cli.py", "timeout):", "timeout=1):", True),
    ("cli.py:13", "cli.py", "Fetching", "Pulling", False),
    ("cli.py:24", "cli.py", "80", "81", True),
    ("cli.py:24", "cli.py", "(host, port)", "(host, port + 1)", True),
    ("cli.py:24", "cli.py", "    host,\n", "    host=None,\n", False),
    ("parser.py:3", "parser.py", '"--dry-run", action="store_true"', '"--dry-run"', True),
    ("parser.py:3", "parser.py", 'parser.add_argument("--dry', 'if X: parser.add_argument("--dry', True),
    ("parser.py:3", "parser.py", "class Limits", "parser.set_defaults(dry_run=True)\nclass Limits", True),
    ("parser.py:3", "work.py", "return args", "return not args", True),
    ("parser.py:3", "parser.py", "Its name.", "A name.", False),
    ("parser.py:6", "parser.py", "5", "7", True),
    ("parser.py:6", "work.py", "retries = 7", "args.size = 7", True),
    ("parser.py:6", "parser.py", "6", "7", False),
    ("parser.py:9", "parser.py", "red", "blue", True),
    ("parser.py:9", "work.py", "retries = 7", "DEFAULTS.clear()", True),
    ("parser.py:9", "parser.py", "round", "square", False),
    ("config.py:1", "config.py", "TIMEOUT", "BASE = 1\nTIMEOUT", True),
    ("a.js:2", "a.js", "80", "81", True),
    ("a.js:2", "a.js", "o.port", "o.port + 1", True),
    ("a.js:2", "a.js", "'a'", "'b'", False),
    ("a.go:5", "a.go", '"port"', '"gate"', True),
    ("a.go:5", "a.go", '"b"', '"c"', False),
    ("a.rs:3", "a.rs", "80", "81", True),
    ("a.rs:2", "a.rs", "port", "gate", True),
    ("a.rs:2", "a.rs", "String", "Host", False),
    ("a.toml:1", "a.toml", "1", "3", True),
    ("a.toml:1", "a.toml", "2", "3", False),
]


def edited(path, old, new, files=FILES):
    assert old in files[path]
    return files | {path: files[path].replace(old, new, 1)}


@pytest.mark.parametrize(("cited", "path", "old", "new", "stale"), EDITS)
def test_one_edit(stale_after, cited, path, old, new, stale):
    assert bool(stale_after(FILES, [cited], edited(path, old, new), declared=True)) is stale


@pytest.mark.parametrize(("keyword", "stale"), [("default", True), ("callback", False)])
def test_a_function_counts_if_it_gives_the_default(stale_after, keyword, stale):
    text = f"@option('--n', {keyword}=get)\ndef run(n): pass\ndef get(): return 3\n"
    assert bool(stale_after({"a.py": text}, ["a.py:1"], {"a.py": text.replace("3", "4")}, declared=True)) is stale


@pytest.mark.parametrize(("old", "stale"), [("1", True), ("2", False)])
def test_an_option_that_commands_share_is_used_only_by_those(stale_after, old, stale):
    text = "def shared(f):\n    option('--n')(f)\n@shared\ndef run(n): go(n, 1)\ndef other(n): go(n, 2)\n"
    assert bool(stale_after({"a.py": text}, ["a.py:2"], {"a.py": text.replace(old, "3")}, declared=True)) is stale


@pytest.mark.parametrize(
    ("call", "stale"),
    [("go(n, base=8, size=size)", False), ("go(n, base=16)", True), ("go(n, base=base)", True), ("go(base=8)", True)],
)
def test_another_variable_may_be_passed_on_beside_it(stale_after, call, stale):
    text = "@option('--n')\ndef run(n, size, base): {}\n".format
    before, after = {"a.py": text("go(n, base=8)")}, {"a.py": text(call)}
    assert bool(stale_after(before, ["a.py:1"], after, declared=True)) is stale


def test_to_stop_passing_it_on_is_a_change(stale_after):
    text = "@option('--n')\ndef run(n, size): go(size, n=n)\n"
    assert stale_after({"a.py": text}, ["a.py:1"], {"a.py": text.replace(", n=n", "")}, declared=True)


@pytest.mark.parametrize(("old", "stale"), [("1", True), ("2", False)])
def test_a_field_rests_on_its_validators(stale_after, old, stale):
    validator = "    @field_validator('{0}')\n    def _{0}(cls, v): return v or {1}\n".format
    text = "class A:\n    n: int = 0\n    m: int = 0\n" + validator("n", 1) + validator("m", 2)
    assert bool(stale_after({"a.py": text}, ["a.py:2"], {"a.py": text.replace(old, "3")}, declared=True)) is stale


def test_a_field_rests_on_the_settings_of_its_class(stale_after):
    text = "class A(Settings):\n    n: int = 0\n    class Config:\n        env_prefix = 'A_'\n"
    assert stale_after({"a.py": text}, ["a.py:2"], {"a.py": text.replace("A_", "B_")}, declared=True)


def test_it_follows_its_file(stale_after):
    moved = {name.replace("cli", "main"): text for name, text in FILES.items()}
    assert not stale_after(FILES, ["cli.py:10"], moved, declared=True)


def test_what_was_read_does_not_count_and_a_search_does(footprint, changes):
    def look(workspace):
        workspace.read("work.py")
        workspace.search("sleep")

    rests_on = footprint(FILES, "cli.py:10", declared=True, look=look)
    assert not changes(rests_on, edited("work.py", "7", "8"))
    assert changes(rests_on, edited("work.py", "7", "sleep()"))


def test_the_failure_names_the_declaration(footprint, changes):
    rests_on = footprint(FILES, "cli.py:10", declared=True)
    assert changes(rests_on, edited("cli.py", "=3", "=4")) == ["the declaration of retries in cli.py::fetch changed"]


def test_it_stays_declared_when_it_is_adopted(footprint, changes):
    files = edited("cli.py", "default=3", "default=4")
    adopted = footprint(files, "cli.py:10", old=footprint(FILES, "cli.py:10", declared=True))
    assert adopted == footprint(files, "cli.py:10", declared=True)


def test_so_does_all_that_the_function_which_gives_the_default_reaches(stale_after):
    text = "@option('--n', default=get)\ndef run(n): pass\ndef get(): return MOST\nMOST = 3\n"
    assert stale_after({"a.py": text}, ["a.py:1"], {"a.py": text.replace("3", "4")}, declared=True)


BUILDER = """\
from limits import MOST
def build(commands, depth=2):
    size = LEAST
    parser = commands.add_parser("run", help="Runs.")
    parser.add_argument("--n", default=size + depth + MOST + table.get("n"), type=Unit, callback=check)
    parser = commands.add_parser("stop")
LEAST = 3
table = {"n": 5}
class Unit:
    scale = 6
def check(): return 7
"""
CHAIN = """\
program
  .command('serve all ports')
  .option('--host <name>', 'The host')
  .option('--port <n>', 'The port', first())
  .action((given) => {
    say('Hello');
    listen(given.port);
  });
function first() { return 80; }
"""


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        *((old, "9", True) for old in "2356"),
        ("size = LEAST", "size = 1", True),
        ("from limits", "from other", True),
        ('"run"', '"start"', True),
        ("def check", "def build(): pass\ndef check", True),
        ("Runs.", "It runs.", False),
        ("stop", "halt", False),
        ("7", "9", False),
    ],
)
def test_it_rests_on_what_its_names_mean(stale_after, old, new, stale):
    files = {"a.py": BUILDER}
    assert bool(stale_after(files, ["a.py:5"], edited("a.py", old, new, files), declared=True)) is stale


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("80", "81", True),
        ("serve", "start", True),
        ("given.port", "1", True),
        ("The host", "A host", False),
        ("Hello", "Hi", False),
        ("  .action", "  .option('--more')\n  .action", False),
    ],
)
def test_one_option_of_a_chain_is_a_declaration(stale_after, old, new, stale):
    files = {"a.js": CHAIN}
    assert bool(stale_after(files, ["a.js:4"], edited("a.js", old, new, files), declared=True)) is stale


def test_the_comment_beside_it_counts_for_a_documented_claim(stale_after):
    before, after = ({"a.py": f"WAIT = 3  # {unit}\n"} for unit in ("seconds", "minutes"))
    assert stale_after(before, ["a.py:1"], after, declared=True, level="documented")


#: The field on line 3 is quoted.
RECORDS = [
    ("a.go", "package p\nvar C = Config{\nPort: 80,\nSize: 3,\n}\nfunc f() { use(C.Port) }\n"),
    ("a.rs", "fn d() -> C {\nC {\nport: 80,\nsize: 3,\n}\n}\nfn f(c: C) { use_it(c.port) }\n"),
    ("a.php", "<?php\n$c = [\n'port' => 80,\n'size' => 3,\n];\nuse_it($d['port']);\n"),
    ("a.py", "\nC = Config(\nport=80,\nsize=3,\n)\ndef f(c): use(c.port)\n"),
    ("a.js", "\nyargs.options({\nport: { default: 80 },\nsize: { default: 3 },\n});\nuse(argv.port);\n"),
]


@pytest.mark.parametrize(("old", "new", "stale"), [("80", "81", True), ("use", "drop", True), ("3", "4", False)])
@pytest.mark.parametrize(("path", "text"), RECORDS, ids=[each[0] for each in RECORDS])
def test_one_field_of_a_record_is_a_declaration(stale_after, path, text, old, new, stale):
    files = {path: text}
    assert bool(stale_after(files, [f"{path}:3"], edited(path, old, new, files), declared=True)) is stale


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "route(\npath='/3',\nlimit=80,\n)\n"),
        ("a.py", "X = Option(\nname='n3',\nlimit=80,\n)\n"),
        ("a.py", "\nX = {\n'port': 80,\n**more(3),\n}\n"),
        ("a.go", 'package p\nvar R = []Route{{\nLimit: 80,\nPath: "/3",\n}}\n'),
        ("a.js", "yargs.command('s3',\n{\nport: { default: 80 },\n});\n"),
        ("a.rs", 'struct A {\n#[serde(default = "d")]\nn: u8,\n}\nfn d() -> u8 { 3 }\n'),
    ],
)
def test_a_field_rests_on_what_names_it_replaces_it_or_gives_its_value(stale_after, path, text):
    assert stale_after({path: text}, [f"{path}:3"], {path: text.replace("3", "4")}, declared=True)


def test_a_default_may_come_from_another_file_of_its_package(stale_after):
    files = {"a.go": 'package p\nvar n = flag.Int("n", most(), "")\n', "b.go": "package p\nfunc most() { return 3 }\n"}
    assert stale_after(files, ["a.go:2"], edited("b.go", "3", "4", files), declared=True)


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.py": "from b import C\np.add('--port', default=C.port())\n",
            "b.py": "class C:\n    def port(): return 3\n",
        },
        {"a.py": "class C:\n    def add(self): p.add('--port', default=self.port())\n    def port(self): return 3\n"},
        {"a.ts": "import d from './c.json';\nprogram.option('--port <n>', 'x', d.port);\n", "c.json": '{"port": 3}'},
    ],
)
def test_a_default_may_come_from_a_method_or_from_imported_data(stale_after, files):
    assert stale_after(files, [f"{next(iter(files))}:2"], edited([*files][-1], "3", "4", files), declared=True)
