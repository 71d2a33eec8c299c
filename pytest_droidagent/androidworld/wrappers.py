"""Leads android_world's own model wrappers, whose addresses are fixed, to the proxy."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any
from unittest.mock import patch

from ..models.service import OPENAI_URL, PLACEHOLDER_KEY

#: The statuses after which the same call may yet succeed, besides those from 500.
_PASSING_TROUBLE = (408, 409, 429)


@contextmanager
def through_proxy(account_is_refused: Callable[[], bool]) -> Iterator[None]:
    """Make the wrappers follow the environment in the block, as the vendors' clients do.

    Nothing is imported: an agent that uses a wrapper has imported its module already.
    """
    infer = sys.modules.get("android_world.agents.infer")
    seeact = sys.modules.get("android_world.agents.seeact_utils")
    with ExitStack() as patches:
        if infer:
            _patch_gpt4_wrapper(infer, patches, account_is_refused)
            _patch_gemini_wrapper(infer, patches)
        if seeact:
            patches.enter_context(patch.object(seeact, "requests", _Requests(_post)))
        yield


class _Requests:
    """Stands in for the ``requests`` module, with another ``post``."""

    def __init__(self, post: Callable[..., Any]) -> None:
        self.post = post

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("requests"), name)


def _post(url: str, **options: Any) -> Any:
    redirected = url.replace(OPENAI_URL, os.environ["OPENAI_BASE_URL"])
    return import_module("requests").post(redirected, **options)


class _RetryingIsFutile(BaseException):
    """Leaves ``Gpt4Wrapper``'s loop, which catches every ``Exception``."""


def _patch_gpt4_wrapper(
    infer: ModuleType, patches: ExitStack, account_is_refused: Callable[[], bool]
) -> None:
    """Redirect ``Gpt4Wrapper``, and bound its loop, which counts no error reply as a try."""
    predict_mm = infer.Gpt4Wrapper.predict_mm

    def post_or_raise(url: str, **options: Any) -> Any:
        response = _post(url, **options)
        if response.ok and "choices" in response.json():
            return response
        may_pass = response.ok or response.status_code >= 500
        may_pass = may_pass or response.status_code in _PASSING_TROUBLE
        if account_is_refused() or not may_pass:
            raise _RetryingIsFutile
        raise RuntimeError(response.text)

    def predict_or_give_up(*arguments: Any, **options: Any) -> Any:
        try:
            return predict_mm(*arguments, **options)
        except _RetryingIsFutile:
            return infer.ERROR_CALLING_LLM, None, None  # as it does after its last try

    patches.enter_context(patch.object(infer, "requests", _Requests(post_or_raise)))
    patches.enter_context(patch.object(infer.Gpt4Wrapper, "predict_mm", predict_or_give_up))


def _patch_gemini_wrapper(infer: ModuleType, patches: ExitStack) -> None:
    """Redirect each method with which ``GeminiGcpWrapper`` calls its model."""
    for name in ("predict_mm", "generate"):
        redirected = _with_proxy_client(getattr(infer.GeminiGcpWrapper, name))
        patches.enter_context(patch.object(infer.GeminiGcpWrapper, name, redirected))


def _with_proxy_client(method: Callable[..., Any]) -> Callable[..., Any]:
    """Return the method, run with a client that speaks HTTP to the proxy in place of gRPC."""

    def redirected(wrapper: Any, *arguments: Any, **options: Any) -> Any:
        client_class = import_module("google.ai.generativelanguage").GenerativeServiceClient
        client_options = {
            "api_endpoint": os.environ["GOOGLE_GEMINI_BASE_URL"],
            "api_key": os.environ.get("GCP_API_KEY") or PLACEHOLDER_KEY,
        }
        client = client_class(transport="rest", client_options=client_options)
        with client, patch.object(wrapper.llm, "_client", client):
            return method(wrapper, *arguments, **options)

    return redirected
