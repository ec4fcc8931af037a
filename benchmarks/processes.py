"""Timing a job, or a contender as a whole process from start to exit."""

import json
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    megabytes: float
    auc: float


def timed(script: str, *arguments: object) -> Run:
    """The script prints its hold-out AUC last. Memory is its own peak resident size."""
    # Both contenders may cache bytecode, as they would once installed.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, str(Path(__file__).with_name(script)), *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{script} failed")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024, json.loads(output.split()[-1]))


def best_seconds(job: Callable[[], object], runs: int = 3) -> float:
    return min(timeit.repeat(job, number=1, repeat=runs))


def compared(label: str, ours: Run, peer: Run) -> str:
    cells = [
        label,
        *(f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB" for run in (ours, peer)),
        f"{peer.seconds / ours.seconds:.1f}x",
        *(f"{run.auc:.4f}" for run in (ours, peer)),
    ]
    return f"| {' | '.join(cells)} |"


HEADER = (
    "| Table | scorecraft-sql | optbinning | Speed-up | Our AUC | Its AUC |\n" + "|---" * 6 + "|"
)
