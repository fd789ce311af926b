"""Our wording of the video tasks, for items that bring none of their own, and the captions of frames."""

from collections.abc import Sequence

REFERENCE_CAPTION = "Reference image (not a frame of the video):"

_FORMS = {
    "flight_behavior": '{"answers":[{"option_id":"<letter>","intervals_sec":[[<start>,<end>]]}]}\n'
    "Give one entry for each option that was flown.",
    "visibility": '{"visible_count":<number>,"visible_intervals_sec":[[<start>,<end>]]}\n'
    "Give one interval for each time that the landmark is in view, and an empty list if it never is.",
}


def system_prompt(task: str) -> str:
    return (
        "You are a drone watching the video of your own flight. A reference image follows the video; its red "
        "box marks a landmark.\nReply with one JSON object and nothing else, in this form:\n"
        f"{_FORMS[task]} Times are seconds from the start of the video."
    )


OPEN_BEHAVIOR_SYSTEM_PROMPT = (
    "You are a drone watching the video of your own flight near a landmark. Name each manoeuvre in a few words "
    "that give the shape of its path. Reply with one JSON object and nothing else, in this form:\n"
    '{"answers":[{"action":"<words>","intervals_sec":[[<start>,<end>]]}]}\n'
    "Times are seconds from the start of the video."
)
OPEN_BEHAVIOR_PROMPT = "Which manoeuvres did you fly in this video, and when?"


def frame_caption(time_s: float) -> str:
    return f"Video frame at {round(time_s, 2)} s:"


def frames_legend(times_s: Sequence[float]) -> str:
    """Stands in for the captions where a model takes one text and a plain list of images."""
    times = ", ".join(f"{round(time_s, 2)} s" for time_s in times_s)
    return (
        f"The first {len(times_s)} images are frames of the video, in order, at these times: {times}. "
        "The reference image follows them and is not a frame of the video."
    )
