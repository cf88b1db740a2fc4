"""Investigations: competing explanations in JSON, with their experiments."""

ALL, CURRENT = NAMES = ("investigations.json", "current_investigation.json")
LOG = "experiments.jsonl"
LOCK = "investigations.lock.json"
#: A file of one of those names that has any of these keys holds verdicts, or will.
TELLING_KEYS = ("claims", "query_bundle", "active_investigation_id")
