"""The DINOv2-small vision transformer. The only extractor that needs torch or a download."""

import os
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from imgsom.errors import ExtractorError
from imgsom.features.base import Extractor, Floats, Picture
from imgsom.features.histograms import unit_length
from imgsom.features.resizing import resized

MODEL = "facebook/dinov2-small"
FOLDER_VARIABLE = "IMGSOM_DINO_MODEL"

_FILES = ("config.json", "model.safetensors")
_DIMENSIONS = 384
_SIDE = 224
_BATCH = 16
_NO_BAR = {"disable": True}
# The model was trained on pixels standardised by ImageNet's statistics.
_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], dtype=np.float32) * 255


class Dino(Extractor):
    """The class token, at length 1, of the whole picture squeezed to 224 x 224."""

    name = "dino"
    summary = "The same thing rather than the same look; needs the neural extra and an 88 MB model"
    batched = True

    @property
    def available(self) -> bool:
        return all(find_spec(package) for package in ("torch", "transformers"))

    def extract(self, picture: Picture) -> Floats:
        return np.asarray(self.extract_batch([picture])[0])

    def extract_batch(self, pictures: Sequence[Picture]) -> Floats:
        model = self._model
        import torch

        tokens = []
        for start in range(0, len(pictures), _BATCH):
            squares = np.array([resized(p, (_SIDE, _SIDE)) for p in pictures[start:][:_BATCH]])
            pixels = torch.from_numpy((squares - _MEAN) / _DEVIATION).permute(0, 3, 1, 2)
            with torch.inference_mode():
                output = model(pixel_values=pixels.to(model.device))
            tokens.append(output.pooler_output.cpu().numpy())
        return unit_length(np.concatenate(tokens))

    @cached_property
    def _model(self) -> Any:
        if not self.available:
            raise ExtractorError(
                "dino needs PyTorch and transformers: in imgsom's folder, run "
                '`uv sync --extra neural` or `pip install ".[neural]"`'
            )
        return _load(_named_folder() or _downloaded_folder()).to(_device())


def _named_folder() -> Path | None:
    if not os.environ.get(FOLDER_VARIABLE):
        return None
    folder = Path(os.environ[FOLDER_VARIABLE]).expanduser()
    if missing := [name for name in _FILES if not (folder / name).is_file()]:
        raise ExtractorError(
            f"{FOLDER_VARIABLE} names {folder}, which lacks {' and '.join(missing)} of {MODEL}"
        )
    return folder


def _downloaded_folder() -> Path:
    """The model's folder in the Hugging Face cache, fetched only if it is not there yet."""
    from huggingface_hub import constants, snapshot_download, try_to_load_from_cache

    cached = [try_to_load_from_cache(MODEL, name) for name in _FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    # Only for this download: the setting belongs to the whole program.
    was_disabled, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        return Path(snapshot_download(MODEL, allow_patterns=list(_FILES)))
    except Exception as error:
        raise ExtractorError(
            f"cannot download {MODEL} ({type(error).__name__}): check the connection, or set "
            f"{FOLDER_VARIABLE} to a folder with its {' and '.join(_FILES)}"
        ) from error
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = was_disabled


def _load(folder: Path) -> Any:
    from transformers import Dinov2Model
    from transformers.utils import logging

    hook = logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | _NO_BAR))
    try:
        model, report = Dinov2Model.from_pretrained(
            folder, local_files_only=True, use_safetensors=True, output_loading_info=True
        )
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise ExtractorError(f"cannot load the model in {folder}: {cause}") from error
    finally:
        logging.set_tqdm_hook(hook)
    # transformers fills in missing weights at random, and another size would not match the
    # stored vectors.
    if report["missing_keys"] or model.config.hidden_size != _DIMENSIONS:
        raise ExtractorError(f"the model in {folder} is not {MODEL}")
    return model.float().eval()


def _device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
