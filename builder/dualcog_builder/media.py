"""The second stage: a landmark's pictures and clips, as the files that the dataset will hold."""

from PIL import Image, ImageDraw

from dualcog_builder.records import FPS, Landmark
from dualcog_builder.settings import Quality
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.render.video import encode_clip
from dualcog_tasks.data.answer import Box
from dualcog_tasks.image.encoding import encode_image

_LINE_PX = 3


def marked_name(side: str) -> str:
    return f"{side} marked"


def render_media(renderer: Renderer, landmark: Landmark, quality: Quality) -> dict[str, bytes]:
    """JPEG stills and MP4 clips, by the name of their view or flight."""
    files = {}
    for name, view in landmark.views.items():
        picture = renderer.still(view.camera)
        files[name] = encode_image(picture)
        if any(question.reference == name for question in landmark.questions):
            files[marked_name(name)] = encode_image(_marked(picture, view.box))
    for flight in landmark.flights:
        frames = map(renderer.colours, flight.cameras())
        files[flight.name] = encode_clip(frames, flight.size, FPS, quality.x264_preset, quality.x264_tuning)
    return files


def _marked(picture: Image.Image, box: Box) -> Image.Image:
    """The line lies outside the box, so that it hides nothing of the landmark."""
    x1, y1, x2, y2 = (round(value * picture.size[index % 2]) for index, value in enumerate(box))
    marked = picture.copy()
    outline = x1 - _LINE_PX, y1 - _LINE_PX, x2 + _LINE_PX - 1, y2 + _LINE_PX - 1
    ImageDraw.Draw(marked).rectangle(outline, outline=(255, 0, 0), width=_LINE_PX)
    return marked
