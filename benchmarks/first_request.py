"""The size of the first request for each labelled claim: python benchmarks/first_request.py

Needs `pip install "tokenizers>=1"`. No provider's own tokenizer is used, so their counts will differ somewhat.
"""

import json
import statistics
import tempfile
from pathlib import Path

import corpus
from tokenizers import Tokenizer

from support.model_server import ModelServer, call

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def main():
    tokenizer = Tokenizer.from_pretrained(TOKENIZER).compile()
    decline = call("submit_verdict", verdict="UNVERIFIABLE", note="Only the request is measured.", quotes=[])
    with tempfile.TemporaryDirectory() as work, ModelServer(lambda request: decline) as server:
        for release, rows in corpus.by_package().items():
            corpus.make_project(folder := Path(work, release[1]), release, rows)
            (folder / "investigate.yaml").write_text(json.dumps({"seats": {"local": server.seat("responses")}}))
            corpus.run(folder)
    prefixes = {json.dumps(request.body["tools"]) + request.body["instructions"] for request in server.requests}
    shared = len(tokenizer.encode(min(prefixes)).ids)
    sizes = [shared + len(tokenizer.encode(request.opening).ids) for request in server.requests]
    print(f"{len(sizes)} requests: median {statistics.median(sizes):,.0f} tokens, largest {max(sizes):,}.")
    print(f"Distinct prefixes of tools and instructions: {len(prefixes)}, of {shared:,} tokens.")


if __name__ == "__main__":
    main()
