"""Render a landmark's pictures and clips, as the files that the dataset will hold."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import groupby

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from dualcog_builder.landmarks.records import FPS, MAP, FlightPlan, Landmark, LandmarkView, Weather
from dualcog_builder.landmarks.rendered import DOUBT, marked_name, twin_name
from dualcog_builder.settings import Quality
from dualcog_sim.backends.connecting import connect
from dualcog_sim.backends.interface import Backend
from dualcog_sim.camera import Camera
from dualcog_sim.footage.footage import Footage
from dualcog_sim.footage.views import level_view
from dualcog_sim.geometry import Array
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.render.video import encode_clip
from dualcog_tasks.data.answer import Box
from dualcog_tasks.data.pictures import encode_image
from dualcog_tasks.errors import InputError

_LINE_PX = 3


def render_media(
    renderer: Renderer,
    landmark: Landmark,
    quality: Quality,
    simulator: str | None = None,
    footage: Footage | None = None,
) -> dict[str, bytes]:
    """Return the landmark's map, JPEG stills and MP4 clips, by the name of their view or flight.

    Each reference also gets a copy with its bounding box drawn. If `simulator` is given, the stills and clips are
    taken there. If `footage` is, they are cut out of that, and a paired landmark's are rendered too.
    """
    files = {MAP: encode_image(Image.fromarray(renderer.colours(landmark.map_camera())))}

    def add_still(name: str, picture: Image.Image, view: LandmarkView, is_reference: bool) -> None:
        files[name] = encode_image(_with_dot(picture, view.camera) if view.marks_ground else picture)
        if is_reference and view.box:
            files[marked_name(name)] = encode_image(_marked(picture, view.box))

    def add_clip(name: str, frames: Iterable[Array], flight: FlightPlan) -> None:
        files[name] = encode_clip(frames, flight.size, FPS, quality.x264_preset, quality.x264_tuning)

    if footage:
        photos = {photo.name: photo for photo in footage.photos}
        for name, view in landmark.views.items():
            add_still(name, level_view(photos[view.photo], view.camera), view, name in landmark.references)
        for flight in landmark.flights:
            assert footage.video and flight.start_s is not None
            times_s = (flight.start_s + np.arange(len(flight.poses)) / FPS).round(1)
            add_clip(flight.name, footage.video.level_frames(times_s, flight.cameras()), flight)
        if not landmark.is_paired:
            return files
    named = twin_name if footage else str
    backend: Backend
    with connect(simulator) if simulator else nullcontext(renderer) as backend:
        for name, view in landmark.views.items():
            if simulator and view.box and not _is_where_scanned(backend, renderer, view.camera, landmark, simulator):
                files[DOUBT] = b"the simulator does not show it where the scan has it"
            picture = _in_weather(backend, view.weather).still(view.camera)
            if view.weather.blur:
                picture = picture.filter(ImageFilter.GaussianBlur(view.weather.blur * picture.width))
            add_still(named(name), picture, view, name in landmark.references)
        for flight in landmark.flights:
            add_clip(named(flight.name), _frames(_in_weather(backend, flight.weather), flight.cameras()), flight)
    return files


def _frames(backend: Backend, cameras: Iterable[Camera]) -> Iterator[Array]:
    """Yield each camera's picture. While the drone hovers, one picture serves for all the frames."""
    for camera, repeats in groupby(cameras):
        frame = backend.colours(camera)
        yield from (frame for _ in repeats)


def _in_weather(backend: Backend, weather: Weather) -> Backend:
    """The back end with this light and fog. A simulator keeps its own, so no recipe asks it for any."""
    if not isinstance(backend, Renderer):
        return backend
    lit = backend.at(weather.light) if weather.light else backend
    return lit.under(replace(lit.scene.sky, visibility_m=weather.fog_m)) if weather.fog_m else lit


def _is_where_scanned(backend: Backend, renderer: Renderer, camera: Camera, landmark: Landmark, address: str) -> bool:
    """Whether the simulator shows the landmark where the scan has it, judged by their depth images.

    Labels come from the scan and pictures from the simulator, so the two must agree. If most of the view differs too,
    the wrong level is loaded, and this raises `InputError`.
    """
    ours, area = renderer.render(camera), renderer.scene.known_area
    assert area
    slack_m = 0.5 + 2 * renderer.scene.points.size_m + 0.01 * ours.depth_m
    with np.errstate(invalid="ignore"):
        agrees = np.abs(backend.render(camera).depth_m - ours.depth_m) < slack_m
        if agrees[ours.instance_ids == landmark.thing.instance_id].mean() > 0.5:
            return True
        x, y, _ = np.moveaxis(camera.unproject(ours.depth_m), -1, 0)
    scanned = (area[0] < x) & (x < area[2]) & (area[1] < y) & (y < area[3])
    # Level ground would agree with any level, so the other things decide too.
    others = (ours.instance_ids > 0) & (ours.instance_ids != landmark.thing.instance_id)
    if agrees[scanned].mean() < 0.5 or (others.any() and agrees[others].mean() < 0.25):
        raise InputError(
            f"--simulator {address}: the view from {np.round(camera.position, 1).tolist()} is not that of the scan "
            f"{landmark.scene}. Load the level that was scanned, with the same start point, or scan it again."
        )
    return False


def _with_dot(picture: Image.Image, camera: Camera) -> Image.Image:
    """Return a copy with a white dot, ringed in black, on the ground straight below the camera."""
    centre, _ = camera.project(np.subtract(camera.position, (0, 0, 1)))
    dotted = picture.copy()
    ImageDraw.Draw(dotted).circle(centre.tolist(), 2 * _LINE_PX, "white", "black", _LINE_PX - 1)
    return dotted


def _marked(picture: Image.Image, box: Box) -> Image.Image:
    """Return a copy with the bounding box drawn in red. The line lies outside the box, so it hides nothing."""
    x1, y1, x2, y2 = (round(value * picture.size[index % 2]) for index, value in enumerate(box))
    marked = picture.copy()
    outline = x1 - _LINE_PX, y1 - _LINE_PX, x2 + _LINE_PX - 1, y2 + _LINE_PX - 1
    ImageDraw.Draw(marked).rectangle(outline, outline=(255, 0, 0), width=_LINE_PX)
    return marked
