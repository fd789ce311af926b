"""The HTTP routes of the review page. Landmarks and items go by number, so no request can name a file."""

from collections.abc import Sequence
from pathlib import Path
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
from dualcog_tasks.data.item import Item
from dualcog_tasks.pages.server import make_app, media_response
from dualcog_tasks.tasks import TASKS

Json = dict[str, Any]
Member = TypeVar("Member")


def review_app(opened: BuildReview) -> FastAPI:
    """Return the web application that serves the review page for this build."""
    router = APIRouter()

    @router.get("/api/build")
    def build() -> Json:
        landmarks = [_summary(opened, row) for row in opened.rows]
        return {"name": opened.name, "categories": CATEGORIES, "landmarks": landmarks}

    @router.get("/api/landmarks/{number}")
    def landmark(number: int) -> Json:
        return _details(opened, _at(opened.rows, number))

    @router.post("/api/landmarks/{number}")
    def decide(number: int, change: ReviewChange) -> Json:
        opened.decide(_at(opened.rows, number), change)
        return landmark(number)

    @router.get("/media/{number}/views/{name}")
    def view(number: int, name: str, request: Request) -> Response:
        row = _at(opened.rows, number)
        if name not in (pictures := row.table.pictures(row.number)):
            raise HTTPException(404, "no such view")
        return media_response(request, pictures[name], "image/jpeg")

    @router.get("/media/{number}/items/{item}/{file}")
    def item_file(number: int, item: int, file: int, request: Request) -> Response:
        """Serve one of an item's files, which are numbered with its images first and its clip last."""
        found = _at(opened.items(_at(opened.rows, number)), item)
        assert opened.dataset
        media = opened.dataset.media(found)
        content = _at([*media.images, media.video] if media.video else media.images, file)
        return media_response(request, content, "image/jpeg" if file < len(media.images) else "video/mp4")

    return make_app(router, Path(__file__).with_name("static"))


def _at(members: Sequence[Member], number: int) -> Member:
    """Return the member with this number, or answer 404."""
    if not 0 <= number < len(members):
        raise HTTPException(404, "not in this build")
    return members[number]


def _summary(opened: BuildReview, row: LandmarkRow) -> Json:
    """What the page's list shows of a landmark."""
    thing, verdict = opened.thing(row), opened.log.review_of(row.landmark).verdict
    return {
        **{"scene": row.landmark.scene, "id": row.landmark.id, "split": row.split, "verdict": verdict},
        **{name: getattr(thing, name) for name in ("category", "kind", "description", "labelled_by")},
        "doubt": row.doubt,
    }


def _details(opened: BuildReview, row: LandmarkRow) -> Json:
    """What the page shows of the chosen landmark: its sides, map, flights, items and rulings."""
    landmark, review, items = row.landmark, opened.log.review_of(row.landmark), opened.items(row)
    facing_deg = landmark.thing.facing_deg if review.facing_deg is None else review.facing_deg
    present = {*(flight.name for flight in landmark.flights), *map(item_name, items)}
    return _summary(opened, row) | {
        "ring": [{"side": side, "box": landmark.views[side].box} for side in DIRECTIONS],
        "front": landmark.thing.eighths_to(facing_deg),
        "front_guessed": landmark.thing.front_guessed and review.facing_deg is None,
        "map": MAP if row.table.has_maps else None,
        "outline": _on_map(landmark, landmark.thing.box.corners()[[0, 2, 6, 4]]),
        "flights": [_flight(landmark, flight, items) for flight in landmark.flights],
        "items": [_item(item) for item in items],
        "left_out": sorted(review.rulings.keys() - present),
        "rulings": review.rulings,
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
        "flight": item.pair.rpartition("/")[2],
        "answer": [labels[letter] for letter in answer.option_ids] or [answer.to_text()],
        "box": answer.box,
        "boxed_image": TASKS[item.task].boxed_picture(shown),
        "spans": spans or [{"label": f"in view {answer.count} times", "intervals": answer.intervals}],
    }


def _on_map(landmark: Landmark, points: Array) -> Any:
    """Return where the ground under each point lies on the landmark's map, as fractions of its width."""
    camera, box = landmark.map_camera(), landmark.thing.box
    under = np.column_stack([points[:, :2], np.full(len(points), box.center[2])])
    return (camera.project(under)[0] / camera.width).round(4).tolist()
