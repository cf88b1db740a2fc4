"""A name in cited code comes to mean something else, though the cited code is untouched."""

import pytest

from pytest_investigate.tree.tree import Tree
from support.site import row

USES_RATE = "from rates import RATE\ndef fee(): return RATE\n"
IMPORTS_RATE = "import { RATE } from 'MODULE';\nexport function fee() { return RATE; }\n"
IMPORTS_IT = IMPORTS_RATE.replace("MODULE", "./b.js")
BASE = "class Base:\n    def fee(self): return self.rate()\n    def rate(self): return 3\n"
HEIR = "from a import Base\nclass Sub(Base):\n    pass\n"
MANY = range(20)
SETTER = "    def set_{0}(self): self.n = {0}\n"
DEEP = {
    "a.py": "from b import rate\ndef fee(): return rate()\n",
    "b.py": "from c import base\ndef rate(): return base()\n",
    "c.py": "def base(): return 3\ndef other(): return 0\n",
}
CONFIG = {
    "a.py": "import config\ndef fee(): return config.RATE * config.RATES['eu']\n",
    "config.py": "RATE = 3\nRATES = {}\ndef register(f): RATES[f.__name__] = f\n"
    "def set_rate(rate):\n    global RATE\n    RATE = rate\n",
    "other.py": "RATE = 1\n",
}
HELD = "from c import H\ndef f(): return H\n"
LET = "let n;\nexport const f = () => n;\n"
REDIS = "import redis\nX = redis.Redis()\n"
#: Line 2 of the first file is cited. The edit is to a file, which need not exist: its old text and its new.
STALE = {
    "a value after a star": (
        {"a.py": USES_RATE, "rates.py": "from base import *\n", "base.py": "RATE = 3\n"},
        ("rates.py", "*\n", "*\nRATE = 4\n"),
    ),
    "a value in a later star": (
        {"a.py": USES_RATE, "rates.py": "from b import *\nfrom c import *\n", "b.py": "RATE = 3\n", "c.py": "N = 1\n"},
        ("c.py", "N = 1", "RATE = 4"),
    ),
    "a star after a value": (
        {"a.py": USES_RATE, "rates.py": "RATE = 3\nfrom local import *\n", "local.py": "N = 1\n"},
        ("local.py", "N = 1", "RATE = 4"),
    ),
    "another source": (
        {"a.py": USES_RATE, "rates.py": "from b import RATE\n", "b.py": "RATE = 3\n", "c.py": "RATE = 4\n"},
        ("rates.py", "from b", "from c"),
    ),
    "another outside package": ({"a.py": USES_RATE, "rates.py": "from x import RATE\n"}, ("rates.py", "x", "y")),
    "another module under an alias": (
        {
            "a.py": "from p import conf\nX = conf.RATE\n",
            "p/__init__.py": "from . import eu as conf\n",
            "p/eu.py": "RATE = 3\n",
            "p/us.py": "RATE = 4\n",
        },
        ("p/__init__.py", "eu", "us"),
    ),
    "a dotted module": ({"a.py": "import p.b\nX = p.b.RATE\n", "p/b.py": "RATE = 3\n"}, ("p/b.py", "3", "4")),
    "what a constant is made of": ({"a.py": USES_RATE, "rates.py": "LOW = 3\nRATE = LOW\n"}, ("rates.py", "3", "4")),
    "the last of many names in a constant": (
        {
            "a.py": USES_RATE,
            "rates.py": "".join(f"N{n} = 0\n" for n in MANY) + "RATE = " + " + ".join(f"N{n}" for n in MANY) + "\n",
        },
        ("rates.py", "N19 = 0", "N19 = 1"),
    ),
    "the last of many methods that set a field": (
        {"a.py": "class A:\n    def f(self): return self.n\n" + "".join(SETTER.format(n) for n in MANY)},
        ("a.py", "self.n = 19", "self.n = 0"),
    ),
    "a renamed export": (
        {"a.js": IMPORTS_IT, "b.js": "const RATE = 3;\nconst NEW = 4;\nexport { RATE };\n"},
        ("b.js", "{ RATE }", "{ NEW as RATE }"),
    ),
    "a withdrawn export": (
        {"a.js": IMPORTS_IT, "b.js": "const RATE = 3;\nconst NEW = 4;\nexport { RATE };\n"},
        ("b.js", "{ RATE }", "{ NEW }"),
    ),
    "a renamed CommonJS export": (
        {
            "a.js": "const { RATE } = require('./b');\nconst x = RATE;\n",
            "b.js": "const RATE = 3;\nconst NEW = 4;\nmodule.exports = { RATE };\n",
        },
        ("b.js", "{ RATE }", "{ RATE: NEW }"),
    ),
    "an export beside a star": (
        {"a.js": IMPORTS_IT, "b.js": "export * from './c.js';\n", "c.js": "export const RATE = 3;\n"},
        ("b.js", ";\n", ";\nexport const RATE = 4;\n"),
    ),
    **{
        f"a constant through {module}": (
            {"src/a.ts": IMPORTS_RATE.replace("MODULE", module), "src/lib/config.ts": "export const RATE = 3;\n"},
            ("src/lib/config.ts", "3", "4"),
        )
        for module in ("$lib/config", "@/lib/config", "~/lib/config", "#config", "@lib/config", "lib/config")
    },
    **{
        f"an alias in {name}: {edit[0]}": (
            {
                "src/a.ts": IMPORTS_RATE.replace("MODULE", "settings/rates"),
                name: text,
                "src/eu/rates.ts": "export const RATE = 3;\n",
                "src/us/rates.ts": "export const RATE = 4;\n",
            },
            edit,
        )
        for name, text in {
            "tsconfig.json": '{\n// Why.\n"compilerOptions": {"paths": {\n"settings/*": ["./src/eu/*"],\n}}}\n',
            "vite.config.js": "export default { alias: { settings: path.resolve(__dirname, 'src/eu') } };\n",
        }.items()
        for edit in [("src/eu/rates.ts", "3", "5"), (name, "eu", "us")]
    },
    "a field that the constructor sets": (
        {"a.py": "class A:\n    def f(self): return self.n\n    n = None\n    def __init__(self): self.n = 3\n"},
        ("a.py", "3", "4"),
    ),
    "a cited field that the constructor sets": (
        {"a.py": "class A:\n    rate = None\n    def __init__(self):\n        self.rate = 3\n"},
        ("a.py", "3", "4"),
    ),
    "a field that a base class sets": (
        {
            "a.py": "class A(Base):\n    def fee(self): return self.rate\n    rate = None\nfrom b import Base\n",
            "b.py": "class Base:\n    def __init__(self):\n        self.rate = 3\n",
        },
        ("b.py", "3", "4"),
    ),
    "a field that a new method sets": (
        {"a.py": "class A:\n    def fee(self): return self.rate\n    rate = 3\n"},
        ("a.py", "3\n", "3\n    def load(self): self.rate = 4\n"),
    ),
    "a field of an argument": (
        {"a.py": "def f(cart):\n    return cart.rate\n", "b.py": "class C:\n    def __init__(self): self.rate = 3\n"},
        ("b.py", "3", "4"),
    ),
    **{
        f"a field in {name}": ({name: text}, (name, "3", "4"))
        for name, text in {
            "a.js": "class A {\n  fee() { return this.rate; }\n  rate = null;\n  load() { this.rate = 3; }\n}\n",
            "A.java": "class A {\n  int fee() { return rate; }\n  int rate;\n  A() { this.rate = 3; }\n}\n",
            "A.cs": "class A {\n  int Fee() { return rate; }\n  int rate;\n  A() { rate = 3; }\n}\n",
            "a.rb": "class A\n  def fee; @rate; end\n  def initialize\n    @rate = 3\n  end\nend\n",
            "a.php": "<?php class A {\n function f() { return $this->rate; }\n function s() { $this->rate = 3; }\n}\n",
            "a.kt": "class A {\n  fun fee() = rate\n  var rate = 0\n  fun load() { rate = 3 }\n}\n",
            "a.go": "package p\nfunc fee() int { return rate }\nvar rate int\nfunc init() { rate = 3 }\n",
            "a.py": "RATE = None\ndef fee(): return RATE\ndef load():\n    global RATE\n    RATE = 3\n",
        }.items()
    },
    "an override of what is called": ({"a.py": BASE, "b.py": HEIR}, ("b.py", "pass", "def rate(self): return 4")),
    "an override of what is cited": ({"a.py": BASE, "b.py": HEIR}, ("b.py", "pass", "def fee(self): return 4")),
    "an override in a new grandchild": (
        {"a.py": BASE, "b.py": HEIR},
        ("c.py", "", "import b\nclass Last(\n    b.Sub,\n):\n    def rate(self): return 4\n"),
    ),
    "an edited override": (
        {"a.py": BASE, "b.py": HEIR.replace("pass", "def rate(self): return 4")},
        ("b.py", "4", "5"),
    ),
    "an override in the class in use": (
        {"use.py": "from b import Sub\ndef f(): return Sub().rate()\n", "a.py": BASE, "b.py": HEIR},
        ("b.py", "pass", "def rate(self): return 4"),
    ),
    "an override in a mixin": (
        {
            "use.py": "from b import Sub\ndef f(): return Sub().rate()\n",
            "a.py": BASE,
            "b.py": "from a import Base\nfrom m import Mixin\nclass Sub(Mixin, Base):\n    pass\n",
            "m.py": "class Mixin:\n    def other(self): pass\n",
        },
        ("m.py", "other", "rate"),
    ),
    **{
        f"an override in {suffix}": ({f"a.{suffix}": base}, (f"b.{suffix}", "", heir))
        for suffix, (base, heir) in {
            "ts": ("class A {\n  fee() { return 3; }\n}\n", "class B extends A {\n  fee() { return 4; }\n}\n"),
            "java": ("class A {\n  int fee() { return 3; }\n}\n", "class B\n  extends A { int fee() { return 4; } }\n"),
            "cs": ("class A {\n  virtual int Fee() => 3;\n}\n", "class B : A { override int Fee() => 4; }\n"),
            "cpp": ("class A {\n  virtual int fee() { return 3; }\n};\n", "class B : public A { int fee() { } };\n"),
            "rb": ("class A\n  def fee; 3; end\nend\n", "class B < A\n  def fee; 4; end\nend\n"),
            "php": ("<?php class A {\n  function fee() { }\n}\n", "<?php class B extends A { function fee() { } }\n"),
            "kt": ("open class A {\n  open fun fee() = 3\n}\n", "class B : A() {\n  override fun fee() = 4\n}\n"),
            "swift": ("class A {\n  func fee() { }\n}\n", "class B: A {\n  override func fee() { }\n}\n"),
            "rs": ("trait A {\n  fn fee(&self) {}\n}\n", "impl A for B {\n  fn fee(&self) {}\n}\n"),
            "go": ("package p\nfunc (a A) Fee() {}\n", "package p\ntype B struct {\n\tA\n}\nfunc (b *B) Fee() {}\n"),
        }.items()
    },
    "a callee three files away": (DEEP, ("c.py", "3", "4")),
    "a callee at the end of a long chain": (
        {"a.py": "\n" + "".join(f"def f{n}(): return f{n + 1}()\n" for n in range(3000)) + "def f3000(): return -1\n"},
        ("a.py", "-1", "-2"),
    ),
    "a callee in a cycle": ({"a.py": "\ndef f(): g()\ndef g(): h()\ndef h(): g(), f(), 3\n"}, ("a.py", "3", "4")),
    "the annotations of a callee": (DEEP, ("c.py", "base()", "base(n: int = 0)")),
    "two values that swap": (
        {
            "a.py": "import b, c\ndef f(): return g()\ndef g(): return h()\ndef h(): return b.N - c.N\n",
            "b.py": "from one import N\n",
            "c.py": "from two import N\n",
            "one.py": "N = 1\n",
            "two.py": "N = 2\n",
        },
        ("b.py", "one", "two"),
    ),
    **{
        f"another module does {text!r}": (CONFIG, ("patch.py", "", f"import config\n{text}\n"))
        for text in [
            "config.RATE = 4",
            "config.RATE += 1",
            "config.RATE: int = 4",
            "config.RATE, other = 4, 5",
            "other, config.RATE = 4, 5",
            "def load():\n    config.RATE = 4",
            "import config as c\nc.RATE = 4",
            "del config.RATE",
            "setattr(config, 'RATE', 4)",
            "vars(config)['RATE'] = 4",
            "config.__dict__.update(RATE=4)",
            "sys.modules['config'].RATE = 4",
            "config.RATES['eu'] = 4",
            "config.RATES.update(eu=4)",
            "from config import RATES\nRATES['eu'] = 4",
            "from config import RATES as R\ndef f(): R.pop('eu')",
            "config.set_rate(4)",
            "from config import register\n@register\ndef us(): return 4",
            "import a\na.fee = len",
        ]
    },
    "what a patch is made of": (
        CONFIG | {"p.py": "import config\nconfig.RATE = low()\ndef low(): return 1\n"},
        ("p.py", "1", "2"),
    ),
    "a patch of a method": ({"a.py": BASE}, ("p.py", "", "from a import Base\nBase.rate = len\n")),
    "a patch of an instance": ({"a.py": BASE}, ("p.py", "", "def f(base):\n    base.rate = len\n")),
    "a patch in JavaScript": (
        {"a.js": "const c = require('./c');\nconst f = () => c.rate;\n", "c.js": "exports.rate = 3;\n"},
        ("p.js", "", "require('./c').rate = 4;\n"),
    ),
    "a patch in Go": (
        {"a/a.go": "package a\nfunc Fee() int { return Rate }\nvar Rate = 3\n"},
        ("b/b.go", "", 'package b\nimport "x/a"\nfunc init() { a.Rate = 4 }\n'),
    ),
    "the last of many overrides": (
        {"a.py": BASE} | {f"s{n}.py": HEIR.replace("pass", "def rate(self): return 4") for n in MANY},
        ("s19.py", "4", "5"),
    ),
    "an override whose first line ends in a comma": (
        {"a.py": BASE, "b.py": HEIR},
        ("b.py", "pass", "rate = f(1,\n 2)"),
    ),
    "an override among several names": ({"a.py": BASE, "b.py": HEIR}, ("b.py", "pass", "rate, other = f()")),
    "an override under an alias": (
        {"a.py": BASE},
        ("b.py", "", "from a import Base as B\nclass Sub(B):\n    def rate(self): return 4\n"),
    ),
    "an override in a conditional class": (
        {"a.py": BASE},
        ("b.py", "", "from a import Base\nif X:\n    class Sub(Base):\n        def rate(self): return 4\n"),
    ),
    "a method of the class that a mixin is used with": (
        {
            "a.py": BASE,
            "b.py": "class Other:\n    def rate(self): return 4\n",
            "c.py": "import a, b\nclass Both(b.Other, a.Base): pass\n",
        },
        ("b.py", "4", "5"),
    ),
    **{
        f"the last of many namesakes of {name}": (
            {"a.py": f"def f(cart):\n    return cart.{name}()\n"}
            | {f"p{n}/m.py": f"class C{n}:\n    def {name}(self): return 4\n" for n in MANY},
            ("p19/m.py", "4", "5"),
        )
        for name in ("price", "get")
    },
    "the last of many namesakes in Go": (
        {"a.go": "package p\nfunc f(c Pricer) int { return c.Price() }\n"}
        | {f"p{n}/m.go": "package q\nfunc (c C) Price() int { return 4 }\n" for n in MANY},
        ("p19/m.go", "4", "5"),
    ),
    "either of two modules of one name": (
        {"a.py": USES_RATE, "eu/rates.py": "RATE = 3\n", "us/rates.py": "RATE = 3\n"},
        ("us/rates.py", "3", "4"),
    ),
    "a setting that a framework passes on": (
        {"a.py": "from django.conf import settings\ndef f(): return settings.RATE\n", "site.py": "RATE = 3\n"},
        ("site.py", "3", "4"),
    ),
    "a member by getattr": (
        {"a.py": "class A:\n    def f(self, n): return getattr(self, 'do_' + n)\n    def do_it(self): return 3\n"},
        ("a.py", "3", "4"),
    ),
    "a module that is passed around": ({"a.py": "import b\nX = load(b)\n", "b.py": "N = 3\n"}, ("b.py", "3", "4")),
    "a special method": (
        {"a.py": "class A:\n    def f(self): return len(self)\n    def __len__(self): return 3\n"},
        ("a.py", "3", "4"),
    ),
    "data that a callee names": (
        DEEP | {"c.py": "def base(): return open('c.csv')\n", "c.csv": "3"},
        ("c.csv", "3", "4"),
    ),
    "a reopened class": (
        {"a.rb": "class A\n  def fee; 3; end\nend\n"},
        ("b.rb", "", "class A\n  def fee; 4; end\nend\n"),
    ),
    "a decorator": (
        {"a.py": "@guard\ndef f(): return 1\nfrom b import guard\n", "b.py": "def guard(f): return check(f)\n"},
        ("b.py", "check(f)", "f"),
    ),
    "a decorator of the class": (
        {"a.py": "@guard\nclass A:\n    def f(self): pass\ndef guard(f): return check(f)\n"},
        ("a.py", "check(f)", "f"),
    ),
    "a TypeScript decorator": (
        {"a.ts": "class A { @guard\n  f() {}\n}\nfunction guard(f) { return check(f); }\n"},
        ("a.ts", "check(f)", "f"),
    ),
    "a function that has the method's name": (
        {"a.py": "class A:\n    def fee(self): return fee()\ndef fee(): return 3\n"},
        ("a.py", "3", "4"),
    ),
    "a method of an argument that is called parent": (
        {"a.py": "class A:\n    def f(self, parent): return parent.rate()\nclass B:\n    def rate(self): return 3\n"},
        ("a.py", "3", "4"),
    ),
    "a default": ({"a.py": "def f(rate=rate):\n    return rate\nrate = 3\n"}, ("a.py", "3", "4")),
    "a callee on another line": (
        {"a.py": "def f():\n    n = 1\n    return n * g()\ndef g(): return 3\n"},
        ("a.py", "3", "4"),
    ),
    **{
        f"data by {text.strip()}": ({name: text, "c.json": '{"rate": 3}\n'}, ("c.json", "3", "4"))
        for name, text in [
            ("a.js", "const c = require('./c.json');\nconst x = c.rate;\n"),
            ("a.js", "const { rate } = require('./c');\nconst x = rate;\n"),
            ("a.js", "function f() {\n  return require('./c.json').rate;\n}\n"),
            ("a.ts", "import c from './c.json' with { type: 'json' };\nconst x = c.rate;\n"),
            ("a.py", "C = json.load(open('c.json'))\ndef f(): return C['rate']\n"),
            ("a.rs", 'fn f() {\n  include_str!("c.json")\n}\n'),
        ]
    },
}
#: What line 2 reaches by no plain name. In the last file, 3 becomes 4.
INDIRECT = {
    "an embedded file": {
        "a.go": "package p\nfunc f() string { return data }\n//go:embed r.txt\nvar data string\n",
        "r.txt": "3",
    },
    "an embedded pattern": {
        "a.go": "package p\nfunc f() string { return data }\n//go:embed t/*.html\nvar data string\n",
        "t/x.html": "3",
    },
    "an embedded folder": {
        "a.go": "package p\nfunc f() string { return data }\n//go:embed all:t\nvar data string\n",
        "t/x": "3",
    },
    "a prompt whose name is in capitals": {"a.py": "\nX = open('SYSTEM.md').read()\n", "SYSTEM.md": "3"},
    "a page that it opens": {"a.py": "\nX = open('docs/help.md').read()\n", "docs/help.md": "3"},
    "a page with a computed name": {"a.py": "\nX = open(f'docs/{n}.md').read()\n", "docs/help.md": "3"},
    "an embedded document": {
        "a.go": "package p\nfunc f() string { return data }\n//go:embed README.md\nvar data string\n",
        "README.md": "3",
    },
    "an embedded file in a group": {
        "a.go": "package p\nfunc f() string { return data }\nvar (\n//go:embed r.txt\ndata string\n)\n",
        "r.txt": "3",
    },
    "a name in an attribute's string": {
        "a.rs": 'struct A {\n #[serde(default = "m::d")]\n n: u8,\n}\n',
        "m.rs": "fn d() -> u8 { 3 }\n",
    },
    "Java from Kotlin": {"a.kt": "\nfun f() = B.rate()\n", "B.java": "class B { static int rate() { return 3; } }\n"},
    "a getter as a property": {
        "a.kt": "\nfun f(b: B) = b.rate\n",
        "B.java": "class B { int getRate() { return 3; } }\n",
    },
    "Kotlin from Java": {"A.java": "class A {\n int f() { return BKt.rate(); } }\n", "b.kt": "fun rate() = 3\n"},
    "a module's __getattr__, by an import": {
        "a.py": "from b import R\ndef f(): return R\n",
        "b.py": "def __getattr__(n): return 3\n",
    },
    "a module's __getattr__, after a dot": {
        "a.py": "import b\ndef f(): return b.R\n",
        "b.py": "def __getattr__(n): return 3\n",
    },
    "a write to globals()": {"a.py": "from b import R\ndef f(): return R\n", "b.py": "R = 1\nglobals().update(R=3)\n"},
    "a name that `with` binds": {"a.py": "import b\ndef f(): return b.R\n", "b.py": "with g(3) as R: pass\n"},
    "a name that only `global` binds": {
        "a.py": "from b import R\ndef f(): return R\n",
        "b.py": "def i():\n    global R\n    R = 3\n",
    },
    "a name in globals()": {"a.py": "\ndef f(n): return globals()[n]()\ndef g(): return 3\n"},
    "a dotted path": {
        "a.py": "\nMIDDLEWARE = ['p.b.Guard']\n",
        "p/b.py": "class Guard:\n    def __call__(self): return 3\n",
    },
    "an entry point": {"a.py": "\ndef f(): run('p.b:app')\n", "p/b.py": "app = 3\n"},
    "a forward reference": {"a.py": "class A(M):\n    x: 'B'\nclass B(M):\n    n = 3\n"},
    "a field's validator": {
        "a.py": "class A(M):\n    x: int = 1\n    @field_validator('x')\n    def v(cls, v): return 3\n"
    },
    "a class's validator": {
        "a.py": "\ndef f(): return A()\nclass A:\n    @model_validator()\n    def v(cls, v): return 3\n"
    },
    "a method that an outside base calls": {
        "a.py": "import ast\nX = V().visit(1)\nclass V(ast.NodeVisitor):\n    def visit_Name(self, o): return 3\n"
    },
    "a class's __getattr__": {
        "a.py": "class A:\n    def f(self): return self.r\n    def __getattr__(self, n): return 3\n"
    },
    "a method by its name": {"a.py": "\ndef f(o): return methodcaller('r')(o)\nclass B:\n    def r(self): return 3\n"},
    "any member of a named class": {
        "a.py": "\ndef f(n): return getattr(B(), n)()\nclass B:\n    def r(self): return 3\n"
    },
    "a hook of an application": {
        "a.py": "from b import app\ndef f(): return app.run()\n",
        "b.py": "app = App()\n",
        "c.py": "from b import app\n@app.errorhandler(1)\ndef g(): return 3\n",
    },
    "any subclass": {
        "a.py": "\ndef f(): return [c() for c in B.__subclasses__()]\nclass B: pass\n",
        "c.py": "from a import B\nclass C(B):\n    n = 3\n",
    },
    "the environment": {
        "a.py": "import os\ndef f(): return os.environ['R']\n",
        "c.py": "import os\nos.environ['R'] = '3'\n",
    },
    "a patch of the standard library": {
        "a.py": "import time\ndef f(): return time.sleep(1)\n",
        "c.py": "import time\ntime.sleep = g(3)\n",
    },
    "a pattern of files": {"a.py": "\ndef f(): return HERE.glob('rules/*.yaml')\n", "rules/x.yaml": "a: 3"},
    "a file whose name is filled in": {"a.py": "\ndef f(n): return open(f'rules/{n}.yaml')\n", "rules/x.yaml": "a: 3"},
    "a file whose folder is filled in": {"a.py": "\ndef f(n): return open(f'{n}/r.yaml')\n", "rules/r.yaml": "a: 3"},
    "a template": {"a.py": "\ndef f(n): return render('shop/r.html')\n", "templates/shop/r.html": "3"},
    "a file with no suffix": {"a.py": "\ndef f(n): return open('VERSION')\n", "VERSION": "3"},
    "a hidden file": {"a.py": "\ndef f(n): return open('.shoprc')\n", ".shoprc": "3"},
    "a prompt in Markdown": {"a.py": "\ndef f(n): return open('prompt.md')\n", "prompt.md": "3"},
    "a script": {"a.py": "\ndef f(n): return run(['python','w.py'])\n", "w.py": "print(3)"},
    "a path in a template string": {"a.js": "\nconst f = () => read(`${__dirname}/d/r.json`);\n", "d/r.json": "3"},
    "an import that is filled in": {
        "a.js": "\nconst f = (n) => import(`./l/${n}.js`);\n",
        "l/r.js": "export default 3",
    },
    "a method in brackets": {"a.js": "\nconst f = (o) => o['rate']();\n", "b.js": "class B { rate() { return 3; } }"},
    "any member in brackets": {"a.js": "class A {\n f(n) { return this[n](); }\n g() { return 3; }\n}\n"},
    "a global of JavaScript": {"a.js": "import x from 'x';\nconst f = () => RATE;\n", "b.js": "globalThis.RATE = 3;\n"},
    "toJSON": {"a.js": "\nconst f = () => JSON.stringify(new B());\nclass B { toJSON() { return 3; } }\n"},
    "a listener": {
        "a.js": "import { bus } from './b.js';\nconst f = () => bus.emit('x');\n",
        "b.js": "export const bus = new E();\n",
        "c.js": "import { bus } from './b.js';\nbus.on('x', () => 3);\n",
    },
    "exports that are spread": {
        "a.js": "const { R } = require('./b');\nconst f = () => R;\n",
        "b.js": "module.exports = { ...require('./c') };\n",
        "c.js": "exports.R = 3;\n",
    },
    "exports that a call makes": {
        "a.js": "const { R } = require('./b');\nconst f = () => R;\n",
        "b.js": "module.exports = make(3);\n",
    },
    "a method that fmt calls": {
        "a.go": "package p\nfunc f() { fmt.Println(T{}) }\ntype T struct{}\n",
        "b.go": 'package p\nfunc (T) String() string { return "3" }\n',
    },
    "a registration in Go": {
        "a.go": "package p\nfunc f() { return m }\nvar m = M{}\nfunc Register(n string, v int) { m[n] = v }\n",
        "b.go": 'package p\nfunc init() { Register("x", 3) }\n',
    },
    "a deletion in Go": {
        "a.go": "package p\nfunc f() { return m }\nvar m = M{}\n",
        "b.go": "package p\nfunc init() { delete(m, 3) }\n",
    },
    "one of several names in Go": {
        "a.go": "package p\nfunc f() { return m }\nvar m int\n",
        "b.go": "package p\nfunc init() {\n\tm, err = g(3)\n}\n",
    },
    "a field in a literal of Go": {
        "a.go": "package p\nfunc f(c C) { return c.N }\ntype C struct{ N int }\n",
        "b.go": "package p\nfunc New() C { return C{N: 3} }\n",
    },
    "a long ending": {"a.py": "\nX = open(f'{n}.en.properties')\n", "d/x.en.properties": "3"},
    "the README": {"a.py": "\nX = open('README.md').read()\n", "README.md": "3"},
    "a page of a folder that it names": {"a.py": "\nX = HERE / 'docs' / n\n", "docs/help.md": "3"},
    "a page of a folder that it appends": {"a.py": "\nX = HERE + '/docs/' + n\n", "docs/help.md": "3"},
    "a package's own README": {"a.py": "\nX = HERE / 'kit' / 'README.md'\n", "kit/b.py": "", "kit/README.md": "3"},
    "data among the tests": {"a.py": "\nX = eval(n), open('spec/api.yaml')\n", "spec/api.yaml": "3"},
    "code among the tests": {"a.py": "from specs.b import N\nX = eval(n), N\n", "specs/b.py": "N = 3\n"},
    "a module of a computed package": {"a.py": "\nX = import_module('.b', package=n)\n", "p/b.py": "N = 3\n"},
    "a computed name with no brackets": {"a.rb": "\ndef f(n) require n end\n", "b.rb": "N = 3\n"},
    "a loader that is a member": {"a.py": "import importlib\nX = importlib.import_module(n)\n", "b.py": "N = 3\n"},
    "a module from a file": {"a.py": "\nX = util.spec_from_file_location('b', n)\n", "b.py": "N = 3\n"},
    "a script that it runs": {"a.py": "\nX = runpy.run_path(n)\n", "b.py": "N = 3\n"},
    "a computed file of Ruby": {"a.rb": "\ndef f(n) require_relative n end\n", "b.rb": "N = 3\n"},
    "a computed constant of Ruby": {"a.rb": "\ndef f(n) Object.const_get(n) end\n", "b.rb": "N = 3\n"},
    "a computed file of Lua": {"a.lua": "\nfunction f(n) return dofile(n) end\n", "b.lua": "return 3\n"},
    "a computed file of PHP": {"a.php": "<?php\nfunction f($n) { return require($n); }\n", "b.php": "<?php return 3;"},
    "a computed class of PHP": {
        "a.php": "<?php\nfunction f($n) { return new $n(); }\n",
        "b.php": "<?php class B { public $x = 3; }",
    },
    "a computed class of Java": {
        "A.java": "class A {\nObject f(String n) { return Class.forName(n); }\n}\n",
        "B.java": "class B { int x = 3; }",
    },
    "a computed class of Kotlin": {
        "a.kt": "\nfun f(n: String) = Class.forName(n)\n",
        "b.kt": "class B(val x: Int = 3)",
    },
    "a path in two pieces": {"a.py": "\nX = open('d/' 'x.json')\n", "d/x.json": "3"},
    "a module with a computed name": {"a.py": "\ndef f(n): return import_module(f'p.{n}')\n", "p/b.py": "N = 3\n"},
    "a callee's module with a computed name": {
        "a.js": "\nconst f = (n) => load(n);\nconst load = (n) => import(n);\n",
        "b.js": "export const N = 3;\n",
    },
    "a file with a computed name": {"a.py": "\ndef f(n): return open(f'{n}.json')\n", "d/x.json": "3"},
    "a file with a computed name and an ending": {"a.js": "\nconst f = (n) => read(n + '.csv');\n", "x.csv": "3"},
    "a file with a computed name in a template": {"a.js": "\nconst f = (n) => read(`${n}.csv`);\n", "x.csv": "3"},
    "a trait's method": {
        "a.rs": '\nfn f() { println!("{}", T) }\nstruct T;\n',
        "b.rs": "impl Display for T { fn fmt(&self) { 3 } }\n",
    },
    "an item that is appended to": {
        "a.py": "class A:\n    def f(self): return self.h\n    def __init__(self): self.h = defaultdict(list)\n"
        "    def on(self, k): self.h[k].append(3)\n"
    },
    "an item that is updated": {
        "a.py": HELD,
        "c.py": "H = {'db': {}}\n",
        "d.py": "from c import H\nH['db'].update(n=3)\n",
    },
    "a field of an item": {"a.py": HELD, "c.py": "H = {'db': D()}\n", "d.py": "from c import H\nH['db'].n = 3\n"},
    "what a Map gives": {
        "a.ts": "class A {\n  f() { return this.h; }\n  h = new Map();\n  on(k) { this.h.get(k).push(3); }\n}\n"
    },
    "a Mutex": {
        "a.rs": "static R: Mutex<u8> = Mutex::new(0);\nfn f() -> u8 { *R.lock().unwrap() }\n"
        "fn set() { *R.lock().unwrap() = 3; }\n"
    },
    "an assignment after if": {"a.ts": LET + "export function init() {\n  if (!n) n = make(3);\n}\n"},
    "an assignment with ??=": {"a.ts": LET + "export function init() {\n  n ??= make(3);\n}\n"},
    "an increment": {
        "A.java": "class A {\n int f() { return n; }\n int n;\n void g(int k) { if (k > 3) { n++; } }\n}\n"
    },
    "an assignment that is an arrow's body": {
        "a.js": "let rate;\nexport function f() { return rate; }\nexport const g = () => (rate = 3);\n"
    },
    "an assignment past an assertion": {
        "a.ts": "let rates;\nexport function f() { return rates; }\nexport function g() { rates!.eu = 3; }\n"
    },
    "a count before a member": {
        "a.js": "const s = {};\nexport function f() { return s; }\nexport function g(k) { if (k > 3) ++s.n; }\n"
    },
    "an append in Ruby": {"a.rb": "RATES = []\ndef f = RATES\ndef g\n  RATES << 3\nend\n"},
    "a write after a comment's full stop": {
        "a.py": "RATES = {}\ndef f(): return RATES\ndef g():\n    pass  # As is.\n    RATES['eu'] = 3\n"
    },
    "a model's settings": {
        "a.py": "class A(Settings):\n    rate: int = 0\n    model_config = Config(env_prefix='3')\n"
    },
    "a model's Meta": {"a.py": "class A(Model):\n    rate = Field()\n    class Meta:\n        ordering = [3]\n"},
    "a fixture": {
        "test_a.py": "def test_a(rate):\n    assert rate\n",
        "conftest.py": "@pytest.fixture\ndef rate(): return 3\n",
    },
    **{
        f"Go's {writer}": {"a.go": f"package p\nfunc f() T {{ return n }}\nvar n T\nfunc g() {{\n\t{writer}\n}}\n"}
        for writer in ("for _, n = range h(3) {}", "*p, n = h(3)", "switch n = h(3); x {}", "n.\n\t\tRate = 3")
    },
    "an arrow between spaces": {"a.c": "T *cfg;\nint f() { return use(cfg); }\nvoid g() { cfg -> x = 3; }\n"},
    "a pair as a key in a list": {"a.py": "R = {}\ndef f(): return R\ndef g():\n    (z, R[1, 2]) = h(3)\n"},
    "a variable of Ruby's class": {"a.rb": "class A\n  def f = @@rate\n  def g\n    @@rate = 3\n  end\nend\n"},
    "a global of Ruby": {"a.rb": "$rate = 0\ndef f = $rate\ndef g\n  $rate = 3\nend\n"},
    "an assignment in Go's if": {
        "a.go": "package p\nfunc f() *DB { return db }\nvar db *DB\n"
        "func Init() (err error) {\n\tif db, err = open(3); err != nil {\n\t\treturn\n\t}\n}\n"
    },
    "a folder beside the parent": {
        "src/shop/llm/a.py": "P = Path(__file__).parent.parent / 'prompts'\ndef f(n): return (P / n).read_text()\n",
        "src/shop/prompts/a.txt": "3",
    },
    "a folder after '..'": {
        "src/lib/a.js": "\nconst f = (n) => read(path.join(__dirname, '..', 'templates', n));\n",
        "src/templates/x.hbs": "3",
    },
    "a folder from a project of a monorepo": {
        "svc/cmd/a.go": 'package p\nfunc f() { template.ParseGlob("templates/*.html") }\n',
        "svc/templates/x.html": "3",
    },
    "importlib.resources": {
        "src/shop/a.py": "\ndef f(n): return files('shop.templates').joinpath(n).read_text()\n",
        "src/shop/templates/x.html": "3",
    },
    "a template with a namesake": {
        "app/views.py": "\ndef f(): return render_template('index.html')\n",
        "app/templates/admin/index.html": "1",
        "app/templates/index.html": "3",
    },
    "a file with a namesake among the tests": {
        "src/shop/core/a.py": "\ndef f(): return (Path(__file__).parent.parent / 'defaults.yaml').read_text()\n",
        "tests/fixtures/defaults.yaml": "a: 1",
        "src/shop/defaults.yaml": "a: 3",
    },
    "a package's own package.json": {
        "packages/cli/src/a.js": "\nconst f = () => read(path.join(__dirname, '..', 'package.json'));\n",
        "package.json": "{}",
        "packages/cli/package.json": '{"version": "3"}',
    },
    "a pattern on a folder that is passed": {
        "shop/a.py": "\ndef f(d): return d.glob('*.yaml')\n",
        "rules/x.yaml": "a: 3",
    },
    "a pattern at any depth": {"shop/a.py": "\ndef f(): return ROOT.glob('**/*.yaml')\n", "rules/x.yaml": "a: 3"},
    "an ending after a word": {"a.py": "\ndef f(n): return open(f'{n}_schema.json')\n", "d/x_schema.json": "3"},
    "a namespace of a barrel": {
        "a.ts": "import * as schema from './b';\nexport const f = () => drizzle({ schema });\n",
        "b/index.ts": "export * from './c';\n",
        "b/c.ts": "export const users = 3;\n",
    },
    "a lazy barrel": {
        "a.tsx": "\nexport const F = lazy(() => import('./b'));\n",
        "b/index.ts": "export { default } from './B';\n",
        "b/B.tsx": "export default function B() { return 3; }\n",
    },
    "a package as a value": {
        "a.py": "import handlers\ndef f(n): return getattr(handlers, n)()\n",
        "handlers/__init__.py": "from .x import build\n",
        "handlers/x.py": "def build(): return 3\n",
    },
    "a workspace's package with a local namesake": {
        "apps/web/src/a.ts": "import { fee } from '@acme/utils';\nexport const f = () => fee();\n",
        "apps/web/src/utils.ts": "export const other = 1;\n",
        "packages/utils/src/index.ts": "export const fee = () => 3;\n",
    },
    "a default import from baseUrl": {
        "src/app/a.ts": "import config from 'config';\nexport const f = () => use(config);\n",
        "tsconfig.json": '{"compilerOptions": {"baseUrl": "src"}}',
        "src/config.ts": "export default { rate: 3 };\n",
    },
    "a base of the heir's own name": {
        "a.py": "from b import JSONEncoder\ndef f(x): return json.dumps(x, cls=JSONEncoder)\n",
        "b.py": "import json\nclass JSONEncoder(json.JSONEncoder):\n    def encode(self, o): return 3\n",
    },
    "a base in lower case": {
        "a.py": "from b import D\ndef f(): return json.dumps(D())\n",
        "b.py": "class D(dict):\n    def items(self): return 3\n",
    },
    "toString of Java": {
        "A.java": 'class A {\n String f() { return "" + new B(); }\n}\n',
        "B.java": 'class B {\n @Override\n public String toString() { return "3"; }\n}\n',
    },
    "an enum's _missing_": {
        "a.py": "\ndef f(v): return C(v)\nclass C(Enum):\n    A = 1\n"
        "    @classmethod\n    def _missing_(cls, v): return 3\n"
    },
    "a forward reference in a union": {"a.py": "class A(M):\n    x: 'Item | None'\nclass Item(M):\n    n = 3\n"},
    "a forward reference in a list": {"a.py": "class A(M):\n    x: 'list[Item]'\nclass Item(M):\n    n = 3\n"},
    "a relationship": {"a.py": "class A(M):\n    x = relationship('Item')\n", "b.py": "class Item(M):\n    n = 3\n"},
    "a module in a string": {
        "urls.py": "\nurlpatterns = [path('shop/', include('shop.urls'))]\n",
        "shop/__init__.py": "",
        "shop/urls.py": "urlpatterns = [path('3', view)]\n",
    },
    "lazy_static": {"a.rs": "\nfn f() -> u8 { *RATE }\nlazy_static! {\n    static ref RATE: u8 = 3;\n}\n"},
    "cfg_if": {
        "a.rs": "\nfn f() -> u8 { rate() }\n",
        "b.rs": "cfg_if! { if #[cfg(unix)] { pub fn rate() -> u8 { 3 } } }\n",
    },
    "a field in a literal of Rust": {
        "a.rs": "\nfn f(c: &C) -> u8 { c.n }\n",
        "b.rs": "pub struct C { pub n: u8 }\npub fn load() -> C { C { n: 3 } }\n",
    },
    "a variant after a star": {
        "a.rs": "use crate::b::Code::*;\nfn f() -> u8 { Busy as u8 }\n",
        "b.rs": "pub enum Code { Busy = 3 }\n",
    },
    "a pin with a namesake among the tests": {
        "app/a.py": REDIS,
        "tests/redis/__init__.py": "",
        "requirements.txt": "redis==3",
    },
    "a pin with a namesake among the scripts": {
        "app/a.py": REDIS,
        "scripts/redis.py": "",
        "requirements.txt": "redis==3",
    },
    "a requirement from git": {"a.py": REDIS, "requirements.txt": "git+https://example.org/redis.git@v3\n"},
    "a commit in yarn.lock": {
        "a.js": "import x from 'x';\nconst f = () => x();\n",
        "yarn.lock": '"x@github:a/x":\n  version "1.0.0"\n  resolved "https://git.example.org/x/' + "a" * 39 + '3"\n',
    },
    "a module with a fixed name that it loads": {"a.py": "\nX = import_module('p.b')\n", "p/b.py": "N = 3\n"},
}
STALE |= {case: (files, ([*files][-1], "3", "4")) for case, files in INDIRECT.items()}
KEPT = {
    "a word that is a folder of code": ({"a.py": "\nX = 'p'\n", "p/b.py": "", "p/c.csv": "3"}, ("p/c.csv", "3", "4")),
    "a page that it does not name": ({"a.py": "\nX = open(f'{n}.md')\n", "README.md": "3"}, ("README.md", "3", "4")),
    "a program that Node runs": ({"a.js": "\nconst f = (c) => exec(c);\n", "b.js": "const N = 3;"}, ("b.js", "3", "4")),
    "a precondition": (
        {"a.scala": "\nval x = require(n > 0)\n", "b.scala": "val N = 3"},
        ("b.scala", "3", "4"),
    ),
    "a fixed name with no brackets": ({"a.rb": "\ndef f() require 'json' end\n", "b.rb": "N = 3"}, ("b.rb", "3", "4")),
    "a fixed file of PHP": (
        {"a.php": "<?php\nfunction f($n) { require 'c.php'; return $n; }\n", "b.php": "<?php return 3;"},
        ("b.php", "3", "4"),
    ),
    "a fixed class of Java": (
        {"A.java": 'class A {\nObject f() { return Class.forName("x.C"); }\n}\n', "B.java": "class B { int y = 3; }"},
        ("B.java", "3", "4"),
    ),
    "a fixed name for a loader that is a member": (
        {"a.py": "\nX = importlib.import_module('os')\n", "b.py": "N = 3\n"},
        ("b.py", "3", "4"),
    ),
    "a module with a fixed name": ({"a.py": "\nX = import_module('os')\n", "b.py": "N = 3\n"}, ("b.py", "3", "4")),
    "a method that is called eval": ({"a.py": "\nX = model.eval(x)\n", "b.py": "N = 3\n"}, ("b.py", "3", "4")),
    "a file with another ending": ({"a.py": "\nX = open(f'{n}.json')\n", "x.csv": "3"}, ("x.csv", "3", "4")),
    "another route": (
        {"a.py": "@app.get('/')\ndef f(): pass\napp = A()\n@app.get('/g')\ndef g(): 3\n"},
        ("a.py", "3", "4"),
    ),
    "a method that nobody calls": ({"a.py": "\nX = A()\nclass A(ABC):\n    def g(self): 3\n"}, ("a.py", "3", "4")),
    "another name beside a star": (STALE["a value after a star"][0], ("rates.py", "*\n", "*\nOTHER = 4\n")),
    "another name in a list of exports": (STALE["a renamed export"][0], ("b.js", "{ RATE }", "{ NEW, RATE }")),
    "another name in an import": (STALE["another source"][0], ("rates.py", "RATE", "OTHER, RATE")),
    "another method in an heir": ({"a.py": BASE, "b.py": HEIR}, ("b.py", "pass", "def other(self): return 4")),
    "an override in a test": ({"a.py": BASE}, ("tests/test_a.py", "", HEIR.replace("pass", "def rate(self): pass"))),
    "a comment that says `class Cart`": (
        {"a.ts": "\nexport const f = () => new Cart();\n// Why.\nexport class Cart { g() { return 1; } }\n"},
        ("a.ts", "Why.", "The class Cart holds an Order."),
    ),
    "a comment with getattr": (
        {"a.py": "class A:\n    def f(self):\n        # Why.\n        return 1\n    def g(self): return 2\n"},
        ("a.py", "Why.", "Was getattr(self, name)."),
    ),
    "a comment with require": (
        {"a.js": "import x from 'x';\nfunction f() {\n  // Why.\n  return 1;\n}\n", "b.js": "export const a = 1;\n"},
        ("a.js", "Why.", "Was require('./b')."),
    ),
    "a namesake that is no kin": ({"a.py": BASE}, ("b.py", "", BASE)),
    "the neighbour of a distant callee": (DEEP, ("c.py", "0", "1")),
    "the form of a distant callee": (DEEP, ("c.py", " return 3", '\n    """Why."""\n    return (3)  # So.')),
    "a move of a distant callee in its file": (DEEP, ("c.py", "def base", "import os\ndef first(): pass\ndef base")),
    "a patch of a namesake": (CONFIG, ("p.py", "", "import other\nother.RATE = 4\n")),
    "a patch in a comment": (CONFIG, ("p.py", "", "import config\nX = 1  # config.RATE = 4\n")),
    "a patch in a test": (CONFIG, ("test_a.py", "", "import config\nconfig.RATE = 4\n")),
    "another reader": (CONFIG, ("p.py", "", "import config\nprint(config.RATE == 4, config.RATES.get(1), end='')\n")),
    "another field": ({"a.py": "class A(Settings):\n    rate: int = 0\n    fee: int = 3\n"}, ("a.py", "3", "4")),
    "a key": (CONFIG, ("p.py", "", "import config\ndef f(d):\n    d[config.RATE] = d.get(1)!=4\n")),
    "a local namesake": (CONFIG, ("p.py", "", "def f():\n    RATES = {}\n    RATES[1] = 4\n")),
    "a namesake of the standard library's": (
        {"a.py": "import os\nX = os.path.join('')\n", "b.py": "class B:\n    def join(self): return 3\n"},
        ("b.py", "3", "4"),
    ),
    "what a parameter hides": ({"a.py": "def f(rate):\n    return rate\nrate = 3\n"}, ("a.py", "3", "4")),
}


def goes_stale(stale_after, files, edit):
    path, old, new = edit
    assert old in files.get(path, "")
    return stale_after(files, [f"{next(iter(files))}:2"], files | {path: files.get(path, "").replace(old, new, 1)})


@pytest.mark.parametrize("case", STALE)
def test_the_verdict_is_stale(stale_after, case):
    assert goes_stale(stale_after, *STALE[case])


@pytest.mark.parametrize("case", KEPT)
def test_the_verdict_is_kept(stale_after, case):
    assert not goes_stale(stale_after, *KEPT[case])


def test_a_blank_line_in_a_string_counts_for_code_that_may_load_anything(stale_after):
    files = {"a.py": "\nX = eval(n)\n", "b.py": 'MAIL = """Subject: x\n\nbody"""\n'}
    assert goes_stale(stale_after, files, ("b.py", "\n\n", "\n"))


def test_a_callee_that_begins_to_load_modules_by_name_is_stale(stale_after):
    assert goes_stale(stale_after, DEEP, ("c.py", "return 3", "return import_module(name)"))


def test_a_callee_that_moves_and_is_imported_back_is_the_same(stale_after):
    before = {"a.js": IMPORTS_IT, "b.js": "export function RATE() { return 3; }\n"}
    after = {"a.js": IMPORTS_IT, "b.js": "export { RATE } from './c.js';\n", "c.js": before["b.js"]}
    assert not stale_after(before, ["a.js:2"], after)


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (("b.py", "base()", "4"), "b.py::rate changed"),
        (("c.py", "3", "4"), "code, data or a pinned version that a.py::fee reaches changed"),
    ],
)
def test_the_failure_says_once_what_changed(footprint, changes, edit, said):
    path, old, new = edit
    assert changes(footprint(DEEP, "a.py:2"), DEEP | {path: DEEP[path].replace(old, new)}) == [said]


@pytest.mark.parametrize("later", [False, True])
def test_git_tells_what_changed_far_away(site, later):
    site.write(DEEP)
    site.evidence(row(1, citation="a.py:2"))
    site.hook()
    site.run("--update")
    site.commit()
    site.edit("c.py", "3", "4")
    if later:
        site.commit()
    assert site.run("--offline").claim["changes"][-1].split("\n") == [
        "in what a.py::fee reaches, c.py::base changed",
        "-def base(): return 3",
        "+def base(): return 4",
    ]


def test_what_was_read_is_followed_too(footprint, changes):
    rests_on = footprint(DEEP, "", look=lambda workspace: workspace.read("a.py", 2, 2))
    assert changes(rests_on, DEEP | {"c.py": "def base(): return 4\n"})


def test_a_distant_callee_that_moves_to_another_platform_is_stale(stale_after):
    files = {"a.go": "package p\nfunc f() { g() }\nfunc g() { h() }\n"}
    callee = "package p\nfunc h() {}\n"
    assert not stale_after(files | {"b.go": callee}, ["a.go:2"], files | {"c.go": callee})
    assert stale_after(files | {"b.go": callee}, ["a.go:2"], files | {"b_linux.go": callee})


class TestTooMuchToFollow:
    @pytest.fixture(autouse=True)
    def _low_limits(self, monkeypatch):
        monkeypatch.setattr("pytest_investigate.footprint.reach.LARGE", 0)
        monkeypatch.setattr("pytest_investigate.footprint.reach.MOST_FOLLOWED", 0)

    @pytest.mark.parametrize("case", [each for each in STALE if "long chain" not in each])
    def test_nothing_is_missed(self, stale_after, case):
        assert goes_stale(stale_after, *STALE[case])

    @pytest.mark.parametrize(
        ("edit", "stale"),
        [
            (("c.py", "0", "1"), True),
            (("requirements.txt", "", "a==1"), True),
            (("c.py", "3\n", "3  # Why.\n# And.\n"), False),
            (("test_a.py", "", "A = 1"), True),
        ],
    )
    def test_it_rests_on_whole_files(self, stale_after, edit, stale):
        assert bool(goes_stale(stale_after, DEEP, edit)) is stale

    def test_with_git_formatting_is_free_and_the_file_is_named(self, site, footprint, changes):
        site.write(DEEP)
        site.commit()
        rests_on = footprint(Tree(site.path), "a.py:2")
        site.edit("c.py", "return 3", "return (3)")
        assert not changes(rests_on, Tree(site.path))
        site.edit("c.py", "0", "1")
        assert changes(rests_on, Tree(site.path))[0].endswith("c.py changed")


def test_a_function_that_is_inserted_in_a_cited_range_counts(stale_after):
    first, last = "def f():\n    return 1\n", "def g():\n    return 2\n"
    assert stale_after({"a.py": first + last}, ["a.py:1-4"], {"a.py": first + "def h(): pass\n" + last})


def test_very_many_definitions_have_a_short_entry(stale_after, footprint):
    names = [f"N{number}" for number in range(200)]
    files = {"a.py": f"from b import *\nALL = [{', '.join(names)}]\n", "b.py": "".join(f"{n} = 0\n" for n in names)}
    assert goes_stale(stale_after, files, ("b.py", "N150 = 0", "N150 = 1"))
    assert len(footprint(files, "a.py:2")) < 10
