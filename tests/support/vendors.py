"""Each vendor's replies, for a ``ModelServer``.

Every good reply tells of 1,000 tokens in, of which 400 were cached, and 100 out, of which 70
were thinking.
"""

import json

from tests.support.model_server import Raw

VARIABLES = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "anthropic": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"),
}


def events(*data):
    """A stream. An event that has a type is named by it, as Anthropic's are."""
    text = ""
    for each in data:
        if "type" in each:
            text += f"event: {each['type']}\r\n"
        text += f"data: {each if isinstance(each, str) else json.dumps(each)}\r\n\r\n"
    return Raw(text.encode(), 200, {"Content-Type": "text/event-stream"})


def reply(call, text):
    """A reply with this text, in the call's own dialect, and streamed if the call asks for it."""
    if "/messages" in call.path:
        return _anthropic(call, text)
    if "enerateContent" in call.path:
        return _gemini(call, text)
    return _openai(call, text)


def _openai(call, text):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    usage["prompt_tokens_details"] = {"cached_tokens": 400}
    usage["completion_tokens_details"] = {"reasoning_tokens": 70}
    common = {"id": "1", "created": 0, "model": call.body["model"]}
    if not call.body.get("stream"):
        message = {"role": "assistant", "content": text}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return Raw(common | {"object": "chat.completion", "choices": [choice], "usage": usage})
    chunks = [
        common | {"choices": [{"index": 0, "delta": {"content": part}}]}
        for part in (text[:2], text[2:])
    ]
    chunks[-1]["choices"][0]["finish_reason"] = "stop"
    return events(*chunks, common | {"choices": [], "usage": usage}, "[DONE]")


def _anthropic(call, text):
    usage = {
        "input_tokens": 500,
        "cache_read_input_tokens": 400,
        "cache_creation_input_tokens": 100,
        "output_tokens": 100,
    }
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
    message = {"id": "1", "type": "message", "role": "assistant", "model": call.body["model"]}
    if not call.body.get("stream"):
        content = [thinking, {"type": "text", "text": text}]
        return Raw(message | {"content": content, "stop_reason": "end_turn", "usage": usage})
    started = message | {"content": [], "usage": usage | {"output_tokens": 1}}
    deltas = [
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": part}}
        for part in (text[:2], text[2:])
    ]
    return events(
        {"type": "message_start", "message": started},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "ping"},
        *deltas,
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"input_tokens": None, "output_tokens": 100},
        },
        {"type": "message_stop"},
    )


def _gemini(call, text):
    def chunk(parts, written, **ending):
        usage = {"promptTokenCount": 1000, "cachedContentTokenCount": 400}
        usage |= {"candidatesTokenCount": written, "thoughtsTokenCount": 70}
        usage["totalTokenCount"] = 1070 + written
        candidate = {"content": {"role": "model", "parts": parts}, **ending}
        return {"candidates": [candidate], "usageMetadata": usage}

    if "stream" not in call.path:
        return Raw(chunk([{"text": text}], 30, finishReason="STOP"))
    return events(
        chunk([{"text": "Hm.", "thought": True}, {"text": text[:2]}], 1),
        chunk([{"text": text[2:]}], 30, finishReason="STOP"),
    )


def _error(status, body):
    return Raw(body, status, {"x-should-retry": "false"})


def openai_error(status, code, message):
    return _error(status, {"error": {"message": message, "type": code, "code": code}})


def anthropic_error(status, kind, message):
    return _error(status, {"type": "error", "error": {"type": kind, "message": message}})


def gemini_error(status, name, message):
    return _error(status, {"error": {"code": status, "message": message, "status": name}})


#: Gemini's rate limit has the very words of OpenAI's empty account.
_QUOTA = "You exceeded your current quota, please check your plan and billing details."
OUTAGES = {
    "openai": [
        openai_error(503, "server_error", "The engine is currently overloaded."),
        openai_error(429, "rate_limit_exceeded", "Rate limit reached for requests"),
    ],
    "anthropic": [
        anthropic_error(529, "overloaded_error", "Overloaded"),
        anthropic_error(429, "rate_limit_error", "This request would exceed your rate limit."),
    ],
    "gemini": [
        gemini_error(503, "UNAVAILABLE", "The model is overloaded."),
        gemini_error(429, "RESOURCE_EXHAUSTED", _QUOTA),
    ],
}
REFUSED_ACCOUNTS = {
    "openai": [
        openai_error(429, "insufficient_quota", _QUOTA),
        openai_error(401, "invalid_api_key", "Incorrect API key provided."),
    ],
    "anthropic": [
        anthropic_error(400, "invalid_request_error", "Your credit balance is too low."),
        anthropic_error(400, "invalid_request_error", "You reached your API usage limits."),
        anthropic_error(402, "billing_error", "There is an issue with your payment."),
        anthropic_error(401, "authentication_error", "invalid x-api-key"),
    ],
    "gemini": [
        gemini_error(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
        gemini_error(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
        gemini_error(400, "FAILED_PRECONDITION", "Please enable billing on your project."),
    ],
}
LONG_PROMPTS = {
    "openai": openai_error(400, "context_length_exceeded", "The prompt is too long."),
    "anthropic": anthropic_error(400, "invalid_request_error", "prompt is too long"),
    "gemini": gemini_error(400, "INVALID_ARGUMENT", "The input token count exceeds the maximum."),
}
