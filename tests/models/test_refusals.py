"""Telling a lack of a key or of credit from an agent's own exceptions."""

import pytest

from pytest_droidagent.models.refusals import account_error_in


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (KeyError("OPENAI_API_KEY"), "OPENAI_API_KEY is missing or empty"),
        (SystemExit("Please set DASHSCOPE_API_KEY"), "DASHSCOPE_API_KEY is missing or empty"),
        (ExceptionGroup("tasks", [KeyError("GEMINI_API_KEY")]), "GEMINI_API_KEY is missing"),
        (RuntimeError("400: Your credit balance is too low"), "refused the account"),
    ],
)
def test_an_exception_that_tells_of_the_account(error, cause):
    wrapped = RuntimeError("the planner failed")
    wrapped.__cause__ = error
    assert cause in str(account_error_in(wrapped, {}))


@pytest.mark.parametrize(
    "error",
    [
        KeyError("index"),
        ValueError("ANTHROPIC_API_KEY is not set"),  # it is, so the agent has lost it
        RuntimeError('exited 1:\n  Client(os.getenv("OPENAI_API_KEY", "x"), 1)\nTypeError: no'),
        RuntimeError("429: You exceeded your current quota, please check your plan and billing"),
    ],
)
def test_any_other_exception_is_the_agents_own(error):
    assert account_error_in(error, {"ANTHROPIC_API_KEY": "key"}) is None
