"""Outline an object in a photo with a Segment Anything model, through transformers."""

import json
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from dualcog_sim.footage.blob import extent_of
from dualcog_sim.footage.photo import Outline
from dualcog_sim.footage.shapes import convex_outline
from dualcog_sim.footage.views import level_view
from dualcog_tasks._io.files import cache_dir, cache_key, write_atomically
from dualcog_tasks.errors import naming_errors, require_hf

_FORMAT = 1
_SIDE_PX = 512
_CONTEXT = 2.2  # the model sees so many times the object's width
_LEAST_PART = 0.2  # of the largest part of a mask; smaller ones are specks


def segmented(model: str, guess: Outline) -> Outline | None:
    """The outline of the object that the model finds in the box around a guess, or None. Results are cached."""
    camera, axis = guess.close_up(_SIDE_PX, _CONTEXT), guess.rays.mean(0)
    box = extent_of(guess.pixels_in(camera)).round().tolist()
    view = (
        np.round([*guess.photo.rotation @ axis, camera.fov_deg / 100], 3).tolist(),
        round(guess.photo.camera.roll_deg),
    )
    path = cache_dir("outlines") / cache_key(_FORMAT, model, guess.photo.digest, view, box)
    if not path.exists():
        write_atomically(path, json.dumps(_hull(_mask(model, level_view(guess.photo, camera), box))))
    if not (hull := json.loads(path.read_bytes())):
        return None
    directions = np.column_stack([hull, np.ones(len(hull))]) @ np.linalg.inv(camera.projection()).T
    return replace(guess, rays=directions / np.linalg.norm(directions, axis=1, keepdims=True))


def _mask(model: str, picture: Image.Image, box: list[float]) -> Any:
    processor, network = _loaded(model)
    import torch

    inputs = processor(images=picture, input_boxes=[[box]], return_tensors="pt").to(network.device, network.dtype)
    with torch.inference_mode():
        logits = network(pixel_values=inputs.pixel_values, input_boxes=inputs.input_boxes, multimask_output=False)
    return np.asarray(Image.fromarray(logits.pred_masks[0, 0, 0].float().cpu().numpy()).resize(picture.size)) > 0


def _hull(mask: Any) -> list[list[float]]:
    from scipy.ndimage import binary_opening, label

    parts = label(binary_opening(mask, iterations=2))[0]
    if len(sizes := np.bincount(parts.ravel())[1:]) == 0:
        return []
    rows, columns = np.nonzero(np.append(False, sizes >= _LEAST_PART * sizes.max())[parts])
    return list(convex_outline(np.column_stack([columns, rows]) + 0.5).tolist())


@cache
def _loaded(model: str) -> tuple[Any, Any]:
    require_hf("--segment")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with naming_errors(f"--segment {model}: is no Segment Anything model that can be loaded"):
        network = transformers.AutoModelForMaskGeneration.from_pretrained(model, device_map="auto")
        return transformers.AutoProcessor.from_pretrained(model), network.eval()
