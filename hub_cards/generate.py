"""Write the cards in this folder from the package's templates: python -m hub_cards.generate"""

from pathlib import Path

from dualcog_tasks._io.files import write_atomically
from dualcog_tasks.datasets.card import Origin, card_body, front_matter
from dualcog_tasks.datasets.hub import OFFICIAL_REPO, OFFICIAL_REVISION
from dualcog_tasks.tasks import RELEASE_ITEMS_PER_TASK, RELEASE_SCENES, TASKS


def cards() -> dict[str, str]:
    """A dataset's own card is the same, with its file list and digest added."""
    origin = Origin("import", f"{OFFICIAL_REPO}@{OFFICIAL_REVISION}")
    counts = dict.fromkeys(TASKS, RELEASE_ITEMS_PER_TASK)
    return {"uav-dualcog.md": front_matter(origin) + card_body(origin, counts, len(RELEASE_SCENES), digest=None)}


if __name__ == "__main__":
    for name, text in cards().items():
        write_atomically(Path(__file__).with_name(name), text)
