"""A real model behind a real server. Opt-in: `LOCAL_MODEL_URL=http://127.0.0.1:8080 tox -e local-model`.

A small model is too weak to be right, so this asserts only that nothing in between goes wrong.
"""

import os

import pytest

from support.model_server import APIS
from support.site import probe_row, row


@pytest.mark.parametrize("api", APIS)
def test_every_claim_ends_in_an_attributed_verdict_or_a_clean_fault(site, api):
    url = os.environ.get("LOCAL_MODEL_URL") or pytest.fail("set LOCAL_MODEL_URL to a running llama.cpp server")
    site.settings(seats={"local": {"api": api, "base_url": f"{url}/v1", "model": "any", "max_tokens": 200}}, jobs=1)
    site.evidence(
        row(1, "RATE is 0.03.", "rates.py:1"),
        probe_row(2, "grep -c def shop.py", "2", "shop.py defines five functions."),
    )
    ran = site.pytest("--update")
    assert ran.report["usage"]["output_tokens"] > 0, "the server never answered"
    lock = site.files().get("facts.lock.json", b"").decode()
    for claim in ran.report["claims"]:
        if claim["fault"]:
            assert claim["verdict"] == "NOT CHECKED"
            assert claim["outcome"] == "failed"
            assert claim["note"].startswith("seat local: ")
            assert claim["claim"] not in lock
        else:
            assert claim["origin"] == "verified"
            assert claim["provider"] == "local"
            assert claim["model"] in lock
            assert claim["quotes"] or claim["verdict"] == "UNVERIFIABLE"
