"""The HTTP routes of the review page. No request can name a file.

A landmark goes by its key, which names it and its pictures, or by its number in the list. The page uses only keys,
because a rebuild reorders the list.
"""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from fastapi import APIRouter, FastAPI, HTTPException, Request, Response

from dualcog_builder.landmarks.decisions import item_name
from dualcog_builder.landmarks.records import FPS, MAP, FlightPlan, Landmark
from dualcog_builder.landmarks.table import LandmarkRow
from dualcog_builder.review.build_review import BuildReview, ReviewChange
from dualcog_sim.geometry import Array
from dualcog_sim.scene import CATEGORIES
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.data.item import RENDERED, Item
from dualcog_tasks.pages.server import make_app, media_response
from dualcog_tasks.tasks import TASKS

Json = dict[str, Any]
Member = TypeVar("Member")
_STALE = "the dataset was built again since this page was loaded. Reload the page."


def review_app(opened: BuildReview) -> FastAPI:
    """Return the web application that serves the review page for this build."""
    router, lock = APIRouter(), Lock()

    def current_row(key: str) -> LandmarkRow:
        if opened.is_rebuilt():
            raise HTTPException(409, _STALE)
        return _row(opened, key)

    @router.get("/api/build")
    def build() -> Json:
        """List the landmarks of the newest build."""
        nonlocal opened
        with lock:
            opened = BuildReview(opened.folder) if opened.is_rebuilt() else opened
            landmarks = [_summary(opened, row) for row in opened.rows]
        return {"name": opened.name, "categories": CATEGORIES, "landmarks": landmarks}

    @router.get("/api/landmarks/{key}")
    def landmark(key: str) -> Json:
        with lock:
            return _details(opened, current_row(key))

    @router.post("/api/landmarks/{key}")
    def decide(key: str, change: ReviewChange) -> Json:
        with lock:
            opened.decide(row := current_row(key), change)
            return _details(opened, row)

    @router.get("/media/{key}/views/{name}")
    def view(key: str, name: str, request: Request) -> Response:
        row = _row(opened, key)
        if name not in (pictures := row.table.pictures(row.number)):
            raise HTTPException(404, "no such view")
        return media_response(request, pictures[name], "image/jpeg")

    @router.get("/media/{key}/items/{item}/{file}")
    def item_file(key: str, item: int, file: int, request: Request) -> Response:
        """Serve one of an item's files, which are numbered with its images first and its clip last."""
        found = _at(opened.items(_row(opened, key)), item)
        assert opened.dataset
        media = opened.dataset.media(found)
        content = _at([*media.images, media.video] if media.video else media.images, file)
        return media_response(request, content, "image/jpeg" if file < len(media.images) else "video/mp4")

    return make_app(router, Path(__file__).with_name("static"))


def _row(opened: BuildReview, key: str) -> LandmarkRow:
    """Return the landmark with this key or number, or answer 409 if the key is of another build."""
    if key.startswith("k") and key not in opened.by_key:
        raise HTTPException(409, _STALE)
    return opened.by_key.get(key) or _at(opened.rows, int(key) if key.isdecimal() and len(key) < 10 else -1)


def _at(members: Sequence[Member], number: int) -> Member:
    """Return the member with this number, or answer 404."""
    if not 0 <= number < len(members):
        raise HTTPException(404, "not in this build")
    return members[number]


def _summary(opened: BuildReview, row: LandmarkRow) -> Json:
    """What the page's list shows of a landmark."""
    thing, verdict = opened.thing(row), opened.review(row).verdict
    return {
        **{"scene": row.landmark.scene, "id": row.landmark.id, "split": row.split, "verdict": verdict},
        **{name: getattr(thing, name) for name in ("category", "kind", "description", "labelled_by")},
        "doubt": row.doubt,
        "key": opened.key(row),
    }


def _details(opened: BuildReview, row: LandmarkRow) -> Json:
    """What the page shows of the chosen landmark: its sides, map, flights, items and rulings."""
    landmark, review, items, thing = row.landmark, opened.review(row), opened.items(row), opened.thing(row)
    present = {*(flight.name for flight in landmark.flights), *map(item_name, items)}
    ring = map(landmark.views.get, DIRECTIONS)
    return _summary(opened, row) | {
        "ring": [{"side": side, "box": view and view.box} for side, view in zip(DIRECTIONS, ring, strict=True)],
        "front": landmark.thing.eighths_to(thing.facing_deg),
        "front_guessed": thing.front_guessed,
        "flaw": opened.flaw(row, thing),
        "map": MAP if row.table.has_maps else None,
        "outline": _on_map(landmark, landmark.thing.box.corners()[[0, 2, 6, 4]]),
        "flights": [_flight(landmark, flight, items) for flight in landmark.flights],
        "items": [_item(item) for item in items],
        "left_out": sorted(review.rulings.keys() - present),
        "rulings": opened.rulings(row),
        "bars": opened.bars(row),
    }


def _flight(landmark: Landmark, flight: FlightPlan, items: Sequence[Item]) -> Json:
    poses = np.array(flight.poses)
    spans = [{"label": leg.move.label(), "intervals": [leg.interval]} for leg in flight.legs]
    return {
        "name": flight.name,
        "item": next((number for number, item in enumerate(items) if item.pair.endswith(f"/{flight.name}")), None),
        "fps": FPS,
        "duration_s": len(poses) / FPS,
        "path": _on_map(landmark, poses[:, :3]),
        "yaws_deg": poses[:, 3].round().tolist(),
        "spans": [*spans, {"label": "landmark in view", "intervals": flight.sightings}],
    }


def _item(item: Item) -> Json:
    answer, options = item.answer, item.question.options
    labels = {option.id: f"{option.id}. {option.label}" for option in options}
    spans = [{"label": labels[event.option_id], "intervals": event.intervals} for event in answer.events]
    shown = next((place for place, option in enumerate(options) if option.id in answer.option_ids), 0)
    return {
        "name": item_name(item),
        "prompt": item.question.prompt,
        "images": len(item.question.image_sizes),
        "flight": item.pair.rpartition("/")[2].removesuffix(f"_{RENDERED}"),
        "answer": [labels[letter] for letter in answer.option_ids] or [answer.to_text()],
        "box": answer.box,
        "unseen": item.question.allows_null_box and not answer.box,
        "boxed_image": TASKS[item.task].boxed_picture(shown),
        "spans": spans or [{"label": f"in view {answer.count} times", "intervals": answer.intervals}],
    }


def _on_map(landmark: Landmark, points: Array) -> Any:
    """Return where the ground under each point lies on the landmark's map, as fractions of its width."""
    camera, box = landmark.map_camera(), landmark.thing.box
    under = np.column_stack([points[:, :2], np.full(len(points), box.center[2])])
    return (camera.project(under)[0] / camera.width).round(4).tolist()
