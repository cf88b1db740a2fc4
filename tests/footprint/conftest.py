import pytest

from support.site import row


@pytest.fixture
def stale_after(site):
    """Verify claims on some files, replace these, and say which claims went stale."""

    def check(before, citations, after, hook="", **fields):
        site.write(before)
        site.evidence(*(row(number, citation=citation, **fields) for number, citation in enumerate(citations, 1)))
        site.hook(hook)
        assert set(site.run("--update").column("origin")) == {"verified"}
        for name in before:
            (site.path / name).unlink()
        site.write(after)
        ran = site.run("--offline")
        assert all(claim["stale"] == (claim["origin"] != "reused") for claim in ran.report["claims"])
        return [citation for citation, stale in zip(citations, ran.column("stale"), strict=True) if stale]

    return check
