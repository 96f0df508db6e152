"""Find an encoder's folder. The network is used only for files that are not here yet."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wsdg.embedding.checkpoint import PREPROCESSING, WEIGHTS, Checkpoint
from wsdg.sources.extras import import_extra

SIGLIP = "google/siglip2-base-patch16-224"
DINO = "facebook/dinov2-small"
PINNED_REVISIONS = {
    SIGLIP: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    DINO: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
}
TOKENIZER = ("tokenizer.json", "tokenizer_config.json", "spiece.model")

_one_at_a_time = threading.Lock()


def locate(name: str, revision: str | None) -> list[Checkpoint]:
    """Return the checkpoints of a folder, or of a repository on Hugging Face."""
    if Path(name).is_dir():
        folder = Path(name).absolute()
    elif Path(name).is_absolute() or name.startswith("."):
        raise ValueError(f"The encoder's folder {name} does not exist.")
    else:
        folder = _snapshot(name, revision or PINNED_REVISIONS.get(name))
    if found := list(Checkpoint.all_in(folder, name)):
        return found
    raise ValueError(
        f"{name} is not an image encoder in the format of transformers: it needs config.json, "
        f"{PREPROCESSING[0]} and {WEIGHTS[0]}."
    )


def fetch_tokenizer(name: str, revision: str) -> None:
    """Complete a copy that has the weights alone. The hub remembers files that do not exist."""
    with _one_at_a_time, _client(name) as hub:
        for file in TOKENIZER:
            if hub.try_to_load_from_cache(name, file, revision=revision) is None:
                try:
                    hub.hf_hub_download(name, file, revision=revision)
                except hub.errors.RemoteEntryNotFoundError:
                    continue


def _snapshot(name: str, revision: str | None) -> Path:
    if revision:  # The cache's layout is documented, and importing the client takes a while.
        cache = Path(import_extra("huggingface_hub.constants", "vision").HF_HUB_CACHE)
        folder = cache / f"models--{name.replace('/', '--')}" / "snapshots" / revision
        if any(Checkpoint.all_in(folder, name)):
            return folder
    with _one_at_a_time, _client(name) as hub:
        config = hub.try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config, str) and any(Checkpoint.all_in(Path(config).parent, name)):
            return Path(config).parent
        for weights in WEIGHTS:
            patterns = ["config.json", *PREPROCESSING, *TOKENIZER, weights.replace(".", "*.") + "*"]
            folder = _download(hub, name, revision=revision, allow_patterns=patterns)
            if any(Checkpoint.all_in(folder, name)):
                break
    return folder


def _download(hub: Any, name: str, **which: Any) -> Path:
    """The hub's client shows the progress, and gives a file its name only once it is whole."""
    from tqdm import tqdm

    class Silent(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*arguments, **options | {"disable": True})

    files = hub.snapshot_download(name, dry_run=True, tqdm_class=Silent, **which)
    if size := sum(file.file_size or 0 for file in files if file.will_download):
        logging.getLogger("wsdg").warning(
            f"Downloading the encoder {name} from Hugging Face, once: {size / 1e6:,.1f} MB."
        )
    return Path(hub.snapshot_download(name, **which))


@contextmanager
def _client(name: str) -> Iterator[Any]:
    """Yield the hub's client with its telemetry off, and explain its errors."""
    hub = import_extra("huggingface_hub", "vision")
    from huggingface_hub import constants, errors

    was_off, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        yield hub
    except Exception as error:  # The hub's errors share no base with its HTTP client's.
        if gated := next((e for e in _causes(error) if type(e) is errors.GatedRepoError), None):
            advice = str(gated).strip().rpartition("\n")[2]
            raise ValueError(
                f"The encoder {name!r} is gated on Hugging Face: {advice} Accept its terms on its "
                "page there, and log in with: hf auth login"
            ) from error
        cause = str(error).strip().partition("\n")[0]
        raise ValueError(
            f"The encoder {name!r} is not a folder, and downloading it from Hugging Face failed: "
            f"{cause} Check the name and the connection, or give a folder with --encoder."
        ) from error
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = was_off


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__
