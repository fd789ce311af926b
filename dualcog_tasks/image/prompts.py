"""Our wording of the image tasks, for items that bring none of their own."""

_CANDIDATES = "The other images are candidate views. Give the landmark's box in the candidate that you choose."
_BOX_UNITS = "The four numbers are fractions of the image's width and height, from 0 to 1, measured from its top left."
_OWN_VIEW = "Image 2 is what your camera sees now. Give the landmark's box in image 2."


def system_prompt(task: str) -> str:
    return (
        "You are a drone with a forward camera. Image 1 is a reference view in which a red box marks a "
        f"landmark. {_CANDIDATES if task == 'future_view' else _OWN_VIEW}\n"
        "Reply with one JSON object and nothing else, in this form:\n"
        '{"answer_option_id":"<letter>","bbox_xyxy_norm":[<left>,<top>,<right>,<bottom>]}\n'
        f"{_BOX_UNITS}"
    )


def open_system_prompt(difficulty: str) -> str:
    ways = "one of the four main directions" if difficulty == "4way" else "one of eight directions, diagonals included"
    return (
        f"You are a drone with a forward camera. Image 1 is a reference view in which a red box marks a landmark. "
        f"{_OWN_VIEW}\nAnswer in your own words, with {ways}. Reply with one JSON object and nothing else:\n"
        '{"answer":"<direction>","bbox_xyxy_norm":[<left>,<top>,<right>,<bottom>]}\n'
        f"{_BOX_UNITS}"
    )
