"""Sentence embeddings from all-MiniLM-L6-v2, for the checks that ask for them."""

import json
import os
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import ModelError, UsageError, describe

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
#: Names a folder that holds the two files, for machines that cannot reach the hub.
FOLDER_VARIABLE = "DROIDAGENT_EMBEDDINGS"
_TOKENIZER = "tokenizer.json"
_WEIGHTS = "onnx/model_quantized.onnx"
_DIMENSIONS = 384
#: The model's window of 256 tokens, less the two that mark the start and the end.
_TOKENS_AT_A_TIME = 254


def require() -> None:
    """Raise ``UsageError`` unless the packages that embeddings need are installed."""
    if not all(find_spec(name) for name in ("huggingface_hub", "onnxruntime", "tokenizers")):
        raise UsageError("embeddings need an extra: pip install 'pytest-droidagent[embeddings]'")


def cosines(ones: Sequence[str], others: Sequence[str]) -> NDArray[np.float32]:
    """Return a table of similarities, with a row for each of ``ones``."""
    rows = np.stack([_embed(text) for text in ones])
    columns = np.stack([_embed(text) for text in others])
    table: NDArray[np.float32] = rows @ columns.T
    return table


@lru_cache(maxsize=8192)
def _embed(text: str) -> NDArray[np.float32]:
    """Return the mean of all tokens' vectors, at length 1. A long text is read in parts."""
    tokenizer, session = _load_model()
    start_mark, *tokens, end_mark = tokenizer.encode(text).ids
    total = np.zeros(_DIMENSIONS, np.float32)
    for start in range(0, max(1, len(tokens)), _TOKENS_AT_A_TIME):
        part = tokens[start : start + _TOKENS_AT_A_TIME]
        ids = np.array([[start_mark, *part, end_mark]], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        token_vectors = session.run(None, inputs)[0][0]
        total += token_vectors.sum(axis=0)
    total /= np.linalg.norm(total)
    return total


@cache
def _load_model() -> tuple[Any, Any]:
    """Return the tokenizer and the model's session."""
    require()
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    try:
        settings = json.loads(_model_file(_TOKENIZER).read_bytes())
        # The file would pad and cut every text to 128 tokens.
        settings |= {"padding": None, "truncation": None}
        tokenizer = Tokenizer.from_str(json.dumps(settings))
        session = InferenceSession(str(_model_file(_WEIGHTS)), providers=["CPUExecutionProvider"])
    except Exception as error:  # The three libraries share no narrower class.
        raise ModelError(
            f"cannot load {REPOSITORY}: {describe(error)}. "
            f"{FOLDER_VARIABLE} can name a folder with {_TOKENIZER} and {_WEIGHTS}."
        ) from error
    if hasattr(tokenizer, "compile"):  # From tokenizers 1.0, only a compiled one encodes.
        tokenizer = tokenizer.compile()
    return tokenizer, session


def _model_file(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    folder = os.environ.get(FOLDER_VARIABLE)
    if folder:
        return Path(folder, name)
    return Path(hf_hub_download(REPOSITORY, name))
