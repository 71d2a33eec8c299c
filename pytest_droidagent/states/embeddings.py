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
_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_WINDOW = 256


def require() -> None:
    if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
        raise UsageError("embeddings need an extra: pip install 'pytest-droidagent[embeddings]'")


@cache
def _model() -> tuple[Any, Any]:
    require()
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    folder = os.environ.get(FOLDER_VARIABLE)
    try:
        words, weights = (
            str(Path(folder, name)) if folder else hf_hub_download(REPOSITORY, name)
            for name in _FILES
        )
        # The file pads and cuts every text to 128 tokens.
        settings = json.loads(Path(words).read_bytes()) | {"padding": None, "truncation": None}
        tokenizer = Tokenizer.from_str(json.dumps(settings))
        session = InferenceSession(weights, providers=["CPUExecutionProvider"])
    except Exception as error:  # the three libraries share no narrower class
        raise ModelError(
            f"cannot load {REPOSITORY}: {describe(error)}. "
            f"{FOLDER_VARIABLE} can name a folder with {' and '.join(_FILES)}."
        ) from error
    # From tokenizers 1.0, only a compiled one encodes.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer, session


@lru_cache(maxsize=8192)
def _embed(text: str) -> NDArray[np.float32]:
    """The mean over all tokens. A text longer than the model's window is read in parts."""
    tokenizer, session = _model()
    first, *tokens, last = tokenizer.encode(text).ids
    total = np.zeros(384, np.float32)
    for start in range(0, max(1, len(tokens)), _WINDOW - 2):
        ids = np.array([[first, *tokens[start : start + _WINDOW - 2], last]], np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        total += session.run(None, feed)[0][0].sum(axis=0)
    total /= np.linalg.norm(total)
    return total


def cosines(ones: Sequence[str], others: Sequence[str]) -> NDArray[np.float32]:
    rows, columns = (np.stack([_embed(text) for text in texts]) for texts in (ones, others))
    table: NDArray[np.float32] = rows @ columns.T
    return table
