"""Timing a job, or a contender as a whole process from start to exit."""

import json
import os
import resource
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterable
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

CAP_BYTES = 4 * 2**30
COMMAND = ("-m", "scorecraft_sql")


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """Its peak resident size."""
    output: str

    @property
    def facts(self) -> dict:
        """What a contender prints last, as JSON."""
        return json.loads(self.output.splitlines()[-1])

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def timed(*arguments: object, capped: bool = False, exit_codes: Iterable[int] = (0,)) -> Run:
    """Run Python in this folder. If `capped`, its data may take CAP_BYTES at most."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))

    # Both contenders may cache bytecode, as they would once installed.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=Path(__file__).parent,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=cap if capped else None,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in exit_codes:
        sys.exit(f"{arguments}: {output}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def best_seconds(job: Callable[[], object], runs: int = 3) -> float:
    return min(timeit.repeat(job, number=1, repeat=runs))


def elsewhere(job: Callable[..., None], *arguments: object) -> None:
    """In a process of its own, because a child's peak memory starts from its parent's."""
    process = get_context("fork").Process(target=job, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(process.exitcode)


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def header(*cells: object) -> str:
    return f"{row(*cells)}\n{'|---' * len(cells)}|"
