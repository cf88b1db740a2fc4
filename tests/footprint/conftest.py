import pytest

from pytest_investigate.core.claim import Claim, Level
from pytest_investigate.documents.citations import citation_of
from pytest_investigate.footprint.recorder import Recorder, Workspace
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.tree.places import resolve
from pytest_investigate.tree.tree import Tree


def _footprint(files, citation, *, claim="The fee is 3%.", level="source-verified", declared=False, look=None, old=()):
    tree = files if isinstance(files, Tree) else Tree.in_memory(files)
    claim = Claim("1", claim, Level(level), citation)
    recorder = Recorder(tree, None)
    excerpts = [resolve(tree, place, "") for place in citation_of(claim).places]
    for excerpt in excerpts:
        recorder.saw(excerpt)
    if look:
        look(Workspace(recorder))
    recorder.adopt(claim, old)
    return recorder.footprint(claim, excerpts if declared else ())


def _changes(rests_on, files):
    tree = files if isinstance(files, Tree) else Tree.in_memory(files)
    return list(Tracker(tree).changes(rests_on).values())


@pytest.fixture(scope="session")
def footprint():
    """That of a verdict on some files. `look` is given the workspace, and `old` is adopted."""
    return _footprint


@pytest.fixture(scope="session")
def changes():
    """What has become of a footprint in other files."""
    return _changes


@pytest.fixture
def stale_after():
    """Verify claims on some files, replace these, and say which claims went stale."""

    def check(before, citations, after, **options):
        before, after = Tree.in_memory(before), Tree.in_memory(after)
        footprints = {citation: _footprint(before, citation, **options) for citation in citations}
        assert all(footprints.values())
        assert not any(_changes(each, before) for each in footprints.values())
        return [citation for citation in citations if _changes(footprints[citation], after)]

    return check
