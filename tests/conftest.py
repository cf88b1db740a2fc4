import gc
import os
import pkgutil
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec

import pytest
from hypothesis import settings

import pytest_investigate
from pytest_investigate.probes.sandbox.runner import Sandbox
from support import documents
from support.model_server import ModelServer
from support.site import Site

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=300)
settings.load_profile("seeded")
UNUSED = ("unraisableexception", "threadexception", "unittest", "doctest", "pastebin", "legacypath", "faulthandler")


@pytest.fixture(scope="session", autouse=True)
def _imported_once():
    """pytester forgets the modules that a run imported, and the SDKs take seconds to import again."""
    for module in pkgutil.walk_packages(pytest_investigate.__path__, "pytest_investigate."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    for name in ("filelock", "genai_prices", "genai_prices.data", "httpcore2", "jinja2", "tabulate"):
        if find_spec(name):
            import_module(name)
    gc.freeze()  # Each inner run ends by collecting garbage, which would walk all of that every time.


@pytest.fixture(autouse=True)
def _no_real_providers(monkeypatch):
    for name in os.environ:
        if name.startswith(("ANTHROPIC_", "OPENAI_", "XAI_", "GITHUB_", "PYTEST_XDIST_")) or name.lower().endswith(
            "_proxy"
        ):
            monkeypatch.delenv(name)
    # If a test sets a dummy key and forgets the address, the request still stays on this machine.
    for vendor in ("ANTHROPIC", "OPENAI", "XAI"):
        monkeypatch.setenv(f"{vendor}_BASE_URL", "http://127.0.0.1:9")
    # No real host is trusted either, and no client spends its time loading certificates.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", os.path.dirname(__file__))
    monkeypatch.setenv("COLUMNS", "160")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr("sys.dont_write_bytecode", True)


@pytest.fixture
def site(pytester, tmp_path, monkeypatch):
    # Looking for plugins, and those that no site needs, would take half of each inner run.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr("gc.get_freeze_count", lambda: 1)  # Counting all that is frozen above takes as long.
    monkeypatch.setenv("PYTEST_ADDOPTS", " ".join(["-p pytest_investigate.plugin", *map("-p no:{}".format, UNUSED)]))
    return Site(pytester, tmp_path)


@pytest.fixture(autouse=True)
def _confined_only_where_asked(request, monkeypatch):
    """Confining a command takes twenty times as long as running most, so only the tests marked `sandbox` do that."""

    def unconfined(tree, settings, *others):
        return Sandbox(tree, settings.model_copy(update={"sandbox": False}), *others)

    if not request.node.get_closest_marker("sandbox"):
        monkeypatch.setattr("pytest_investigate.probes.prober.Sandbox", unconfined)


@pytest.fixture
def new_server():
    servers = []
    with ExitStack() as stack:

        def start(*arguments):
            servers.append(stack.enter_context(ModelServer(*arguments)))
            return servers[-1]

        yield start
    assert [violation for server in servers for violation in server.violations] == []


@pytest.fixture
def server(new_server, site):
    """A model behind the site's only seat."""
    server = new_server()
    site.settings(seats={"local": server.seat()})
    return server


@pytest.fixture
def reader(server, site):
    """The site has a README that its seat may read."""
    server.script = documents.model
    site.settings(seats={"local": server.seat()}, documents=["README.md"])
    site.write({"README.md": documents.README})
    return server


@pytest.fixture(params=["pytest", "check"])
def run(request, site):
    """Each front end in turn. Flags are spelled as for `investigate check`."""
    if request.param == "check":
        return site.check
    return lambda *arguments: site.pytest("-m", "claim", *arguments)
