"""CPU time per item, peak memory and log size of our tasks beside a bare task of the same host."""

import argparse
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.bare import write_bare_task
from benchmarks.workload import instant_server, write_workload
from dualcog_tasks.data.item import DEFAULT_FRAMES
from dualcog_tasks.tasks import TASKS


@dataclass
class Cost:
    cpu_s: float
    peak_mb: float
    log_mb: float
    sent_mb: float


def measure(host: str, ours: bool, tasks: list[str], limit: int, folder: Path, frames: int) -> Cost:
    logs, programs = folder / f"logs-{host}-{ours}", Path(sys.executable).parent
    with instant_server() as server:
        if host == "inspect":
            names = [f"dualcog_tasks/{task}" if ours else f"bare_{task}.py" for task in tasks]
            command = [programs / "inspect", "eval", *names, "--model", "openai-api/local/m", "--log-dir", logs]
            command += [
                "--display",
                "plain",
                "--max-connections",
                "10",
                f"-Tframes={frames}" if ours else "--no-log-images",
            ]
        else:
            names = [f"uav_dualcog_{task}" if ours else f"bare_{task}" for task in tasks]
            command = [programs / "lmms-eval", "--tasks", ",".join(names), "--model", "openai", "--log_samples"]
            command += ["--model_args", f"model=m,base_url={server.url}/v1,api_key=x,num_concurrent=10"]
            command += ["--output_path", logs, "--include_path", folder / "lmms"]
        env = os.environ | {
            "DUALCOG_FRAMES": str(frames),
            "LOCAL_API_KEY": "x",
            "LOCAL_BASE_URL": f"{server.url}/v1",
            "LMMS_IMAGE_ENCODE_FORMAT": "JPEG",
        }
        with (folder / f"{logs.name}.txt").open("w") as output:
            process = subprocess.Popen(
                [*command, "--limit", str(limit)], cwd=folder, env=env, stdout=output, stderr=output
            )
            usage = os.wait4(process.pid, 0)[2]
        if server.requests != limit * len(tasks):
            sys.exit(f"{host} sent {server.requests} requests; see {logs}.txt")
    log_mb = sum(path.stat().st_size for path in logs.rglob("*") if path.is_file()) / 1e6
    shutil.rmtree(logs)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, log_mb, server.bytes / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="scratch space; a second run reuses its data")
    parser.add_argument("--items", type=int, default=1024, help="for each task")
    parser.add_argument("--hosts", nargs="+", default=["inspect", "lmms"])
    parser.add_argument("--tasks", nargs="+", default=list(TASKS))
    parser.add_argument("--frames", type=int, default=DEFAULT_FRAMES)
    options = parser.parse_args()
    folder = (options.folder / f"{options.items}-{options.frames}").absolute()
    if not (folder / "ready").exists():
        write_workload(folder / "uav-dualcog", options.items)
        for task in TASKS:
            write_bare_task(folder, task, folder / "uav-dualcog", options.frames)
        (folder / "ready").touch()
    print(f"{options.items} items each of {', '.join(options.tasks)}")
    for host in options.hosts:
        # The bare task on one item is the host's start-up. Our own start-up counts against us.
        # Each pair runs at the same time, so that a busy machine slows both alike.
        with ThreadPoolExecutor(2) as pool:
            run = partial(pool.submit, measure, host, tasks=options.tasks, folder=folder, frames=options.frames)
            start_up = run(False, limit=1).result().cpu_s
            bare, ours = (job.result() for job in [run(side, limit=options.items) for side in (False, True)])
        bare_ms, our_ms = (
            1000 * (cost.cpu_s - start_up) / (options.items - 1) / len(options.tasks) for cost in (bare, ours)
        )
        print(f"{host}: {our_ms:.1f} ms an item against {bare_ms:.1f} ms bare = {our_ms / bare_ms:.2f}x")
        print(
            f"  peak {ours.peak_mb:.0f} MB against {bare.peak_mb:.0f} MB; logs {ours.log_mb:.1f} MB against "
            f"{bare.log_mb:.1f} MB"
        )
        print(f"  sent {ours.sent_mb:.1f} MB against {bare.sent_mb:.1f} MB", flush=True)


if __name__ == "__main__":
    main()
