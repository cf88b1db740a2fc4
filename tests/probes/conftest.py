import pytest

from support.probing import prober_for
from support.site import SHOP


@pytest.fixture(scope="module")
def shared_probers(request, tmp_path_factory):
    """For the shop and the module's FILES: one for the tests that are marked `sandbox`, and one for the others."""
    root = tmp_path_factory.mktemp("shop")
    for name, text in {"shop.py": SHOP, "rates.py": "RATE = 0.03\n", **request.module.FILES}.items():
        (root / name).write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH"):
            patch.delenv(name, raising=False)
        probers = {True: prober_for(root), False: prober_for(root)}
    yield probers
    for prober in probers.values():
        prober.close()


@pytest.fixture
def shared_prober(request, shared_probers):
    return shared_probers[bool(request.node.get_closest_marker("sandbox"))]


@pytest.fixture
def new_prober(site, monkeypatch):
    """Makes probers for the site, with the settings that it is given."""
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    made = []

    def make(**settings):
        made.append(prober_for(site.path, **settings))
        return made[-1]

    yield make
    for prober in made:
        prober.close()
