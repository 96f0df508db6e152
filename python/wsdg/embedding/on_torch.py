"""Any encoder that transformers loads, on PyTorch, and on the GPU if there is one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from wsdg.embedding.checkpoint import Checkpoint
from wsdg.embedding.preprocessing import Preprocessing, trial_picture
from wsdg.embedding.runtime import has_bfloat16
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
    """An input is the processor's arrays by name, each a batch of one."""

    def __init__(
        self, checkpoint: Checkpoint, preprocessing: Preprocessing | None, precision: str
    ) -> None:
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
        if hasattr(self.model.config, "mask_ratio"):  # ViT-MAE hides patches at random.
            self.model.config.mask_ratio = 0.0
        self._in_bfloat16 = False
        self._try_out(checkpoint.name, precision)

    def _try_out(self, name: str, precision: str) -> None:
        """Refuse an encoder that fails or varies on a test picture. Use bfloat16 if it agrees."""
        picture = trial_picture()
        try:
            first, second = (self.forward([self.prepare(picture)]) for _ in range(2))
        except MemoryError:
            raise
        except Exception as error:
            raise ValueError(
                f"The encoder {name} ({self.model.config.model_type}) cannot embed a single "
                f"picture, which is all that wsdg gives it: {_first_paragraph(error)}"
            ) from error
        if not _agree(first, second, 0.99999):
            raise ValueError(f"The encoder {name} gives other features each time it is run.")
        if precision != "float32" and self.device == "cpu" and find_spec("openvino"):
            self._in_bfloat16 = has_bfloat16()
            self._in_bfloat16 &= _agree(first, self.forward([self.prepare(picture)]), 0.999)

    def prepare(self, picture: Image) -> dict[str, np.ndarray]:
        if self._preprocessing:
            return {"pixel_values": self._preprocessing(picture)[None]}
        return dict(self._processor(images=[picture], return_tensors="np"))

    def forward(self, inputs: Sequence[dict[str, np.ndarray]]) -> np.ndarray:
        if len({one["pixel_values"].shape for one in inputs}) > 1:  # Some keep a picture's shape.
            return np.concatenate([self.forward([one]) for one in inputs])
        torch = self._torch
        batch = {key: np.concatenate([one[key] for one in inputs]) for key in inputs[0]}
        # A model of both text and images, like CLIP, has a method for images alone.
        run = getattr(self.model, "get_image_features", self.model)
        with torch.inference_mode(), torch.autocast("cpu", enabled=self._in_bfloat16):
            output = run(**{key: torch.from_numpy(a).to(self.device) for key, a in batch.items()})
        pooled = getattr(output, "pooler_output", None)
        if pooled is None or not self._has_pooler:
            hidden = output.last_hidden_state
            if hidden.ndim == 4:  # (pictures, channels, height, width)
                pooled = hidden.mean(dim=(2, 3))
            else:  # (pictures, tokens, channels). A pooler would have read the class token.
                pooled = hidden.mean(dim=1) if self._has_pooler else hidden[:, 0]
        return pooled.flatten(1).float().cpu().numpy()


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


def _agree(a: np.ndarray, b: np.ndarray, cosine: float) -> bool:
    return bool(np.vdot(a, b) >= cosine * np.linalg.norm(a) * np.linalg.norm(b))


def _first_paragraph(error: Exception) -> str:
    return " ".join(str(error).strip().partition("\n\n")[0].split()) or type(error).__name__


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
        cause = _first_paragraph(error)
        if "trust_remote_code" in str(error):
            cause = "it brings its own code, which wsdg never runs."
        raise ValueError(f"Cannot load the encoder {checkpoint.name}: {cause}") from error
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
