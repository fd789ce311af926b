"""Upload a dataset to the Hugging Face Hub."""

from pathlib import Path

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi

from dualcog_tasks.datasets.card import CARD, read_card
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.datasets.writer import is_our_file
from dualcog_tasks.errors import InputError, naming_errors


def push_dataset(folder: Path, repo: str, *, public: bool = False) -> str:
    """Upload the card and the files that it lists, in one commit, and return the dataset's address."""
    card = read_card(folder)
    if card is None:
        raise InputError(f"{folder}: is not a dualcog dataset; make one with `dualcog import` or `dualcog build`")
    load_data(str(folder.absolute()))  # never publish a damaged copy
    names = [CARD, *card.paths]
    hub = HfApi()
    with naming_errors(f"cannot upload to {repo}"):
        url = hub.create_repo(repo, repo_type="dataset", private=not public, exist_ok=True)
        present = hub.list_repo_files(url.repo_id, repo_type="dataset")
        stale = [name for name in present if name not in names and is_our_file(Path(name))]
        operations: list[CommitOperation] = [
            *(CommitOperationAdd(name, folder / name) for name in names),
            *map(CommitOperationDelete, stale),
        ]
        hub.create_commit(url.repo_id, operations, repo_type="dataset", commit_message=f"Upload {card.digest}")
    return str(url)
