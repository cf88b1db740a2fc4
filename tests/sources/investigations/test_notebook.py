import json
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest

from pytest_investigate.sources.investigations.model import Investigations
from pytest_investigate.sources.investigations.source import read_investigations
from support.research import claim, everything, experiment, investigation, query


def problems(folder, text, log=None):
    (folder / "investigations.json").write_text(text)
    if log is not None:
        (folder / "experiments.jsonl").write_text(log)
    return [str(each) for each in read_investigations(folder / "investigations.json").problems]


def renamed(item, old, new):
    return {new if key == old else key: value for key, value in item.items()}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            investigation([claim(), claim("c2"), claim("c3", role="chief")]),
            "investigations[0].claims[2].role: should be 'main',",
        ),
        (investigation([claim(status="true")]), "claims[0].status: should be 'pending',"),
        (investigation([claim(confidence=80)]), "confidence: should be less than or equal to 1, not 80"),
        (investigation([claim(confidence=True)]), "confidence: should be a valid number"),
        (investigation([renamed(claim(), "id", "claim_id")]), "rename `claim_id` to `id`"),
        (investigation([renamed(claim(), "text", "statement")]), "rename `statement` to `text`"),
        (investigation([claim(), claim()]), "claims[1].id: duplicate id 'c1'"),
        (investigation(status="done"), "investigations[0].status: should be 'active',"),
        (investigation(cycle_id="1"), "cycle_id: should be a valid integer"),
        (investigation(pattern_ids="p"), "pattern_ids: should be a list"),
        (investigation(queries=[query(), query()]), "query_bundle[1].id: duplicate id"),
        (investigation(queries=[query(role="main")]), "query_bundle[0].role: should be 'observational',"),
        (investigation(queries=[query(claim_id="c9")]), "claim_id: no claim of this investigation has the id 'c9'"),
        (investigation(queries=[query(depends_on=["q9"])]), "depends_on[0]: no query"),
        (investigation(queries=[query(depends_on=["q2"]), query("q2", depends_on=["q1"])]), "cycle: q1 -> q2 -> q1"),
        (investigation(queries=[query(status="done")]), "a done query needs a `result_ref`"),
        (investigation(queries=[query(result_ref="e9")]), "result_ref: no experiment"),
        (investigation([claim(counter_evidence=["e9"])]), "counter_evidence[0]: no experiment"),
    ],
)
def test_each_error_has_its_place(tmp_path, content, message):
    [problem] = problems(tmp_path, everything(content), experiment())
    assert message in problem


def test_all_errors_are_reported_at_once_with_their_lines(tmp_path):
    text = everything(investigation([claim(role="x")], [query(claim_id="c9")]), investigation())
    found = problems(tmp_path, text.replace('"active_investigation_id": "I1"', '"active_investigation_id": "I9"'))
    lines = [text.split("\n")[int(each.split(":")[1]) - 1].strip() for each in found]
    assert lines == ['"id": "I1",', '"role": "x",', '"claim_id": "c9",', '"active_investigation_id": "I1"']


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (experiment() + "{\n", "experiments.jsonl:2: invalid JSON"),
        (experiment(status="ok"), "experiments.jsonl:1: status: should be 'success',"),
        (experiment() + experiment(summary="Eight."), "duplicate id 'e1'"),
        ('{"id": "e1"}\n', "rename `id` to `experiment_id`"),
    ],
)
def test_errors_of_the_log(tmp_path, log, message):
    [problem] = problems(tmp_path, everything(investigation()), log)
    assert message in problem


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('// Ours\n{"investigations": []}', "no comments"),
        ('```json\n{"investigations": []}\n```', "Markdown fence"),
        ('{"investigations": [],\n}', "trailing comma"),
    ],
)
def test_json_as_people_type_it_is_refused_by_its_cause(tmp_path, text, cause):
    [problem] = problems(tmp_path, text)
    assert cause in problem


@pytest.mark.parametrize("depth", [600, 100_000])
def test_json_that_is_nested_too_deeply_is_a_format_error(tmp_path, depth):
    [problem] = problems(tmp_path, '{"investigations": [], "a": ' + '{"a": ' * depth + "0" + "}" * (depth + 1))
    assert "invalid JSON" in problem


def test_a_judged_claim_may_have_no_confidence_and_ids_need_no_log(tmp_path):
    assert problems(tmp_path, everything(investigation([claim(status="supported", supporting_evidence=["e1"])]))) == []


def test_another_shape_is_passed_over_unless_it_is_named(site):
    site.evidence()
    site.hook()
    site.write({"investigations.json": '{"cases": []}', "b/investigations.json": '{"investigations": [{"a": 1}]}'})
    assert site.run().code == 0
    assert "the key `investigations` is missing" in site.run("investigations.json").out
    site.write({"investigations.json": "{"})
    ran = site.run()
    assert ran.code == 1
    assert "investigations.json:1: invalid JSON" in ran.out


@pytest.mark.parametrize(("cycle", "winner"), [(0, "old"), (1, "new"), (2, "new")])
def test_the_current_investigation_wins_with_an_equal_or_higher_cycle(site, cycle, winner):
    current = investigation([claim(text="new")], cycle_id=cycle)
    site.write(
        {
            "investigations.json": everything(investigation([claim(text="old")])),
            "current_investigation.json": json.dumps(current),
        }
    )
    site.hook()
    found = site.run().claim
    assert found["id"] == "investigations.json::I1::c1"
    assert found["claim"] == winner


@pytest.mark.parametrize(
    ("indent", "newline", "bom"),
    [(2, "\n", ""), (4, "\r\n", "\ufeff"), (None, "\n", ""), ("\t", "\n", ""), (2, "\r", "")],
)
def test_publishing_changes_no_other_byte(site, indent, newline, bom):
    def texts(**judged):
        content = investigation([claim(owner={"z": 1, "a": "é"}, **judged), claim("c2")], weight="1.50e0")
        both = {
            "investigations.json": everything(content, indent=indent),
            "current_investigation.json": json.dumps(content, indent=indent),
        }
        return {name: bom + text.replace('"1.50e0"', "1.50e0").replace("\n", newline) for name, text in both.items()}

    site.write({**texts(counter_evidence=["e1"]), "experiments.jsonl": experiment() + experiment("e2")})
    site.hook(verdicts={"c1": {"confidence": 0.9, "supporting": ["e1", "e2"]}})
    assert site.run("--update").code == 0
    expected = texts(status="supported", confidence=0.9, supporting_evidence=["e1", "e2"])
    assert {name: site.read(name) for name in expected} == expected
    assert site.run("--check", "--offline").code == 0


def test_the_shipped_schema_is_the_readers():
    schema = json.loads((files("pytest_investigate") / "schemas" / "investigations.schema.json").read_text())
    assert schema == {"$schema": schema["$schema"], **Investigations.model_json_schema()}
    example = Path(__file__).parents[3] / "example_project/research/investigations.json"
    jsonschema.validate(json.loads(example.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(everything(investigation([claim(role="chief")]))), schema)


def test_publishing_erases_nothing_and_judges_no_other_statement(site):
    mine = claim(confidence=0.4, counter_evidence=["e2"])
    loser = everything(investigation([claim(text="The opposite."), claim("c2")]))
    site.write({"investigations.json": loser, "current_investigation.json": json.dumps(investigation([mine]))})
    site.write({"experiments.jsonl": experiment(command=["a", "b"]) + experiment("e2", artifacts=[{"path": "a"}])})
    site.hook(verdicts={"c1": {"supporting": ["e1"]}})
    assert "lacks what investigations.json has: c2" in site.run("--update").out
    [published] = json.loads(site.read("current_investigation.json"))["claims"]
    assert published == mine | {"status": "supported", "supporting_evidence": ["e1"]}
    assert site.read("investigations.json") == loser


def test_a_file_that_drifted_far_is_still_ours(site):
    site.write({"investigations.json": '{"investigations": [{"investigation_id": "I1", "hypotheses": []}]}'})
    assert "rename `hypotheses` to `claims`" in site.run().out


MINIMAL = {
    "investigations": [{"id": "I1", "phenomenon": "Sales fell.", "claims": [{"id": "c1", "text": "Fees rose."}]}]
}


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_a_minimal_file_runs_and_an_update_writes_the_defaults_out(site, indent):
    site.write({"investigations.json": json.dumps(MINIMAL, indent=indent)})
    site.hook('workspace.search("Fees rose")')
    assert site.run("--update").claim["outcome"] == "passed"
    written = json.loads(site.read("investigations.json"))
    judged = claim(text="Fees rose.", status="supported")
    expected = investigation([judged], name="I1", adjudication_goal="", cycle_id=0)
    assert written == json.loads(everything(expected))
    assert site.read("investigations.json") == json.dumps(written, indent=indent)
    assert site.run("--check", "--offline", "--strict").code == 0


@pytest.mark.parametrize(("more", "status"), [({}, "pending"), ({"result_ref": "e1"}, "done")])
def test_a_query_is_pending_until_it_names_a_result(tmp_path, more, status):
    content = investigation(queries=[{"id": "q1", "claim_id": "c1", "text": "Count.", **more}])
    assert problems(tmp_path, everything(content), experiment()) == []
    [context] = read_investigations(tmp_path / "investigations.json").contexts.values()
    assert context.queries[0].status == status


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (investigation([renamed(claim(), "role", "type")]), "rename `type` to `role`"),
        (investigation([renamed(claim(), "status", "Status")]), "rename `Status` to `status`"),
        (renamed(investigation(), "query_bundle", "queries"), "rename `queries` to `query_bundle`"),
        (investigation(queries=[renamed(query(), "depends_on", "dependsOn")]), "rename `dependsOn` to `depends_on`"),
    ],
)
def test_a_default_does_not_hide_a_misnamed_key(tmp_path, content, message):
    [problem] = problems(tmp_path, everything(content))
    assert message in problem


def test_the_commit_hook_reads_the_file_as_it_is_staged(site):
    site.write({"investigations.json": '{"investigations": [{"id": "I1", "claims": 3}]}'})
    site.commit()
    site.write({"investigations.json": '{"investigations": [{"id": "I1", "claims": []}]}'})
    assert site.check("--offline", "--staged").code == 1


@pytest.mark.parametrize(
    ("staged", "on_disk", "ignored", "code"),
    [("{\n", experiment(), "", 1), (experiment(), "{\n", "", 0), (None, "{\n", "", 0), (None, "{\n", "*.jsonl", 1)],
    ids=["mended and not staged", "damaged and not staged", "untracked", "ignored"],
)
def test_the_commit_hook_reads_the_staged_log_unless_git_ignores_it(site, staged, on_disk, ignored, code):
    site.write({"investigations.json": '{"investigations": [{"id": "I1", "claims": []}]}', ".gitignore": ignored})
    site.write({"experiments.jsonl": staged} if staged else {})
    site.commit()
    site.write({"experiments.jsonl": on_disk})
    assert site.check("--offline", "--staged").code == code


def test_the_commit_hook_reads_a_log_that_a_filter_stores_elsewhere(site):
    site.write({"investigations.json": '{"investigations": [{"id": "I1", "claims": []}]}'})
    site.commit()
    site.git("config", "filter.large.clean", "git hash-object --stdin")
    site.write({".gitattributes": "*.jsonl filter=large\n", "experiments.jsonl": experiment()})
    site.git("add", "-A")
    assert site.check("--offline", "--staged").code == 0
