"""The text of a landmark's plan, whose hash ends the id of each of its items.

The text is a stored format: replies and reviews refer to items by their ids. So every name in it is written out here,
and stays as it is when a class or a field is renamed. A new field may appear only when it is not at its default.
"""

from dualcog_builder.landmarks.records import FlightPlan, ImageQuestion, Landmark, LandmarkView, Leg, Weather


class _Record:
    """Values that print as `Label(name=value, ...)`."""

    def __init__(self, label: str, /, **values: object) -> None:
        self._text = f"{label}({', '.join(f'{name}={value!r}' for name, value in values.items())})"

    def __repr__(self) -> str:
        return self._text


def plan_text(landmark: Landmark) -> str:
    """Return the landmark's labels, views, questions and flights as text. Who labelled it is left out."""
    t, views = landmark.thing, {name: _view(view) for name, view in landmark.views.items()}
    labels = {"instance_id": t.instance_id, "category": t.category, "kind": t.kind, "description": t.description}
    box = _Record("OrientedBox", center=t.box.center, size=t.box.size, yaw_deg=t.box.yaw_deg)
    thing = _Record("Thing", **labels, box=box, symmetry=t.symmetry)
    asked, flights = tuple(map(_question, landmark.questions)), tuple(map(_flight, landmark.flights))
    return repr(_Record("Landmark", scene=landmark.scene, thing=thing, views=views, questions=asked, flights=flights))


def _view(view: LandmarkView) -> _Record:
    c = view.camera
    pose = {"position": c.position, "yaw_deg": c.yaw_deg, "pitch_deg": c.pitch_deg}
    optional = {"roll_deg": c.roll_deg, "intrinsics": tuple(c.intrinsics or ())}
    given = {name: value for name, value in optional.items() if value}
    camera = _Record("Camera", **pose, width=c.width, height=c.height, fov_deg=c.fov_deg, **given)
    looks = _weather(view.weather) | ({"marks_ground": True} if view.marks_ground else {})
    looks |= {"photo": view.photo} if view.photo else {}
    return _Record("View", camera=camera, box=view.box, pixels=view.pixels, share=view.share, **looks)


def _question(q: ImageQuestion) -> _Record:
    shown = {"task": q.task, "difficulty": q.difficulty, "reference": q.reference, "views": q.views}
    return _Record("ImageQuestion", **shown, options=q.options, gold=q.gold, clockwise_deg=q.clockwise_deg)


def _flight(f: FlightPlan) -> _Record:
    labels = {"name": f.name, "composite": f.composite, "legs": tuple(map(_leg, f.legs)), "sightings": f.sightings}
    looks = _weather(f.weather) | ({} if f.start_s is None else {"start_s": f.start_s, "fov_deg": f.fov_deg})
    return _Record("Flight", **labels, difficulty=f.difficulty, size=f.size, poses=f.poses, **looks)


def _weather(w: Weather) -> dict[str, object]:
    return {name: value for name, value in {"light": w.light, "fog_m": w.fog_m, "blur": w.blur}.items() if value}


def _leg(leg: Leg) -> _Record:
    move = _Record("Move", kind=leg.move.kind, tracks=leg.move.tracks, clockwise=leg.move.clockwise)
    return _Record("Leg", move=move, figures=leg.figures, interval=leg.interval)
