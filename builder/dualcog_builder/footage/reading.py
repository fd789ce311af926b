"""Read a footage folder as posed photos, in metres with z up."""

from pathlib import Path

from dualcog_builder.footage.folder import is_footage, model_folders, photo_paths
from dualcog_sim.footage.photo import Footage
from dualcog_sim.places.source import place_name
from dualcog_tasks.errors import InputError, require_footage

__all__ = ["is_footage", "read_footage"]


def read_footage(folder: Path, *, is_aligned: bool, unit_m: float | None = None, up: str | None = None) -> Footage:
    """Read the folder's photos with their poses."""
    require_footage(f"{folder}: footage")
    from dualcog_builder.footage.colmap_models import read_model
    from dualcog_builder.footage.pictures import read_pictures
    from dualcog_builder.footage.poses import posed_photos

    pictures = read_pictures(photo_paths(folder))
    if not (models := model_folders(folder)):
        raise InputError(f"{folder}: has no COLMAP model")
    file = read_model(models)
    photos, notes = posed_photos(file, pictures)
    return Footage(place_name(folder), tuple(photos), file.points, tuple(notes))
