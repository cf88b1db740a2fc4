"""Investigation files for tests."""

import json


def claim(name="c1", role="main", status="pending", **more):
    fields = {"confidence": None, "supporting_evidence": [], "counter_evidence": []}
    return {"id": name, "text": f"Statement {name}.", "role": role, "status": status, **fields, **more}


def query(name="q1", claim_id="c1", **more):
    fields = {"role": "diagnostic", "expected_effect": "It is large.", "result_ref": None, "depends_on": []}
    return {"id": name, "claim_id": claim_id, "text": f"Measure {name}.", **fields, "status": "pending", **more}


def investigation(claims=None, queries=(), **more):
    fields = {"name": "Slow sales", "phenomenon": "Sales fell.", "adjudication_goal": "Find why.", "pattern_ids": []}
    lists = {"claims": claims or [claim()], "query_bundle": list(queries)}
    return {"id": "I1", **fields, "status": "active", "cycle_id": 1, **lists, **more}


def everything(*investigations, indent=2):
    content = {"investigations": list(investigations), "active_investigation_id": investigations[0]["id"]}
    return json.dumps(content, indent=indent) + "\n"


def experiment(name="e1", **more):
    fields = {"task_id": "t", "phase": "base", "question": "How many?", "status": "success", "summary": "Seven."}
    files = {"code_path": "count.py", "artifacts": ["count.txt"], "investigation_id": "I1", "query_id": "q1"}
    return json.dumps({"experiment_id": name, **fields, **files, **more}) + "\n"


def with_experiment(*claims):
    """The files of an investigation whose first claim has a finished query."""
    return {
        "investigations.json": everything(investigation(list(claims), [query(status="done", result_ref="e1")])),
        "experiments.jsonl": experiment(),
        "count.py": 'print(sum(map(int, open("sales.csv"))))\n',
        "count.txt": "7\n",
        "sales.csv": "3\n4\n",
    }
