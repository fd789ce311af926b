"""Downloads and uploads, against a loopback stand-in for the Hub."""

import json
import shutil

import pytest

from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.datasets.hub import OFFICIAL_REVISION
from hub_cards.generate import cards
from tests.support.commands import ideal, run, write_predictions
from tests.support.hub import Hub


@pytest.fixture
def dualcog(tmp_path):
    def call(hub, *arguments, ok=True):
        env = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "0", "HF_TOKEN": "hf_test"}
        return run("dualcog", *arguments, cwd=tmp_path, env=env | {"HF_HUB_DISABLE_XET": "1"}, ok=ok)

    return call


def files_of(root, prefix=""):
    return {prefix + path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_official_fetches_only_what_the_task_needs_at_the_pinned_revision(pristine_release, tmp_path, dualcog):
    with Hub(files_of(pristine_release, "top/") | {"top/scene_data/airsim_env_1/pcd_map/env_1.pcd": b"large"}) as hub:
        done = dualcog(hub, "import", "official", "--task", "rel_position")
        assert hub.revisions == [OFFICIAL_REVISION]
        assert {name.rpartition("/")[2] for name in hub.downloads} == {
            "env_1.latest_manifest.json",
            "ref.jpg",
            "view_1.jpg",
        }
        assert not any("video_tasks" in name for name in hub.downloads)
        assert "rel_position has 4 items; the paper's release has 1024" in done.stderr
        dualcog(hub, "import", "official", "--task", "rel_position", "--revision", "main")
        assert hub.revisions[-1] == "main"
    assert [shard.task for shard in read_card(tmp_path / "uav-dualcog").shards] == ["rel_position"]


def test_a_failed_download_is_named_and_resumed(pristine_release, dataset, tmp_path, dualcog):
    with Hub(files_of(pristine_release)) as hub:
        hub.refused = {next(name for name in hub.files if name.endswith("view_3.jpg"))}
        assert "view_3.jpg: download failed" in dualcog(hub, "import", "official", ok=False).stderr
        refused, hub.refused, hub.downloads = hub.refused, set(), []
        dualcog(hub, "import", "official")
        assert set(hub.downloads) <= refused  # the client keeps one copy of files with the same content
    assert read_card(tmp_path / "uav-dualcog").digest == read_card(dataset).digest


def test_of_archives_only_those_needed_are_fetched(pristine_release, dataset, tmp_path, dualcog):
    scene = "task_pipeline_data/UAV-DualCog-V1/airsim_env_1"
    for name, folder in {
        "scene_data": "scene_data",
        "image_tasks": f"{scene}/image_tasks",
        "video_tasks": f"{scene}/video_tasks",
    }.items():
        shutil.make_archive(tmp_path / "archives" / name, "gztar", pristine_release, folder)
    with Hub(files_of(tmp_path / "archives")) as hub:
        dualcog(hub, "import", "official", "--task", "visibility")
        assert hub.downloads == ["video_tasks.tar.gz"]
        dualcog(hub, "import", "official", "--task", "landmark_direction")
        assert hub.downloads[1:] == ["image_tasks.tar.gz"]
        dualcog(hub, "import", "official")
    assert read_card(tmp_path / "uav-dualcog").digest == read_card(dataset).digest


def test_a_pushed_dataset_is_private_whole_and_usable_by_its_id(dataset, data, tmp_path, dualcog):
    stale = "data/visibility/test-000000000000-00000000-00000.parquet"
    with Hub({stale: b"old", "notes.md": b"theirs"}) as hub:
        dualcog(hub, "push", "lab/drones", "--data", dataset)
        assert hub.created[0].get("private") or hub.created[0]["visibility"] == "private"
        assert hub.files == {n: b for n, b in files_of(dataset).items() if not n.startswith(".")} | {
            "notes.md": b"theirs"
        }
        predictions = write_predictions(tmp_path / "p.jsonl", {item.id: ideal(item) for item in data.items})
        scores = json.loads(dualcog(hub, "score", predictions, "--data", "lab/drones", "--json").stdout)
    assert [(entry["data"], entry["grounded"]) for entry in scores["tasks"].values()] == [("lab/drones", 1)] * 6


def test_the_cards_in_the_repository_are_current(request):
    for name, text in cards().items():
        assert (request.config.rootpath / "hub_cards" / name).read_text() == text, "run python -m hub_cards.generate"
