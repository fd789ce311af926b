"""The tutorial goes from two prompts to a compiled table and figure, and the scores that it quotes are true."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from dualcog_tasks.analysis.baselines.models import baseline_replies
from dualcog_tasks.data.loading import load_data
from tests.support.commands import LONG, PATIENCE_S, dualcog, write_predictions

TUTORIAL = (Path(__file__).parents[1] / "docs/tutorial.md").read_text("utf-8")


def test_the_quoted_scores_are_those_of_the_sample(tmp_path):
    replies = baseline_replies("blind", load_data("sample", ["rel_position"]).items)
    printed = dualcog("score", write_predictions(tmp_path / "blind.jsonl", replies), "--data", "sample").stdout
    (quoted,) = re.findall(r"```text\n(.*?)```", TUTORIAL, re.DOTALL)
    assert [line for line in quoted.splitlines() if line.split() not in map(str.split, printed.splitlines())] == []


@LONG
def test_its_commands_run_as_written_with_a_stand_in_for_the_model(server, tmp_path):
    script = "\n".join(re.findall(r"```sh\n(.*?)```", TUTORIAL.partition("## 4. ")[2], re.DOTALL))
    script = re.sub(r'MODEL=".*"', f'MODEL="openai-api/local/mock --model-base-url {server.url}/v1"', script)
    has_tex = shutil.which("pdflatex")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "LOCAL_API_KEY": "x"}
    command = ["bash", "-ec", script if has_tex else script.replace("pdflatex", "test -f")]
    done = subprocess.run(command, cwd=tmp_path, env=env, input="", capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    assert [sum(word in str(body) for body in server.requests) for word in ("Image 1", "closely")] == [32, 16]
    assert "plain minus careful" in (tmp_path / "paper/tables/overall-difference-official.tex").read_text()
    assert all((tmp_path / path).is_file() for path in re.findall(r"\{(paper/.*)\}", TUTORIAL))
    assert (tmp_path / "paper/preview.pdf").is_file() or not has_tex
