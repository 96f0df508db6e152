"""DINOv2 and both halves of SigLIP on OpenVINO, which needs no PyTorch."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from wsdg.ahead import map_ahead
from wsdg.embedding.checkpoint import Checkpoint, Weights
from wsdg.embedding.graphs import picture_graph, text_graph
from wsdg.embedding.preprocessing import Preprocessing
from wsdg.embedding.runtime import Compiled, usable_cores
from wsdg.sources.extras import import_extra

_PROMPTS_PER_CALL = 4


class OpenVinoPictures:
    batch_size = 1

    def __init__(self, checkpoint: Checkpoint, preprocessing: Preprocessing, streams: int) -> None:
        self.prepare = preprocessing
        self.side: int | None = preprocessing.side
        self._run = Compiled(picture_graph(checkpoint, preprocessing.size), streams)

    def forward(self, inputs: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate([self._run(pixels[None]) for pixels in inputs])


class OpenVinoText:
    def __init__(self, checkpoint: Checkpoint) -> None:
        tokenizers = import_extra("tokenizers", "vision")
        self._weights = Weights(checkpoint)
        length = len(self._weights["text_model.embeddings.position_embedding.weight"])
        self._tokenizer = tokenizers.Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
        # SigLIP reads its padding as it does any token, so prompts need the length of training.
        padding = self._tokenizer.padding or {"pad_id": 1}
        self._tokenizer.enable_padding(length=length, pad_id=padding["pad_id"])
        self._tokenizer.enable_truncation(length)
        self._streams = usable_cores()
        self._run = Compiled(text_graph(checkpoint, _PROMPTS_PER_CALL, length), self._streams)

    def forward(self, prompts: Sequence[str]) -> np.ndarray:
        tokens = np.array([self._tokenizer.encode(prompt).ids for prompt in prompts])
        calls = -(-len(tokens) // _PROMPTS_PER_CALL)
        batches = np.resize(tokens, (calls, _PROMPTS_PER_CALL, tokens.shape[1]))
        table = "text_model.embeddings.token_embedding.weight"
        inputs = (self._weights.rows(table, batch) for batch in batches)
        rows = map_ahead(self._run, inputs, self._streams, 2 * self._streams)
        return np.concatenate(list(rows))[: len(prompts)]
