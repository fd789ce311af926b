"""A made-up release in the official layout, with the official generator's known regularities."""

import io
import json
import random
import sys
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

BENCHMARK = "task_pipeline_data/UAV-DualCog-V1"
IMAGE_SYSTEM = ' Look, then reply like {"answer_option_id":"A","bbox_xyxy_norm":[0.1,0.2,0.3,0.4]}\n'
BEHAVIOR_SYSTEM = (
    ' Reply like {"answers":[{"option_id":"A","intervals_sec":[[0.0,1.2]]},'
    '{"option_id":"C","intervals_sec":[[3.4,5.0]]}]}\n'
)
VISIBILITY_SYSTEM = 'Reply like {"visible_count":2,"visible_intervals_sec":[[0.0,9.1],[17.7,26.8]]}'
SIDES = ["Front", "Front-Right", "Right", "Back-Right", "Back", "Back-Left", "Left", "Front-Left"]
COLOURS = [(250, 250, 250), (0, 200, 0), (0, 0, 220), (230, 220, 0), (0, 210, 210)]  # reference, A, B, C, D
SHAPES = ["circle", "spiral", "square", "triangle"]


def jpeg(colour, size=(800, 600), square=None):
    image = Image.new("RGB", size, colour)
    if square:
        ImageDraw.Draw(image).rectangle([value * size[i % 2] for i, value in enumerate(square)], fill=(0, 0, 0))
    file = io.BytesIO()
    image.save(file, "JPEG", quality=95)
    return file.getvalue()


def clock_clip(frames, fps=10, size=(160, 48)):
    """A clip whose every frame shows its own number, as ten black or white bars."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=fps, options={"crf": "12", "preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        for number in range(frames):
            bars = np.repeat([255 * (number >> bit & 1) for bit in range(10)], size[0] // 10).astype(np.uint8)
            pixels = np.ascontiguousarray(np.broadcast_to(bars[None, :, None], (size[1], size[0], 3)))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


def read_clock(frame_jpeg):
    image = Image.open(io.BytesIO(frame_jpeg)).convert("L")
    return sum((image.getpixel((int(image.width * (bit + 0.5) / 10), 8)) > 127) << bit for bit in range(10))


def _lettered(labels):
    return [{"option_id": letter, "label": label} for letter, label in zip("ABCDEFGH", labels, strict=False)]


def _listing(options):
    return "\n\nOptions:\n" + "\n".join(f"{option['option_id']}. {option['label']}" for option in options)


def _choice(rng, gold, pool, question):
    labels = [gold, *rng.sample([label for label in pool if label != gold], 3)]
    rng.shuffle(labels)
    options = _lettered(labels)
    return {
        "label_options": options,
        "answer_option_id": "ABCD"[labels.index(gold)],
        "prompt_text": question + _listing(options),
    }


def image_rows(scene, landmark, level):
    rng = random.Random(f"{scene}{landmark}{level}")
    views = f"scene_data/airsim_{scene}/landmarks_raw/rgb_views/{landmark}"
    assets = f"{BENCHMARK}/airsim_{scene}/image_tasks/assets"
    pool = SIDES[::2] if level == "4way" else SIDES
    shown = rng.choice(pool)
    common = {
        "scene_id": scene,
        "landmark_id": landmark,
        "landmark_category": rng.choice(["building", "vehicle"]),
        "difficulty": level,
        "system_prompt": IMAGE_SYSTEM,
        "reference_image_with_bbox": f"{assets}/reference_bbox/{landmark}/ref.jpg",
        "reference_bbox_xyxy_norm": [0.4, 0.35, 0.6, 0.65],
        "target_image": f"{views}/view_1.jpg",
        "answer_bbox_xyxy_norm": [round(value + rng.uniform(-0.02, 0.02), 3) for value in (0.4, 0.35, 0.6, 0.65)],
    }
    opening = f"Image 1 shows the {shown} side of landmark {scene}/{landmark} ({level})."
    name = f"{scene}_{landmark}_%s_shared_{level}_%s"
    gold_side = rng.choice([side for side in pool if side != shown])
    yield (
        common
        | {"sample_id": name % ("self", "where"), "task_type": "self_where"}
        | _choice(rng, gold_side, pool, f"{opening} Where are you? Select one option and box it.")
    )
    letter = rng.choice("ABCD")
    yield common | {
        "sample_id": name % ("self", "what"),
        "task_type": "self_what",
        "target_image": "left/over.jpg",
        "candidates": [{"option_id": o, "image": f"{views}/view_{n}.jpg"} for n, o in enumerate("ABCD", 1)],
        "answer_option_id": letter,
        "answer_option_ids": [letter],
        "prompt_text": f"{opening} Which view follows?" + _listing(_lettered(f"Image {n}" for n in range(2, 6))),
    }
    turn = rng.randrange(3)
    gold = (["Left", "Front", "Right"] if level == "4way" else ["Front-Left", "Front", "Front-Right"])[turn]
    x, y = 0.05 + 0.35 * turn + rng.uniform(0, 0.04), rng.uniform(0.1, 0.6)
    seen = {
        "target_image": f"{assets}/env_observations/{landmark}/{level}.jpg",
        "answer_bbox_xyxy_norm": [round(value, 3) for value in (x, y, x + 0.15, y + 0.2)],
    }
    for kind, question in (("where", "Where is it?"), ("how", "Which way to it?")):
        named = {"sample_id": name % ("env", kind), "task_type": f"env_{kind}"}
        yield common | seen | named | _choice(rng, gold, pool, f"{opening} {question} Select one option and box it.")


def video_rows(scene, landmark, composite):
    rng = random.Random(f"{scene}{landmark}{composite}")
    frames = 130 if composite else 24
    end, shape = (frames - 1) / 10, rng.choice(SHAPES)

    def mission(shape):
        return f"an inspection mission along a {shape} route"

    def lap(shape, camera):
        return f"fly a {shape} loop for {rng.randrange(2, 9) * 45} degrees while {camera}"

    gold = {lap(shape, "keeping the landmark in view"): [5.0 * composite, 9.9 if composite else end]}
    if composite:
        gold |= {"fly toward the landmark for about 40 meters": [0, 1.9], lap(shape, "looking forward"): [2.0, 4.9]}
        gold |= {"move away from the landmark and rise": [10.0, end], mission(shape): [0, end]}
    others = [other for other in SHAPES if other != shape]
    spare = [*map(mission, others), *(f"scan back and forth in {n} passes" for n in range(3, 8))]
    labels = [*gold, *rng.sample(spare, 8 - len(gold))]
    rng.shuffle(labels)
    options = _lettered(labels)
    mission_id = f"{landmark}_{'composite' if composite else 'atomic'}"
    folder = f"{BENCHMARK}/airsim_{scene}/video_tasks"
    seen = [[0.0, 3.0], [7.0, 11.0]][: rng.choice([1, 2, 2])] if composite else [[0.0, end]]
    common = {
        "scene_id": scene,
        "landmark_id": landmark,
        "landmark_category": "building",
        "mission_id": mission_id,
        "mode": "single-landmark",
        "difficulty_band": "medium" if composite else "easy",
        "fps": 10.0,
        "frame_count": frames,
        "video_web_path": f"{folder}/missions/{mission_id}/final_task/task_rgb_web.mp4",
        "video_path": f"{folder}/missions/{mission_id}/final_task/task_rgb.mp4",
        "reference_image_with_bbox": f"{folder}/cache/assets/reference_bbox/{landmark}/ref.jpg",
        "overview_image": None,
        "visible_count": len(seen),
        "visible_intervals_sec": [{"start_sec": start, "end_sec": stop} for start, stop in seen],
    }
    yield common | {
        "sample_id": f"{scene}_{mission_id}_behavior",
        "form": "self_instance_recognition_joint",
        "system_prompt": BEHAVIOR_SYSTEM,
        "prompt_text": f"What was flown? Select {'one or more options' if composite else 'one option'}."
        + _listing(options),
        "choice_options": options,
        "answer_items": [
            option | {"intervals_sec": [gold[option["label"]]]} for option in options if option["label"] in gold
        ],
    }
    yield common | {
        "sample_id": f"{scene}_{mission_id}_visibility",
        "form": "env_visibility_reasoning",
        "system_prompt": VISIBILITY_SYSTEM,
        "prompt_text": f"How often is landmark {scene}/{mission_id} seen?",
    }


def manifest_path(root, medium, scene="env_1"):
    folder = "image_tasks/manifests" if medium == "image" else "video_tasks/datasets"
    return Path(root) / BENCHMARK / f"airsim_{scene}" / folder / f"{scene}.latest_manifest.json"


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def edit_manifest(root, medium, change):
    path = manifest_path(root, medium)
    manifest = json.loads(path.read_text())
    change(manifest["samples"])
    path.write_text(json.dumps(manifest))


def write_release(root, landmarks=2, scenes=("env_1",), media=True):
    """Each landmark gives two items of every task."""
    clips = {frames: clock_clip(frames) for frames in (24, 130)} if media else {}
    for scene in scenes:
        names = [f"{number}_1" for number in range(landmarks)]
        images = [row for name in names for level in ("4way", "8way") for row in image_rows(scene, name, level)]
        videos = [row for name in names for composite in (False, True) for row in video_rows(scene, name, composite)]
        put(manifest_path(root, "image", scene), json.dumps({"samples": images}))
        put(manifest_path(root, "video", scene), json.dumps({"samples": videos}))
        for row in images + videos if media else ():
            put(root / row["reference_image_with_bbox"], jpeg(COLOURS[0]))
            for colour, candidate in zip(COLOURS[1:], row.get("candidates", ()), strict=False):
                put(root / candidate["image"], jpeg(colour))
            if row.get("task_type") == "env_where":
                put(root / row["target_image"], jpeg((120, 160, 200), square=row["answer_bbox_xyxy_norm"]))
            if "form" in row:
                put(root / row["video_web_path"], clips[row["frame_count"]])
    return root


if __name__ == "__main__":
    write_release(Path(sys.argv[1]))
