"""What is accepted of a model's submissions."""

import pytest

from pytest_investigate.core.errors import Fault
from support.model_server import APIS, Reply, call, error
from support.tasks import models_of, perform


@pytest.fixture
def answering(new_server):
    """Perform the task with a model that gives these replies, and then repeats the last."""

    def run(*replies, api="chat"):
        run.server = new_server(lambda request: replies[min(len(run.server.requests), len(replies)) - 1])
        return perform(models_of({"a": run.server.seat(api)}))[0]

    return run


def submit(answer, **more):
    return call("submit", answer=answer, **more)


@pytest.mark.parametrize("api", APIS)
def test_nested_arguments_have_a_schema_that_strict_modes_accept(answering, api):
    value = answering(submit("a", proof={"language": "shell", "script": "true"}, steps=[{"text": "one"}]), api=api)
    assert value.proof.script == "true"
    assert value.steps[0].text == "one"


@pytest.mark.parametrize("proof", [None, "", {}, {"language": "python", "script": ""}, {"language": "", "script": ""}])
def test_an_optional_object_that_is_left_empty_is_absent(answering, proof):
    assert answering(submit("a", proof=proof)).proof is None
    assert len(answering.server.requests) == 1


def test_an_improvement_replaces_the_submission(answering):
    assert answering(submit("rough"), submit("fine")).answer == "fine"
    assert answering.server.requests[1].results == ["Error: that could be better"]


def test_there_is_one_chance_to_improve(answering):
    assert answering(submit("rough 1"), submit("rough 2"), submit("fine")).answer == "rough 2"


def test_the_chance_to_improve_is_not_counted_as_a_correction(answering):
    assert answering(submit("wrong"), submit("wrong"), submit("rough"), submit("fine")).answer == "fine"


@pytest.mark.parametrize("then", [error(400, "too long"), error(401, "who?"), call("look", at="x"), submit("wrong")])
def test_an_improvable_submission_stands_if_nothing_better_comes(answering, then):
    assert answering(submit("rough"), then).answer == "rough"


def test_a_model_that_declines_to_improve_is_not_reminded(answering):
    assert answering(submit("rough"), Reply(text="I leave it.")).answer == "rough"
    assert len(answering.server.requests) == 2


def test_a_refused_submission_never_stands(answering):
    with pytest.raises(Fault, match="submit was refused: that is wrong"):
        answering(submit("wrong"))
