"""What the browser gets of an item. It is made from the question and the request, neither of which has the answer."""

import io
from typing import Any

import av

from dualcog_tasks.data.item import Question, around_options, option_lines
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.messages import File, Request
from dualcog_tasks.tasks import TASKS


def item_view(question: Question, request: Request) -> dict[str, Any]:
    """Return the JSON that the page shows for an item. Each image or clip is an index into the request's files."""
    captions = [part for part in request.parts[1:] if isinstance(part, str)]
    files, times_s = request.files(), request.frame_times_s
    stills = range(len(times_s), len(files))
    return {
        "kind": TASKS[question.task].answer_form,
        "system": request.system,
        "allows_null_box": question.allows_null_box,
        **_prompt_and_options(question),
        "frames": [{"file": n, "time_s": time_s, "caption": captions[n]} for n, time_s in enumerate(times_s)],
        "clip": next((n for n in stills if files[n].is_video), None),
        "images": [n for n in stills if not files[n].is_video],
        "images_caption": captions[-1] if times_s else None,
        "length_s": clip_length_s(question, request),
    }


def _prompt_and_options(question: Question) -> dict[str, Any]:
    """Split the prompt around its options, which the page shows as buttons. Labels that it lacks stay hidden."""
    listed = bool(question.options) and option_lines(question.options) in question.prompt
    before, after = around_options(question) if listed else (question.prompt, "")
    task = TASKS[question.task]
    options = [
        {"id": option.id, "label": option.label if listed else "", "boxed_image": task.boxed_picture(place)}
        for place, option in enumerate(question.options)
    ]
    return {"before_options": before, "options": options, "after_options": after}


def clip_length_s(question: Question, request: Request) -> float | None:
    """Return the length of an item's clip, or None in an image task. The media tell it where a manifest does not."""
    if TASKS[question.task].medium == "image":
        return None
    lengths_s = [question.duration_s or 0.0, *request.frame_times_s]
    lengths_s += [_playing_time_s(file) for file in request.files() if file.is_video]
    if not max(lengths_s):
        raise InputError("the clip's length is unknown; start a quiz with --frames 2 or more")
    return max(lengths_s)


def _playing_time_s(clip: File) -> float:
    with av.open(io.BytesIO(clip.content), "r") as container:
        duration = container.duration or 0
    return float(duration / av.time_base)
