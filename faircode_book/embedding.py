"""Chapter 14's embedding model. It needs the "embed" extra, and downloads 90 MB on first use."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MAX_TOKENS = 256  # where the model's makers cut a text off


@cache
def _model() -> tuple[Any, Any]:
    try:
        from huggingface_hub import hf_hub_download
        from onnxruntime import InferenceSession
        from tokenizers import Tokenizer
    except ImportError as error:
        raise ImportError(
            f"Running the model needs {error.name}. In the book's folder, and in the environment "
            'that runs this notebook, run: pip install -e ".[embed]"'
        ) from error
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json", revision=REVISION))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    network = hf_hub_download(MODEL, "onnx/model.onnx", revision=REVISION)
    return tokenizer, InferenceSession(network, providers=["CPUExecutionProvider"])


def count_tokens(text: str) -> int:
    """How many pieces the model cuts a text into, with its marks for the start and the end."""
    return len(_model()[0].encode(text))


def _embed(text: str) -> np.ndarray:
    tokenizer, network = _model()
    pieces = tokenizer.encode(text)
    tokens = np.array([pieces.ids], dtype=np.int64)
    places = zip(pieces.tokens, pieces.offsets, strict=True)
    if unread := [text[start:end] for piece, (start, end) in places if piece == "[UNK]"]:
        # All unknown pieces look alike to the model, so two such names would show "no gap".
        raise ValueError(
            f"The model cannot read {', '.join(map(repr, dict.fromkeys(unread)))}, in the text "
            f"that starts {text[:40]!r}. It would give all such words the same score. Write the "
            "name in Latin letters or remove the symbol, or use a model that knows this script."
        )
    if tokens.size > MAX_TOKENS:
        # Cutting it short could drop the very name under test, and show a false "no gap".
        raise ValueError(
            f"The text that starts {text[:40]!r} has {tokens.size} tokens, and the model reads "
            f"{MAX_TOKENS}. Shorten it, or score it in parts."
        )
    inputs = {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }
    mean = network.run(None, inputs)[0][0].mean(axis=0, dtype=float)
    return np.asarray(mean / np.linalg.norm(mean))


def similarity(advertisement: str, resumes: Iterable[str]) -> np.ndarray:
    """The cosine between the embedding of the advertisement and that of each résumé."""
    texts = [resumes] if isinstance(resumes, str) else list(resumes)
    for text in advertisement, *texts:
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"Each advertisement and résumé must be some text, not {text!r}.")
    wanted = _embed(advertisement)
    return np.array([_embed(text) @ wanted for text in texts])
