"""Download from the Hugging Face Hub through its own client, which resumes and retries."""

from collections.abc import Sequence
from pathlib import Path

import huggingface_hub as hub  # it loads its parts, which takes half a second, only when they are used

from dualcog_tasks._io.parallel import map_with_progress
from dualcog_tasks.errors import Problems, naming_errors

OFFICIAL_REPO = "Lozumi/UAV-DualCog"
OFFICIAL_REVISION = "b29cc248678386149c87100a94c961ccfb82d819"


class HubFiles:
    """The files of a dataset repository at one commit."""

    def __init__(self, repo: str, revision: str | None) -> None:
        self._repo = repo
        with naming_errors(f"cannot list {repo} on the Hugging Face Hub"):
            self.commit = str(hub.HfApi().dataset_info(repo, revision=revision).sha)
            self.names = sorted(hub.HfApi().list_repo_files(repo, repo_type="dataset", revision=self.commit))

    def fetch(self, names: Sequence[str], problems: Problems) -> dict[str, Path]:
        """Download the named files into the Hub's cache, and return their paths. Failures go to `problems`."""
        from huggingface_hub.utils.tqdm import disable_progress_bars

        if len(names) == 1:  # the client's own bar shows bytes, which suits one large file
            return map_with_progress(self._download, names, "Downloading", problems)
        with disable_progress_bars():
            return map_with_progress(self._download, names, "Downloading", problems, threads=8)

    def _download(self, name: str) -> Path:
        with naming_errors(f"{self._repo}/{name}: download failed (run the command again to resume)"):
            return Path(hub.hf_hub_download(self._repo, name, repo_type="dataset", revision=self.commit))
