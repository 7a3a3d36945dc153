"""Reading while the application writes, and the cost of doing nothing."""

import contextlib
import fcntl
import multiprocessing
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from data import Data, documents, nth_id, record
from harness import Bench, clocked, heading, medians, mounted, ms, row, run
from reading import IDLE_RSYNC, LS_L, place_for_copies


@contextlib.contextmanager
def beside(work: Callable[[], None]) -> Iterator[None]:
    process = multiprocessing.Process(target=work)
    process.start()
    try:
        yield
    finally:
        process.terminate()
        process.join()


@contextlib.contextmanager
def lock_taker(root: Path) -> Iterator[Callable[[], float]]:
    """An application that takes the lock every 5 ms. What it yields tells its longest wait so far."""
    longest = multiprocessing.Value("d", 0.0, lock=False)

    def take() -> None:
        with open(root / "pages/.storh/write.lock", "a") as lock:
            while True:
                longest.value = max(longest.value, clocked(lambda: fcntl.flock(lock, fcntl.LOCK_EX)))
                fcntl.flock(lock, fcntl.LOCK_UN)
                time.sleep(0.005)

    with beside(take):
        yield lambda: longest.value


@contextlib.contextmanager
def application(data: Data, flat: bool = False) -> Iterator[None]:
    """100 writes a second: every other one replaces a record, and the rest add one."""

    def write() -> None:
        start = time.monotonic()
        for count, number in enumerate(data.random_numbers()):
            number = number if count % 2 else data.count + count
            data.put(number, record(number), flat)
            time.sleep(max(0.0, start + count / 100 - time.monotonic()))

    try:
        with beside(write):
            yield
    finally:
        number = data.count
        while os.path.exists(path := f"{data.flat}/{nth_id(number)}.jsonc" if flat else data.backing(number)):
            os.unlink(path)
            number += 2


def delays(data: Data, directory: Path) -> list[float]:
    """From the application's rename until stat through the mount shows the new size."""
    found = []
    for _, number in zip(range(1000), data.random_numbers()):
        shown = f"{directory}/{nth_id(number)}.jsonc"
        size = os.stat(shown).st_size
        data.put(number, record(number, "live" if size != len(record(number)) else "draft"))
        start = time.perf_counter()
        while os.stat(shown).st_size == size:
            os.sched_yield()
        found.append(time.perf_counter() - start)
        time.sleep(0.003)
    return found


def live(bench: Bench) -> None:
    data = documents(bench, 100_000)
    heading("100k records under 100 writes a second: repeat time as a ratio to the flat directory", "", "flat", "storhfs")
    with mounted(bench, data.root) as mount, place_for_copies() as copies:
        pages = mount.path / "pages"
        for task in (LS_L, IDLE_RSYNC):

            def one_side(directory: Path, flat: bool) -> float:
                task.seconds(directory, copies / str(flat))
                with application(data, flat):
                    return task.seconds(directory, copies / str(flat))

            def one_round() -> list[float]:
                flat = one_side(data.flat, True)
                return [flat, one_side(pages, False) / flat]

            flat, ratio = medians(bench.rounds, one_round)
            row(task.name, ms(flat), f"{ratio:.2f}")

        heading("Delay until an outside change shows, of 1000", "", "median", "p99")
        for name, scan in (("idle", None), ("during `ls -l`", ["ls", "-l"]), ("during `grep -r`", ["grep", "-r", "zzz"])):

            def scan_for_ever() -> None:
                while scan:
                    subprocess.run([*scan, pages], stdout=subprocess.DEVNULL)

            with beside(scan_for_ever):
                found = delays(data, pages)
            row(name, ms(statistics.median(found)), ms(statistics.quantiles(found, n=100)[98]))
            run(["sleep", "3"])  # The last scan outlives the process that started it.

        run(["sleep", "6"])
        before = mount.cpu_nanoseconds()
        run(["sleep", "5"])
        print(f"\nCPU time of the idle mount in 5 s: {(mount.cpu_nanoseconds() - before) / 1e6:.2f} ms")
