"""Broken references that are easy to pass, and corrections that are easy to get wrong. Each case is some commits."""

import pytest

TEXT = "It reads each record in turn, and keeps those that match.\n"
OTHER = "Wholly other words stand in this part of the manual.\n"
MKDOCS = {"mkdocs.yml": "site_name: x\n"}
SPHINX = {"docs/conf.py": "project = 'x'\n"}
DOCUSAURUS = {"docusaurus.config.js": ""}
VITEPRESS = {"docs/.vitepress/config.mts": ""}
BOOK = {"book.toml": "", "src/SUMMARY.md": ""}
ATTRIBUTES = {"mkdocs.yml": "markdown_extensions: [attr_list]\n"}
MYST = {"docs/conf.py": "project = 'x'\nmyst_heading_anchors = 2\n"}
TABS = '<Tabs>\n  <TabItem value="a">\n\n    {}\n\n  </TabItem>\n</Tabs>\n'
PROGRAM = {"pyproject.toml": '[project.scripts]\ntool = "cli:main"\n'}
USES_FLAG = {"README.md": "Run `tool --dry-run`.\n", **PROGRAM}
FLAG = {"cli.py": 'p.add_argument("--dry-run", help="Show")\n'}
RENAMED = {"cli.py": 'p.add_argument("--preview", help="Show")\n'}
CLAP = "struct A {{\n    #[arg(long)]\n    {}: bool,\n}}\n"


def retitled(old, new, anchor, site=()):
    return [{"docs/a.md": old, "docs/b.md": f"[a](a.md#{anchor})\n", **dict(site)}, {"docs/a.md": new}]


def found_after(clone, commits):
    for files in commits:
        clone.commit(files)
    return clone.check()


BROKEN = {
    "beside autosummary": [
        {"docs/conf.py": "extensions = ['sphinx.ext.autosummary']", "docs/a.rst": ".. toctree::\n\n   typo\n"}
    ],
    "a menu that says gallery": [{"docs/.vitepress/config.mts": "text: 'Gallery'", "docs/a.md": "[a](./gone.md)"}],
    "beside older versions": [{**DOCUSAURUS, "versioned_docs/v/a.md": "# A", "docs/a.md": "[a](./gone.md)"}],
    "indented in a component": [{**DOCUSAURUS, "docs/a.md": TABS.format("[a](./gone.md)")}],
    "a title in front matter": retitled("# Install\n", "---\ntitle: Install\n---\n# Setup\n", "install", MKDOCS),
    "an id without attr_list": [{**MKDOCS, "docs/a.md": "## B {#c}\n\n[a](#c)\n"}],
    "a tab with no slug": retitled("# A\n## Linux\n", '# A\n=== "Linux"\n    a\n', "linux", MKDOCS),
    "a defined term of MkDocs": [{**MKDOCS, "docs/a.md": "[a](#term)\n\nTerm\n:   A thing.\n"}],
    "an attribute in a sentence": [{"README.md": "# A\n\n[a](#timeout). Pass name=timeout to it.\n"}],
    "a label in a literal block": [{**SPHINX, "docs/a.rst": ":ref:`b`. Write::\n\n    .. _b:\n"}],
    "a label in a fence": [{**SPHINX, "docs/a.md": "{ref}`b`\n\n```md\n(b)=\n```\n"}],
    "a fence of colons": [{**SPHINX, "docs/a.md": ":::{toctree}\n:hidden:\n\ngone\n:::\n"}],
    "a role in eval-rst": [{**SPHINX, "docs/a.md": "```{eval-rst}\n:doc:`gone`\n```\n"}],
    "a definition's second paragraph": [{**MKDOCS, "docs/a.md": "Term\n:   One.\n\n    [a](gone.md)\n"}],
    "an escape in a definition": [{"README.md": "[a][c]\n\n[c]: gone\\_3.md\n"}],
    "after an attribute with a tag": [{**DOCUSAURUS, "docs/a.mdx": '<Card icon={<X />} href="/docs/gone" />\n'}],
    "an import of an import": [{"CLAUDE.md": "@docs/rules.md\n", "docs/rules.md": "@gone.md @../CLAUDE.md\n"}],
    "a README of mdBook": [{**BOOK, "src/a.md": "[a](d/README.md)", "src/d/README.md": "# D"}],
    "a flag that help text mentions": [
        USES_FLAG | FLAG,
        {"cli.py": 'p.add_argument("--preview", help="Do a dry-run")\n'},
    ],
    **{
        words: [{"README.md": words, **FLAG}, {"cli.py": ""}]
        for words in (
            "Files matched by `--dry-run` are no longer uploaded.",
            "With `--dry-run` stale files are now removed too.",
            "Never run `--dry-run` as root.",
            "If there is no `--dry-run`, it deletes.",
            "## Generating a changelog\n\nPass `--dry-run`.",
            "## Deprecation warnings\n\nPass `--dry-run`.",
            "## 127.0.0.1 only\n\nPass `--dry-run`.",
        )
    },
}
SOUND = {
    "a heading in a component": [{**DOCUSAURUS, "docs/a.md": "[a](#in-tab)\n\n" + TABS.format("## In tab")}],
    "a tab with a slug": retitled(
        "# A\n## Linux\n",
        '# A\n=== "Linux"\n    a\n',
        "linux",
        {"mkdocs.yml": "markdown_extensions:\n- pymdownx.tabbed:\n    slugify: f\n"},
    ),
    "subscripts in a heading": [{**MKDOCS, "docs/a.md": "[a](#arr01-idx)\n## arr[0][1] idx\n"}],
    "a named example": [{**SPHINX, "docs/a.rst": ":ref:`a <b>`\n\n.. code-block:: sh\n   :name: b\n\n   ls\n"}],
    "a label in eval_rst": [{**SPHINX, "docs/a.md": "```eval_rst\n.. _b:\n```\n", "docs/b.rst": ":ref:`a <b>`\n"}],
    "the page to print": [{**BOOK, "src/a.md": "[a](print.html)\n"}],
    "a formula": [{"README.md": "So $a[i](x.y)$.\n"}],
    "an import in italics": [{"CLAUDE.md": "_@docs/a.md_\n", "docs/a.md": "a"}],
}
#: With the words that `fix` writes, or None.
CORRECTED = {
    "a field of clap": ([USES_FLAG | {"a.rs": CLAP.format("dry_run")}, {"a.rs": CLAP.format("no_op")}], "--no-op"),
    "a negated flag": (
        [{"README.md": "`--no-color`", "a.py": 'option("--color/--no-color")'}, {"a.py": 'option("--ansi/--no-ansi")'}],
        "--no-ansi",
    ),
    "our own continued command": (
        [{"README.md": "```\ntool \\\n --dry-run\n```", **FLAG, **PROGRAM}, RENAMED],
        "--preview",
    ),
    **{
        command: ([{"README.md": f"`{command} --dry-run`", **FLAG, **PROGRAM}, RENAMED], written)
        for command, written in [
            ("uv run tool sync", "--preview"),
            ("python cli.py", "--preview"),
            ("python -m cli", "--preview"),
            ("-n,", "--preview"),
            ("uv run --with a tool", "--preview"),
            ("npx -y tool", "--preview"),
            ("pipx run tool@1", "--preview"),
            ("npx tsx cli.py", "--preview"),
            ('CMD ["tool",', "--preview"),
            ("me@here:~$ tool", "--preview"),
            ("$ A=1 sudo ./venv/bin/tool run", "--preview"),
            ("git pull && tool $(git rev-parse HEAD)", "--preview"),
            ("npx semantic-release", None),
        ]
    },
    **{
        f"{old} for {new}": (
            [{"README.md": f"`{old}`", "a.py": f'option("{old}")'}, {"a.py": f'option("{new}")'}],
            new if is_the_same else None,
        )
        for old, new, is_the_same in [
            ("--cache", "--no-cache", False),
            ("--tls", "--notls", False),
            ("--enable-x", "--disable-x", False),
            ("--include", "--exclude", False),
            ("--min-size", "--max-size", False),
            ("--verbose", "--quiet", False),
            ("--out-dir", "--output-dir", True),
            ("--skip-cache", "--no-cache", True),
        ]
    },
    "another arm of a case": (
        [USES_FLAG | {"a.sh": "  --dry-run)\n  DRY=1\n  ;;\n"}, {"a.sh": "  --force)\n  FORCE=1\n  ;;\n"}],
        None,
    ),
    "one of two commands": ([USES_FLAG | FLAG | {"b.py": FLAG["cli.py"]}, RENAMED | {"b.py": ""}], None),
    "a heading over the same subsection": (
        retitled(f"## Redis\n### Options\n{TEXT}", f"## Cache\n### Options\n{TEXT}", "redis"),
        "a.md#cache",
    ),
    "a heading over another subsection": (
        retitled(f"## Redis\n### Options\n{TEXT}", f"## Postgres\n### Options\n{OTHER}", "redis"),
        None,
    ),
    "a stub elsewhere": (
        retitled(f"## Mac\nTo come.\n## Linux\n{TEXT}", f"## Linux\n{TEXT}## Plugins\nTo come.\n", "mac"),
        None,
    ),
    "a heading with a link": (
        retitled(f"## The [a][f] way\n{TEXT}\n[f]: b.md\n", f"## FAQ\n{TEXT}\n[f]: b.md\n", "the-a-way"),
        "a.md#faq",
    ),
    "an id with attr_list": (retitled(f"## A\n{TEXT}", f"## B {{#c}}\n{TEXT}", "a", ATTRIBUTES), "a.md#c"),
    "an id without attr_list": (retitled(f"## A\n{TEXT}", f"## B {{#c}}\n{TEXT}", "a", MKDOCS), "a.md#b-c"),
    "a heading that MyST gives an anchor": (retitled(f"## A\n{TEXT}", f"## B\n{TEXT}", "a", MYST), "a.md#b"),
    "a heading too deep for MyST": (retitled(f"## A\n{TEXT}", f"### B\n{TEXT}", "a", MYST), None),
    "braces under VitePress": (retitled(f"## List\n{TEXT}", f"## GET /{{id}}\n{TEXT}", "list", VITEPRESS), None),
    "a page of mdBook that became a README": (
        [{**BOOK, "src/a.md": "[a](d.md)", "src/d.md": TEXT}, {"src/d.md": None, "src/d/README.md": TEXT}],
        "d/index.md",
    ),
    "a cell that would grow": (
        [
            {**SPHINX, "docs/a.rst": TEXT, "docs/b.rst": "+----------+\n| :doc:`a` |\n+----------+\n"},
            {"docs/a.rst": None, "docs/about.rst": TEXT},
        ],
        None,
    ),
    "a title with angle brackets": (
        [
            {"docs/conf.py": "extensions = ['autosectionlabel']", "docs/a.rst": f":ref:`Old`\n\nOld\n------\n{TEXT}"},
            {"docs/a.rst": f":ref:`Old`\n\nVec<T>\n------\n{TEXT}"},
        ],
        None,
    ),
}


@pytest.mark.parametrize("case", BROKEN)
def test_it_is_broken_beyond_doubt(clone, case):
    assert [each.doubt for each in found_after(clone, BROKEN[case])] == [""]


@pytest.mark.parametrize("case", SOUND)
def test_it_is_sound(clone, case):
    assert found_after(clone, SOUND[case]) == []


@pytest.mark.parametrize("case", CORRECTED)
def test_the_correction_is_right_or_absent(clone, case):
    commits, written = CORRECTED[case]
    [broken] = found_after(clone, commits)
    assert (broken.suggestion if broken.proven else None) == written


@pytest.mark.parametrize(
    "text",
    [
        "```sh\ngit push \\\n  -f \\\n  --dry-run\n```",
        "`git push\n--dry-run`",
        "`A=1 git push --dry-run`",
        "`npm ci --dry-run`",
        "`!pip install --dry-run a`",
        "`(git push --dry-run)`",
        "`python -m pip install --dry-run tool`",
        "`npx other --dry-run`",
        "`make sync ARGS=--dry-run`",
        "`docker run image --dry-run`",
        "`pip install tool --dry-run`",
        "`git add cli.py --dry-run`",
        "`uv sync --dry-run`",
        "`tool $(git clean --dry-run)`",
    ],
)
def test_a_flag_after_another_program_is_in_doubt(clone, text):
    [broken] = found_after(clone, [{"README.md": text, **FLAG, **PROGRAM}, RENAMED])
    assert "another program" in broken.doubt
    assert not broken.proven


@pytest.mark.parametrize(
    "command", ["deploy main --dry-run", "sync --dry-run", "cargo run -- --dry-run", "npm start -- --dry-run"]
)
def test_a_flag_after_an_unknown_program_fails_and_is_not_corrected(clone, command):
    [broken] = found_after(clone, [{"README.md": f"`{command}`", **FLAG, **PROGRAM}, RENAMED])
    assert broken.is_certain
    assert not broken.proven


def test_a_well_known_program_may_be_ours(clone):
    [broken] = found_after(clone, [{"README.md": "`helm --dry-run`", "cmd/helm/main.go": "", **FLAG}, RENAMED])
    assert broken.proven


def test_where_no_program_is_declared_an_unknown_one_is_ours(clone):
    [broken] = found_after(clone, [{"README.md": "`tool --dry-run`", **FLAG}, RENAMED])
    assert broken.is_certain
    assert broken.proven


@pytest.mark.parametrize(
    "files",
    [
        {"setup.py": 'setup(entry_points={"console_scripts": ["tool=cli:main"]})'},
        {"setup.cfg": "[options.entry_points]\nconsole_scripts =\n    tool = cli:main\n"},
        {"package.json": '{"bin": {"tool": "cli.js"}}'},
        {"package.json": '{\n  "name": "@acme/tool",\n  "bin": "cli.js"\n}'},
        {"Cargo.toml": '[[bin]]\nname = "tool"\n'},
        {"go.mod": "module example.org/tool/v2\n"},
        {"cmd/tool/main.go": ""},
        {"bin/tool": ""},
    ],
    ids=str,
)
def test_the_ways_to_name_a_program(clone, files):
    [broken] = found_after(clone, [{"README.md": "`tool --dry-run`", "bin/other": "", **FLAG, **files}, RENAMED])
    assert broken.proven


def test_a_route_in_a_readme_with_no_site_is_in_doubt(clone):
    clone.commit({"README.md": "[a](docs/setup)", "docs/setup.md": "# A"})
    assert clone.broken() == ["?docs/setup"]
