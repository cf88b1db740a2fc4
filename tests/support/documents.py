"""A model that reads documents: each sentence with a digit is a statement, and one that says 4% is refuted."""

import re

from support.model_server import call

README = """\
# Shop

A small shop.

## Fees

The fee is 3% of the amount.
Fees are rounded to 2 places.

## Refunds

A refund is 100% of the amount.
"""


def passages(request):
    return re.findall(r"(?s)<passage>\n(.*?)\n</passage>", request.opening)


def statements(request):
    sentences = [each for text in passages(request) for each in re.findall(r"[A-Z][^.]*\d[^.]*\.", text)]
    return call(
        "submit_statements", statements=[{"quote": each, "claim": " ".join(each.split())} for each in sentences]
    )


def judgement(request, **more):
    if not request.results:
        return call("read", path="rates.py")
    word = "REFUTED" if "4%" in request.claim else "CONFIRMED"
    return call("submit_verdict", **{"verdict": word, "note": "RATE is in rates.py:1.", "quotes": ["RATE = "], **more})


def model(request):
    return statements(request) if "submit_statements" in request.tools else judgement(request)


def read_by(server):
    """The passages that were sent to be read since this was last called."""
    found = [text for request in server.requests for text in passages(request)]
    server.requests.clear()
    return found
