"""Mounting, timing and printing, for all sections."""

import contextlib
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

STORHFS = os.path.abspath(os.environ.get("STORHFS", "build/storhfs"))
STORH_SRC = os.environ.get("STORH_SRC", "")
# In other locales ls spends most of its time collating, which hides the filesystem.
ENVIRONMENT = {**os.environ, "LC_ALL": "C"}


@dataclass
class Bench:
    work: Path
    rounds: int
    only: str = ""
    # First and repeat ratios to the flat directory, by task, at 100k records.
    reading: dict[str, tuple[float, float]] = field(default_factory=dict)

    def fresh(self, name: str) -> Path:
        path = self.work / name
        run(["rm", "-rf", "--one-file-system", path])
        path.mkdir()
        return path


def run(command: Sequence[str | Path]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT).stdout


def timed(command: Sequence[str | Path], allowed: Sequence[int] = (0,)) -> float:
    start = time.perf_counter()
    status = subprocess.run(command, stdout=subprocess.DEVNULL, env=ENVIRONMENT).returncode
    if status not in allowed:
        raise RuntimeError(f"{command} ended with status {status}")
    return time.perf_counter() - start


def clocked(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def storh(code: str, root: Path) -> str:
    prelude = """use Storh\\{DocPerFileStore, SegmentedLogStore}; $root = $argv[1];
        spl_autoload_register(fn($class) => require getenv('STORH_SRC') . '/src/' . substr($class, 6) . '.php');"""
    return run(["php", "-d", "memory_limit=-1", "-r", prelude + code, "--", root])


def storh_seconds(setup: str, measured: str, root: Path) -> float:
    return float(storh(f"{setup} $start = hrtime(true); {measured} echo (hrtime(true) - $start) / 1e9;", root))


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("gave up waiting")
        time.sleep(0.002)


@dataclass
class Mount:
    path: Path
    pid: int

    def stats(self) -> dict:
        return json.loads((self.path / ".storhfs/stats").read_text())

    def memory(self, key: str = "VmRSS") -> int:
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(key))

    def cpu_nanoseconds(self) -> int:
        return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{self.pid}/task").glob("*/schedstat"))


@contextlib.contextmanager
def serving(command: Sequence[str | Path], point: Path) -> Iterator[Mount]:
    point.mkdir(exist_ok=True)
    with subprocess.Popen(command) as daemon:
        try:
            wait_until(lambda: point.is_mount() or daemon.poll() is not None)
            yield Mount(point, daemon.pid)
        finally:
            if subprocess.run(["fusermount3", "-u", point]).returncode != 0:
                daemon.terminate()


@contextlib.contextmanager
def mounted(bench: Bench, root: Path, options: str = "") -> Iterator[Mount]:
    # At the same place, the mount would take over what this process held in the last round.
    point = Path(tempfile.mkdtemp(prefix="mnt-", dir=bench.work))
    with serving([STORHFS, "-f", root, point, "-o", f"log_level=warn,{options}"], point) as mount:
        yield mount
    point.rmdir()


def medians(rounds: int, measure: Callable[[], Sequence[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*(measure() for _ in range(rounds)))]


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms" if seconds >= 0.01 else f"{seconds * 1000:.2f} ms"
