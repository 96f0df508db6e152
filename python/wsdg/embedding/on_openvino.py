"""DINOv2 and both halves of SigLIP on OpenVINO, which needs no PyTorch."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wsdg.ahead import map_ahead
from wsdg.embedding import compiled_files, int8
from wsdg.embedding.checkpoint import Checkpoint, Weights
from wsdg.embedding.graphs import picture_graph, text_graph
from wsdg.embedding.preprocessing import Preprocessing
from wsdg.embedding.runtime import Compiled, target, usable_cores
from wsdg.sources.extras import import_extra

_PROMPTS_PER_CALL = 4


class OpenVinoPictures:
    batch_size = 1

    def __init__(
        self,
        checkpoint: Checkpoint,
        preprocessing: Preprocessing,
        precision: str,
        streams: int,
        cache: Path,
    ) -> None:
        self.prepare = preprocessing
        self.side: int | None = preprocessing.side
        in_int8 = precision == "int8" and int8.is_fast()
        graph = partial(picture_graph, checkpoint, preprocessing.size, in_int8)
        # In floats, the file would be larger and compiling is quick.
        file = compiled_files.path_for(cache, checkpoint.fingerprint, target()) if in_int8 else None
        self._run = Compiled(graph, streams, precision, file)

    def forward(self, inputs: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate([self._run(pixels[None]) for pixels in inputs])


class OpenVinoText:
    """It never runs in int8: a fit has too few prompts to repay converting the weights."""

    def __init__(self, checkpoint: Checkpoint, precision: str) -> None:
        self._weights = Weights(checkpoint)
        length = len(self._weights["text_model.embeddings.position_embedding.weight"])
        self._streams = usable_cores()
        graph = partial(text_graph, checkpoint, _PROMPTS_PER_CALL, length)
        with ThreadPoolExecutor(1) as pool:  # The tokenizer takes as long to load as this does.
            compiling = pool.submit(Compiled, graph, self._streams, precision)
            self._tokenizer = _tokenizer(checkpoint, length)
        self._run = compiling.result()

    def forward(self, prompts: Sequence[str]) -> np.ndarray:
        tokens = np.array([self._tokenizer.encode(prompt).ids for prompt in prompts])
        calls = -(-len(tokens) // _PROMPTS_PER_CALL)
        batches = np.resize(tokens, (calls, _PROMPTS_PER_CALL, tokens.shape[1]))
        table = "text_model.embeddings.token_embedding.weight"
        inputs = (self._weights.rows(table, batch) for batch in batches)
        rows = map_ahead(self._run, inputs, self._streams, 2 * self._streams)
        return np.concatenate(list(rows))[: len(prompts)]


def _tokenizer(checkpoint: Checkpoint, length: int) -> Any:
    tokenizers = import_extra("tokenizers", "vision")
    file = checkpoint.folder / "tokenizer.json"
    try:
        tokenizer = tokenizers.Tokenizer.from_file(str(file))
    except Exception as error:  # It raises nothing narrower.
        raise ValueError(f"The encoder's file {file} is damaged: {error}") from error
    # SigLIP reads its padding as it does any token, so prompts need the length of its training.
    # The first SigLIP's file has no padding. It pads with its end token, which is number 1.
    tokenizer.enable_padding(length=length, pad_id=(tokenizer.padding or {}).get("pad_id", 1))
    tokenizer.enable_truncation(length)
    return tokenizer
