"""`dualcog import`, and the dataset that it writes."""

import io
import json
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from dualcog_tasks.datasets import writer
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.datasets.importer import import_release
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.datasets.rows import digest, item_from_row, item_to_row, same_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.tasks import TASKS
from tests.support.commands import dualcog, run
from tests.support.release import BENCHMARK, IMAGE_SYSTEM, edit_manifest, jpeg, manifest_path, put, write_release

VIEW = "scene_data/airsim_env_1/landmarks_raw/rgb_views/0_1/view_%d.jpg"
CLIP = f"{BENCHMARK}/airsim_env_1/video_tasks/missions/0_1_composite/final_task/task_rgb_web.mp4"
LOAD = """
import datasets, json, sys
everything = datasets.load_dataset("uav-dualcog")["test"]
streamed = list(datasets.load_dataset("uav-dualcog", "visibility", streaming=True, split="test"))
assert "torch" not in sys.modules
print(json.dumps({
    "rows": len(everything), "prompt": everything[0]["prompt"], "size": everything[0]["images"][0].size,
    "options": everything[0]["options"], "video": everything[0]["video"], "clip": len(streamed[0]["video"]["bytes"]),
    "task": len(datasets.load_dataset("uav-dualcog", "future_view", split="test")), "streamed": len(streamed),
}))
"""


def problems_of(source, out, **options):
    with pytest.raises(InputError) as caught:
        import_release(str(source), out, **options)
    return caught.value.problems


def test_load_dataset_works_as_typed_and_is_never_stale(release, tmp_path):
    dualcog("import", release, cwd=tmp_path)
    first = json.loads(run("python", "-c", LOAD, cwd=tmp_path, env={"USE_TORCH": "0"}).stdout)
    assert (first["rows"], first["task"], first["streamed"], first["size"], first["video"]) == (
        24,
        4,
        4,
        [640, 480],
        None,
    )
    assert first["clip"] > 0
    assert [option["id"] for option in first["options"]] == list("ABCD")
    edit_manifest(release, "image", lambda rows: rows[0].update(prompt_text="changed"))
    dualcog("import", release, cwd=tmp_path)
    assert json.loads(run("python", "-c", LOAD, cwd=tmp_path, env={"USE_TORCH": "0"}).stdout)["prompt"] == "changed"
    assert len(list(tmp_path.glob("uav-dualcog/data/*/*"))) == 6


def test_prompts_and_clips_are_unchanged_and_images_are_the_official_bytes(data, pristine_release):
    rows = json.loads(manifest_path(pristine_release, "image").read_text())["samples"]
    item = next(item for item in data.items if item.id == rows[0]["sample_id"])
    assert (item.question.system_prompt, item.question.prompt) == (IMAGE_SYSTEM, rows[0]["prompt_text"])
    expected = io.BytesIO()
    source = Image.open(pristine_release / rows[0]["target_image"]).convert("RGB")
    source.resize((640, 480), Image.Resampling.LANCZOS).save(expected, "JPEG", quality=80)
    assert data.media(item).images[1] == expected.getvalue()
    flight = next(item for item in data.items if item.id == "env_1_0_1_composite_behavior")
    assert data.media(flight).video == (pristine_release / CLIP).read_bytes()
    assert flight.question.duration_s == 13


def test_a_wide_image_is_not_padded_so_the_gold_box_still_covers_the_object(release, tmp_path):
    box = json.loads(manifest_path(release, "image").read_text())["samples"][0]["answer_bbox_xyxy_norm"]
    put(release / (VIEW % 1), jpeg((255, 255, 255), (1920, 1080), square=box))
    data = load_data(str(release), ["rel_position"])
    sent = Image.open(io.BytesIO(data.media(data.items[0]).images[1]))
    painted = sent.convert("L").point(lambda value: 255 * (value < 128)).getbbox()
    assert sent.size == (640, 360)
    assert [value / sent.size[n % 2] for n, value in enumerate(painted)] == pytest.approx(box, abs=0.005)
    assert load_data(str(release), ["rel_position"], media=False).items[0].question.image_sizes[1] == (640, 360)


def old_names_on_disk(root):
    for new, old in (("image_tasks", "qa"), ("video_tasks", "stage3_tasks")):
        next(root.rglob(new)).rename(next(root.rglob(new)).with_name(old))
    return root


def rewriting(*pairs):
    def rewrite(root):
        for path in root.rglob("*.json"):
            text = path.read_text()
            for before, after in pairs:
                text = text.replace(before, after)
            path.write_text(text)
        return root

    return rewrite


def packed(form):
    return lambda root: Path(shutil.make_archive(root.with_name("my release"), form, root.parent, root.name))


def one_archive_per_tree(root):
    for tree in ("scene_data", "task_pipeline_data"):
        shutil.make_archive(root.parent / "parts" / tree, "zip", root / tree)
    return root.parent / "parts"


def split_archive(root):
    whole = packed("gztar")(root)
    content = whole.read_bytes()
    for suffix, piece in (("aa", content[:5000]), ("ab", content[5000:])):
        put(root.parent / "pieces" / f"all.tar.gz.{suffix}", piece)
    return root.parent / "pieces" / "all.tar.gz.aa"


def with_decoys(root):
    manifest = manifest_path(root, "image")
    shutil.copy(manifest, manifest.with_name("env_1_qa_manifest_16samples_20260101_000000.json"))
    put(manifest.parent.parent / "render_requests" / "env_1_qa_manifest.json", "[]")
    put(root / "task_pipeline_data/Training/airsim_env_1/image_tasks/manifests/env_1.latest_manifest.json", "broken")
    (root / "loop").symlink_to(root)
    return root


def dated_only(root):
    manifest = manifest_path(root, "image")
    put(manifest.with_name("env_1_qa_manifest_99samples_20250101_000000.json"), '{"samples": []}')
    manifest.rename(manifest.with_name("env_1_qa_manifest_16samples_20260101_000000.json"))
    return root


@pytest.mark.parametrize(
    "arrange",
    [
        old_names_on_disk,
        rewriting(("image_tasks", "qa"), ("video_tasks", "stage3_tasks")),
        rewriting(
            ('"scene_data', '"/gone/scene_data'), ('"task_pipeline_data/', '"D:\\\\gone\\\\task_pipeline_data\\\\')
        ),
        rewriting((".jpg", ".png")),
        lambda root: root.parent,
        lambda root: root / BENCHMARK,
        packed("zip"),
        packed("gztar"),
        one_archive_per_tree,
        split_archive,
        with_decoys,
        dated_only,
    ],
)
def test_every_layout_gives_the_same_dataset(release, tmp_path_factory, dataset, arrange):
    card = import_release(str(arrange(release)), tmp_path_factory.mktemp("out"))
    assert card.digest == read_card(dataset).digest


def test_a_tree_an_archive_and_a_manifest_serve_as_data_with_the_same_digest(release, data):
    def of(name, **options):
        return digest(load_data(str(name), ["visibility"], **options).items)

    expected = digest(item for item in data.items if item.task == "visibility")
    assert of(release) == of(packed("zip")(release)) == of(manifest_path(release, "video")) == expected
    assert of(release, media=False) != expected and same_data(of(release, media=False), expected)
    put(next(release.glob("**/video_tasks/**/ref.jpg")), jpeg((1, 2, 3)))
    assert not same_data(of(release), expected)


def test_everything_wrong_is_named_at_once_and_nothing_is_written(release, tmp_path):
    (release / (VIEW % 2)).unlink()
    put(release / (VIEW % 3), (release / (VIEW % 3)).read_bytes()[:900])
    put(release / CLIP, (release / CLIP).read_bytes()[:3000])
    put(manifest_path(release, "image", "env_2"), '{"samples": [\n{"a": }]}')

    def spoil(rows):
        rows.append(rows[0])
        rows[2]["answer_option_id"] = "E"
        rows[3]["answer_bbox_xyxy_norm"] = [40, 50, 200, 300]
        rows[4]["task_type"] = "self_when"
        del rows[6]["prompt_text"]

    edit_manifest(release, "image", spoil)
    done = run("dualcog", "import", release, cwd=tmp_path, ok=False)
    for expected in (
        f"{VIEW % 2}: missing file, needed by env_1_0_1_self_shared_4way_what",
        f"{VIEW % 3}: corrupt image",
        f"{CLIP}: corrupt video",
        "env_2.latest_manifest.json: is not valid JSON (Expecting value: line 2 column 7",
        "duplicate sample_id env_1_0_1_self_shared_4way_where",
        "sample 3 (env_1_0_1_env_shared_4way_where): the gold answer 'E' is not among the options",
        "sample 4 (env_1_0_1_env_shared_4way_how): answer_bbox_xyxy_norm:",
        "unknown task 'self_when'",
        "env_1_0_1_env_shared_8way_where has no prompt_text",
    ):
        assert expected in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "uav-dualcog").exists()


def test_the_full_size_clip_stands_in_for_a_missing_small_one(release, tmp_path, caplog):
    (release / CLIP).rename((release / CLIP).with_name("task_rgb.mp4"))
    assert sum(shard.items for shard in import_release(str(release), tmp_path / "out").shards) == 24
    assert "using the full-size" in caplog.text


@pytest.mark.parametrize("form", ["zip", "tar"])
def test_an_archive_cannot_write_outside_its_folder(release, tmp_path, form):
    archive = packed(form)(release)
    names = ["../escaped", "../../../../../../../.." + str(tmp_path / "escaped"), str(tmp_path / "escaped")]
    if form == "zip":
        with zipfile.ZipFile(archive, "a") as zipped:
            for name in names:
                zipped.writestr(name, "x")
    else:
        with tarfile.open(archive, "a") as tarred:
            for name in names:
                tarred.addfile(tarfile.TarInfo(name), io.BytesIO())
    assert "'../escaped' points outside the archive" in problems_of(archive, tmp_path / "out")[0]
    assert not list(tmp_path.parent.rglob("escaped"))


def test_a_manifest_in_an_archive_cannot_pull_in_a_local_file(release, tmp_path):
    put(tmp_path / "private.jpg", jpeg((9, 9, 9)))
    edit_manifest(release, "image", lambda rows: rows[0].update(target_image=str(tmp_path / "private.jpg")))
    assert "private.jpg: missing file" in problems_of(packed("zip")(release), tmp_path / "out")[0]
    assert import_release(str(release), tmp_path / "out").shards


@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_a_cut_archive_is_named(release, tmp_path, form):
    archive = packed(form)(release)
    archive.write_bytes(archive.read_bytes()[:4000])
    assert f"{archive.name}: damaged, cut short" in problems_of(archive, tmp_path / "out")[0]


def test_an_interrupted_import_leaves_the_old_dataset_whole(release, tmp_path, monkeypatch):
    out = tmp_path / "out"
    import_release(str(release), out)
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    edit_manifest(release, "image", lambda rows: rows[0].update(prompt_text="changed"))
    write_shard = writer._write_shard

    def interrupted(file, runs, media):
        if runs[0][0].task == "flight_behavior":
            assert load_data(str(out)).items[0].question.prompt != "changed"  # what a kill would leave
            raise KeyboardInterrupt
        write_shard(file, runs, media)

    monkeypatch.setattr(writer, "_write_shard", interrupted)
    with pytest.raises(KeyboardInterrupt):
        import_release(str(release), out)
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


def test_only_overwrite_replaces_a_foreign_folder_or_another_origin(release, tmp_path):
    put(tmp_path / "out" / "notes.txt", "mine")
    assert "is not a dualcog dataset" in problems_of(release, tmp_path / "out")[0]
    import_release(str(release), tmp_path / "out", overwrite=True)
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine"
    other = write_release(tmp_path / "other", landmarks=1, scenes=["env_5"])
    assert "another origin" in problems_of(other, tmp_path / "out")[0]
    assert import_release(str(other), tmp_path / "out", overwrite=True).scenes == ("env_5",)


def test_tasks_can_be_chosen_and_need_only_their_own_files(release, tmp_path):
    shutil.rmtree(release / "scene_data")
    assert [shard.task for shard in import_release(str(release), tmp_path / "out", tasks=["visibility"]).shards] == [
        "visibility"
    ]
    assert ", ".join(TASKS) in problems_of(release, tmp_path / "out", tasks=["where"])[0]


def test_damage_to_a_stored_dataset_is_named_on_loading(dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    gone, cut, flipped = (next(copy.glob(f"data/{task}/*")) for task in ("visibility", "future_view", "rel_position"))
    gone.unlink()
    cut.write_bytes(cut.read_bytes()[:-50])
    content = bytearray(flipped.read_bytes())
    content[content.index(b"JFIF") + 700] ^= 0xFF
    flipped.write_bytes(content)
    with pytest.raises(InputError) as caught:
        load_data(str(copy))
    for expected in (f"{gone}: missing file", f"{cut}: corrupt file", f"{flipped}: the media of env_1_0_1_self"):
        assert expected in str(caught.value)


def test_a_newer_format_is_refused(dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    put(copy / "README.md", (copy / "README.md").read_text().replace("format: 1", "format: 99"))
    with pytest.raises(InputError, match="format 99 is newer"):
        load_data(str(copy))


def test_without_data_the_message_says_how_to_import():
    with pytest.raises(InputError, match="dualcog import official"):
        load_data("nowhere")


def test_the_official_fixture_imports(shared, tmp_path):
    card = import_release(str(shared / "official-fixture"), tmp_path / "out")
    assert {shard.task: shard.items for shard in card.shards} == dict.fromkeys(TASKS, 4)


def test_damage_in_place_is_found_after_an_earlier_check(release, tmp_path):
    import_release(str(release), tmp_path / "out")
    load_data(str(tmp_path / "out"))
    shard = next(tmp_path.glob("out/data/visibility/*"))
    with shard.open("r+b") as file:
        file.seek(shard.read_bytes().index(b"ftyp") + 2000)
        file.write(b"damage")
    with pytest.raises(InputError, match="are corrupt"):
        load_data(str(tmp_path / "out"))


def test_a_scene_that_lost_its_manifest_is_named(tmp_path, caplog):
    root = write_release(tmp_path / "two", landmarks=1, scenes=["env_1", "env_2"])
    assert len(load_data(str(root), media=False).items) == 24 and not caplog.text
    manifest_path(root, "video", "env_2").unlink()
    assert len(load_data(str(root), media=False).items) == 20
    assert "airsim_env_2/video_tasks has files but no manifest" in caplog.text


def test_empty_boxes_mean_no_box(release):
    edit_manifest(release, "image", lambda rows: rows[0].update(reference_bbox_xyxy_norm=[], answer_bbox_xyxy_norm=[]))
    item = load_data(str(release), media=False).items[0]
    assert (item.reference_box, item.answer.box) == (None, None)


def test_a_row_without_the_checksum_of_its_clip_still_loads(data):
    row = item_to_row(item := data.items[-1])
    del row["video_sha256"]
    assert item_from_row(row).answer == item.answer
