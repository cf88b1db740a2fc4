import pytest

from support.probing import prober_for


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
