"""Listing and scanning, against the same files in one directory."""

import contextlib
import os
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from data import Data, documents
from harness import Bench, heading, medians, mounted, ms, row, run, serving, timed

Side = Callable[[], contextlib.AbstractContextManager[Path]]


@dataclass
class Task:
    name: str
    command: Callable[[Path, Path], Sequence[str | Path]]  # From the directory, and the place for a copy.
    options: str = ""
    copies: bool = False
    needs_copy: bool = False
    status: int = 0
    follows_ls: bool = False

    def seconds(self, directory: Path, copy: Path) -> float:
        if self.copies:
            run(["rm", "-rf", copy])
        return timed(self.command(directory, copy), allowed=(self.status,))


def rsync(directory: Path, copy: Path) -> Sequence[str | Path]:
    return ["rsync", "-a", f"{directory}/", copy]


# Both find nothing, and so read everything.
def grep(directory: Path, _copy: Path) -> Sequence[str | Path]:
    return ["grep", "-r", "no such text", directory]


def ripgrep(directory: Path, _copy: Path) -> Sequence[str | Path]:
    return ["rg", "--no-config", "no such text", directory]


LS = Task("`ls`", lambda directory, _: ["ls", directory])
LS_L = Task("`ls -l`", lambda directory, _: ["ls", "-l", directory])
FIND = Task("`find -size +0`", lambda directory, _: ["find", directory, "-size", "+0"])
GLOB = Task("a shell glob, `*.jsonc`", lambda directory, _: ["bash", "-c", 'set -- "$0"/*.jsonc', directory])
IDLE_RSYNC = Task("`rsync -a`, nothing to do", rsync, needs_copy=True)
TASKS = [
    LS,
    GLOB,
    LS_L,
    FIND,
    IDLE_RSYNC,
    Task("`ls -l` after an `ls`", LS_L.command, follows_ls=True),
    Task("`find -size +0` after an `ls`", FIND.command, follows_ls=True),
    Task("`rsync -a`, full", rsync, copies=True),
    Task("`grep -r`", grep, status=1),
    Task("`rg`", ripgrep, status=1),
    Task("`cat *`", lambda directory, _: ["bash", "-c", 'cd "$0" && printf "%s\\0" * | xargs -0 cat', directory]),
    Task("`grep -r` with `zero_open`", grep, options="ro,zero_open", status=1),
    Task("`rg` with `zero_open`", ripgrep, options="ro,zero_open", status=1),
]


@contextlib.contextmanager
def through_storhfs(bench: Bench, data: Data, options: str = "") -> Iterator[Path]:
    with mounted(bench, data.root, options) as mount:
        yield mount.path / "pages"


@contextlib.contextmanager
def through_mergerfs(bench: Bench, branches: Path) -> Iterator[Path]:
    options = "use_ino,cache.files=full,cache.readdir=true,xattr=nosys,security_capability=false"
    options += "".join(f",cache.{what}=86400" for what in ("attr", "entry", "negative_entry", "statfs"))
    buckets = ":".join(sorted(map(str, branches.iterdir())))
    point = bench.work / "mergerfs"
    with serving(["mergerfs", "-f", "-o", options, buckets, point], point):
        yield point


@contextlib.contextmanager
def place_for_copies() -> Iterator[Path]:
    """In memory, or the time of a copy would be that of the disk it goes to."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as path:
        yield Path(path)


def compare(bench: Bench, task: Task, data: Data, sides: Sequence[Side]) -> list[float]:
    """The flat directory's time, then each side's first and repeat time as ratios to it in the same round."""
    with place_for_copies() as copies:
        if task.needs_copy:
            for number, side in enumerate([lambda: contextlib.nullcontext(data.flat), *sides]):
                with side() as directory:
                    task.seconds(directory, copies / str(number))

        def one_round() -> list[float]:
            task.seconds(data.flat, copies / "0")  # Warms the caches.
            flat = [task.seconds(data.flat, copies / "0")]
            times = []
            for number, side in enumerate(sides, 1):
                with side() as directory:
                    if task.follows_ls:
                        LS.seconds(directory, copies)
                    times += [task.seconds(directory, copies / str(number)) for _ in range(2)]
            flat.append(task.seconds(data.flat, copies / "0"))
            return [statistics.mean(flat), *(time / statistics.mean(flat) for time in times)]

        return medians(bench.rounds, one_round)


def pairs(ratios: Sequence[float]) -> list[str]:
    return [f"{first:.2f} / {repeat:.2f}" for first, repeat in zip(ratios[::2], ratios[1::2])]


def reading(bench: Bench) -> None:
    data = documents(bench, 100_000)
    heading("Reading 100k records: time as a ratio to the flat directory, first run / repeat", "", "flat", "storhfs", "sharded tree")
    for task in (each for each in TASKS if bench.only in each.name):
        sides: list[Side] = [
            lambda options=task.options: through_storhfs(bench, data, options),
            lambda: contextlib.nullcontext(data.root / "pages/data"),
        ]
        if task.command not in (FIND.command, rsync, grep, ripgrep):
            sides.pop()  # That would list the buckets, not the records.
        flat, *ratios = compare(bench, task, data, sides)
        bench.reading[task.name] = (ratios[0], ratios[1])
        row(task.name, ms(flat), pairs(ratios)[0], f"{ratios[3]:.2f}" if len(sides) > 1 else "")


def against_mergerfs(bench: Bench) -> None:
    data = documents(bench, 10_000)
    # Buckets of its own: it leaves a million negative dentries in them, which would slow the other side down.
    branches = bench.fresh("branches")
    run(["cp", "-al", f"{data.root}/pages/data/.", branches])
    heading("Reading 10k records: first run / repeat", "", "flat", "storhfs", "mergerfs")
    for task in (each for each in TASKS if not each.options):
        sides: list[Side] = [lambda: through_storhfs(bench, data), lambda: through_mergerfs(bench, branches)]
        flat, *ratios = compare(bench, task, data, sides)
        row(task.name, ms(flat), *pairs(ratios))
