"""The client, against a scripted server on loopback."""

import math
import traceback

import pytest

from studio.app.job import Job
from studio.bench.vpi import bench_vpi, language_methods
from studio.core.errors import CancelledError, InputError, LanguageError
from studio.core.preference import Corrections
from studio.vpi.baselines import evaluate, language_to_reward, naive
from studio.vpi.covr import Chain
from studio.vpi.endpoint import OPENAI, Endpoint
from studio.vpi.language import Model
from studio.vpi.reasoner import Reasoner
from tests.helpers import real_time
from tests.vpi.drawings import BY_COLOUR, pictures_of

pytestmark = real_time
PICTURES, REASONER = pictures_of(BY_COLOUR), Reasoner()


def ask(chain, count=4, job=None):
    seen = Job().drain(REASONER.see(PICTURES[:count]))
    return (job or Job()).drain(chain.read(PICTURES[:count], seen, Corrections()))


@pytest.fixture
def chain(server, monkeypatch):
    monkeypatch.setenv("STUDIO_API_KEY", "made-up-secret")
    return Chain(Model(Endpoint(server.url, "tiny", timeout=0.4)))


def test_residuals_are_chained_and_a_new_move_costs_two_calls(server, chain):
    ask(chain, 3)
    assert len(server.requests) == 3
    reading = ask(chain, 4)
    residual, preference = server.requests[3:]
    assert (reading.preference, reading.tokens) == ("same_shape", 500)
    assert reading.seen.residuals[0].relation == "behind"
    assert reading.seen.things[reading.seen.residuals[0].source].colour == "teal"
    assert [len(each["messages"][0]["content"]) for each in (residual, preference)] == [3, 5]
    assert preference["messages"][0]["content"][0]["text"].count("Shift") == 3
    assert (residual["path"], residual["key"], residual["store"]) == (
        "/v1/chat/completions",
        "Bearer made-up-secret",
        False,
    )
    assert residual["response_format"]["json_schema"]["strict"]


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        (["silence"] * 2, "no answer within 0.4 s"),
        ([429] * 2, "limiting requests"),
        ([500] * 2, "error 500"),
        ([401], "did not accept the key"),
        ([307], "error 307"),
        (["refusal"], "refused to answer. I cannot"),
        (["cut"], "cut its reply off"),
        (["fence"], "malformed"),
        (["html"], "malformed"),
        (["stranger"], "object 77"),
    ],
)
def test_a_fault_names_its_cause_and_loses_nothing(server, chain, faults, cause):
    server.faults = [None, *faults]
    with pytest.raises(LanguageError, match=cause) as caught:
        ask(chain)
    assert "made-up-secret" not in "".join(traceback.format_exception(caught.value))
    assert ask(chain).preference == "same_shape"
    assert len(server.requests) == 4 + len(faults)  # The first residual was kept.


def test_a_call_can_be_cancelled(server):
    server.faults, job = ["silence"], Job(lambda _: server.requests and job.cancel())
    with pytest.raises(CancelledError):
        ask(Chain(Model(Endpoint(server.url, "tiny"))), job=job)
    assert server.hung_up.wait(5)


def test_openais_key_is_for_openai_alone(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    ask(Chain(Model(Endpoint(server.url, "tiny"))), 2)
    assert {request["key"] for request in server.requests} == {"Bearer none"}
    assert Endpoint(OPENAI, "any").key() == "for-openai"


def test_a_key_can_come_from_the_keyring(server, monkeypatch):
    monkeypatch.setattr("keyring.get_password", lambda _, url: "stored" * (url == server.url))
    ask(Chain(Model(Endpoint(server.url, "tiny"))), 2)
    assert server.requests[0]["key"] == "Bearer stored"


@pytest.mark.parametrize(
    "url", ["", "localhost:8000", "http://me:pw@localhost/v1", "http://localhost:port"]
)
def test_a_bad_address_is_refused(url):
    with pytest.raises(InputError, match="endpoint"):
        Endpoint(url, "tiny")


def test_the_baselines_ask_and_score(chain):
    seen, preference = Job().drain(
        naive(chain.model, PICTURES, Job().drain(REASONER.see(PICTURES)))
    )
    assert (preference, {move.source for move in seen.residuals}) == ("same_shape", {1})
    assert Job().drain(language_to_reward(chain.model, PICTURES)) == "left"


def test_only_arithmetic_is_evaluated():
    places = [(0.0, 0.0), (0.3, 0.4)]
    assert evaluate("1 - 2 * dist(0, 1) + max(x) / -y[1] + std(y)", places) == pytest.approx(-0.55)
    for other in (
        "import os",
        "x.clear()",
        "print(1)",
        "9 ** 9",
        "[v for v in x]",
        "x * 9",
        "1 / 0",
        "x[5]",
        "",
    ):
        assert evaluate(other, places) == -math.inf


def test_the_benchmark_runs_every_language_method(server):
    """The server is scripted, so its scores are no accuracy."""
    chain = Chain(Model(Endpoint(server.url, "scripted", 30)))
    figures = bench_vpi(1, 0, language_methods(chain), print)
    for method in ("covr", "mllm-naive", "mllm-l2r"):
        assert set(figures["baselines"][method]["sr_prd"]) == {"block", "polygon", "household"}
    assert figures["baselines"]["covr"]["sr_vrd"]["block"] > 0
    assert len(server.requests) > 20
