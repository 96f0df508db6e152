"""Any encoder that transformers loads, on PyTorch, and on the GPU if there is one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from wsdg.embedding.checkpoint import Checkpoint
from wsdg.embedding.preprocessing import Preprocessing
from wsdg.sources.extras import import_extra

if TYPE_CHECKING:
    from PIL.Image import Image

_SAFELY = {"local_files_only": True, "trust_remote_code": False}
_PROMPTS_PER_CALL = 32


def torch_device() -> str:
    torch = import_extra("torch", "torch")
    has_cuda, has_mps = torch.cuda.is_available(), torch.backends.mps.is_available()
    return "cuda" if has_cuda else "mps" if has_mps else "cpu"


class _Loaded:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.device = torch_device()
        self._torch = import_extra("torch", "torch")
        with _loading(checkpoint) as transformers:
            model, report = transformers.AutoModel.from_pretrained(
                checkpoint.folder,
                dtype=self._torch.float32,
                use_safetensors=checkpoint.is_safetensors,
                attn_implementation=None,  # config.json could name a kernel to download
                output_loading_info=True,
                **_SAFELY,
            )
        # transformers fills missing weights at random. A classifier's checkpoint has no pooler.
        missing = sorted(report["missing_keys"])
        self._has_pooler = not any("pooler" in name for name in missing)
        if needed := [n for n in missing if "pooler" not in n and "mask_token" not in n]:
            raise ValueError(f"The encoder {checkpoint.name} lacks weights, such as {needed[0]}.")
        self.model = model.to(self.device).eval()


class TorchPictures(_Loaded):
    def __init__(self, checkpoint: Checkpoint, preprocessing: Preprocessing | None) -> None:
        super().__init__(checkpoint)
        self.batch_size = 8 if self.device == "cpu" else 64
        self._preprocessing = preprocessing
        self.side = preprocessing.side if preprocessing else None
        if not preprocessing:
            with _loading(checkpoint) as transformers:
                # The Pillow backend gives the same pixels with or without torchvision installed.
                self._processor = transformers.AutoImageProcessor.from_pretrained(
                    checkpoint.folder, backend="pil", **_SAFELY
                )
            sides = [side for side in dict(self._processor.size or {}).values() if side]
            self.side = max(sides) if sides and self._processor.do_resize else None

    def prepare(self, picture: Image) -> np.ndarray:
        if self._preprocessing:
            return self._preprocessing(picture)
        return self._processor(images=[picture], return_tensors="np")["pixel_values"][0]

    def forward(self, inputs: Sequence[np.ndarray]) -> np.ndarray:
        if len({pixels.shape for pixels in inputs}) > 1:  # Some take each picture in its own shape.
            return np.concatenate([self.forward([pixels]) for pixels in inputs])
        # A model of both text and images, like CLIP, has a method for images alone.
        run = getattr(self.model, "get_image_features", self.model)
        with self._torch.inference_mode():
            output = run(pixel_values=self._torch.from_numpy(np.stack(inputs)).to(self.device))
        pooled = getattr(output, "pooler_output", None)
        if pooled is None or not self._has_pooler:
            hidden = output.last_hidden_state
            if hidden.ndim == 4:  # (pictures, channels, height, width)
                pooled = hidden.mean(dim=(2, 3))
            else:  # (pictures, tokens, channels). A pooler would have read the class token.
                pooled = hidden.mean(dim=1) if self._has_pooler else hidden[:, 0]
        return pooled.flatten(1).cpu().numpy()


class TorchText(_Loaded):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        with _loading(checkpoint) as transformers:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                checkpoint.folder, **_SAFELY
            )

    def forward(self, prompts: Sequence[str]) -> np.ndarray:
        length = self.model.config.text_config.max_position_embeddings
        tokens = self._tokenizer(
            list(prompts),
            padding="max_length",
            truncation=True,
            max_length=length,
            return_tensors="pt",
        )["input_ids"]
        with self._torch.inference_mode():
            rows = [
                self.model.get_text_features(input_ids=batch.to(self.device)).pooler_output
                for batch in tokens.split(_PROMPTS_PER_CALL)
            ]
        return self._torch.cat(rows).cpu().numpy()


@contextmanager
def _loading(checkpoint: Checkpoint) -> Iterator[Any]:
    """Yield transformers, with its progress bar and its report of unused weights hidden."""
    transformers = import_extra("transformers", "torch")
    logging = transformers.logging
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if had_bars:
        logging.disable_progress_bar()
    try:
        yield transformers
    except MemoryError:
        raise
    except Exception as error:
        cause = " ".join(str(error).strip().partition("\n\n")[0].split())
        if "trust_remote_code" in str(error):
            cause = "it brings its own code, which wsdg never runs."
        raise ValueError(f"Cannot load the encoder {checkpoint.name}: {cause}") from error
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
