"""The page on which a person draws the landmarks of footage, and corrects or drops their boxes in any photo."""

from pathlib import Path
from threading import Lock
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from PIL import Image
from pydantic import BaseModel, Field

from dualcog_builder.footage import outlining
from dualcog_builder.footage.poses import name_among
from dualcog_builder.landmark_file import landmark_of, read_landmarks, save_landmark
from dualcog_sim.errors import SceneError
from dualcog_sim.footage.footage import Footage
from dualcog_sim.footage.photo import PosedPhoto
from dualcog_sim.footage.views import stored_pixels
from dualcog_sim.places.source import NamedLandmark
from dualcog_sim.scene import CATEGORIES
from dualcog_tasks.data.answer import Box
from dualcog_tasks.data.pictures import encode_image
from dualcog_tasks.errors import InputError
from dualcog_tasks.pages.server import make_app, media_response

Json = dict[str, Any]
_SIDES_PX = {"small": 320, "large": 2000}
_MOSTLY_SEEN = 0.75


class Drawing(BaseModel):
    """A landmark as the page has it. Photos go by their numbers, and boxes are fractions of the upright pictures."""

    name: str
    saved_as: str = ""  # its name in the file, if it is there
    description: str = ""
    category: str = ""
    front: int | None = None
    boxes: Annotated[dict[int, Box | None], Field(max_length=5000)] = {}


def drawing_app(footage: Footage, file: Path) -> FastAPI:
    """Return the web application that edits `file`, the landmarks of this footage."""
    router, lock, photos = APIRouter(), Lock(), footage.photos

    def saved() -> dict[str, NamedLandmark]:
        return {landmark.name: landmark for landmark in (read_landmarks(file) if file.exists() else ())}

    def photo_at(number: int) -> PosedPhoto:
        if not 0 <= number < len(photos):
            raise HTTPException(404, "no such photo")
        return photos[number]

    @router.get("/api/footage")
    def overview() -> Json:
        names = [photo.name for photo in photos]
        return {"file": file.name, "categories": CATEGORIES, "photos": names, "landmarks": list(saved())}

    @router.get("/api/landmark")
    def landmark(name: str) -> Json:
        if not (found := saved().get(name)):
            raise HTTPException(404, f"{file.name} has no such landmark; reload the page")
        try:
            return _shown(found, footage)
        except SceneError as error:  # it must open, so that it can be mended
            return _drawing(found, footage) | {"views": {}, "fault": str(error)}

    @router.post("/api/landmark")
    def save(drawing: Drawing) -> Json:
        """Save the landmark, if its boxes show one object."""
        boxes = {photo_at(n).name: box and _turned(box, -_quarters(photo_at(n))) for n, box in drawing.boxes.items()}
        front = None if drawing.front is None else photo_at(drawing.front).name
        with lock:
            earlier = saved().get(drawing.saved_as)
            kept = (
                {"centre_m": earlier.centre_m, "size_m": earlier.size_m, "facing_deg": earlier.facing_deg}
                if earlier
                else {}
            )
            unposed = {name: box for name, box in (earlier.boxes if earlier else ()) if not _number_of(name, footage)}
            labels = drawing.model_dump(include={"name", "description", "category"})
            new = landmark_of(labels | kept | {"front_in": front, "boxes": unposed | boxes})
            try:
                shown = _shown(new, footage)
            except SceneError as error:
                raise InputError(str(error)) from error
            save_landmark(file, drawing.saved_as, new)
        return shown

    @router.post("/api/removal")
    def remove(drawing: Drawing) -> Json:
        with lock:
            save_landmark(file, drawing.saved_as, None)
        return {}

    @router.get("/media/{size}/{number}")
    def picture(size: str, number: int, request: Request) -> Response:
        if size not in _SIDES_PX:
            raise HTTPException(404, "no such size")
        photo = photo_at(number)
        image = Image.fromarray(np.rot90(stored_pixels(photo.path, _SIDES_PX[size]), -_quarters(photo)))
        image.thumbnail((_SIDES_PX[size],) * 2)
        return media_response(request, encode_image(image), "image/jpeg")

    return make_app(router, Path(__file__).with_name("drawing_static"))


def _shown(landmark: NamedLandmark, footage: Footage) -> Json:
    """The landmark with its box in each photo that shows all of it."""
    views = {}
    for outline in outlining.outlined(landmark, footage, None).subject.outlines:
        photo = outline.photo
        x1, y1, x2, y2 = outlining.stored_box(outline) / ((photo.camera.width, photo.camera.height) * 2)
        view = {"box": _turned((x1, y1, x2, y2), _quarters(photo)), "is_hidden": outline.share < _MOSTLY_SEEN}
        views[_number_of(photo.name, footage)[0]] = view
    return _drawing(landmark, footage) | {"views": views, "fault": ""}


def _drawing(landmark: NamedLandmark, footage: Footage) -> Json:
    boxes = {
        number: box and _turned(box, _quarters(footage.photos[number]))
        for name, box in landmark.boxes
        for number in _number_of(name, footage)
    }
    labels = {"name": landmark.name, "description": landmark.description, "category": landmark.category}
    front = next(iter(_number_of(landmark.front_in, footage)), None)
    return labels | {"saved_as": landmark.name, "front": front, "boxes": boxes, "has_position": bool(landmark.centre_m)}


def _number_of(typed: str, footage: Footage) -> list[int]:
    """The number of the photo of this name, in a list that is empty if there is none."""
    names = [photo.name for photo in footage.photos]
    name = typed if typed in names else typed and name_among(typed, names)
    return [names.index(name)] if name else []


def _quarters(photo: PosedPhoto) -> int:
    """The clockwise quarter turns that bring the photo nearest to level."""
    return round(photo.camera.roll_deg / 90) % 4


def _turned(box: Box, quarters: int) -> Box:
    """The box in a picture that is turned clockwise so many times."""
    x1, y1, x2, y2 = box
    for _ in range(quarters % 4):
        x1, y1, x2, y2 = 1 - y2, x1, 1 - y1, x2
    return round(float(x1), 4), round(float(y1), 4), round(float(x2), 4), round(float(y2), 4)
