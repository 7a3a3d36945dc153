"""What the history and the bases for merging cost."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from data import documents, nth_id, record, write
from harness import STORHFS, Bench, clocked, heading, medians, mounted, ms, row, run, timed

SAVES = 1000
IMPORTED = 20_000
RECORDS = 100_000
ENTRIES = 1_000_000


def compare(bench: Bench, name: str, off: str, seconds: Callable[[str], float]) -> None:
    """Off, on, on and off, so that a machine that is getting slower favours neither."""

    def one_round() -> list[float]:
        first, second, third, fourth = seconds(off), seconds(""), seconds(""), seconds(off)
        return [(first + fourth) / 2, (second + third) / 2, (second + third) / (first + fourth)]

    without, with_it, ratio = medians(bench.rounds, one_round)
    row(name, f"`{off}`", ms(without), ms(with_it), f"{ratio:.2f}")


def costs(bench: Bench) -> None:
    def saving(numbers: range) -> Callable[[str], float]:
        def seconds(options: str) -> float:
            root = bench.fresh("recorded")
            run(["cp", "-a", documents(bench, 5000).root / "pages", root])
            os.sync()
            with mounted(bench, root, options) as mount:
                files = [(f"{mount.path}/pages/{nth_id(number)}.jsonc", record(number, "draft")) for number in numbers]
                return clocked(lambda: [write(path, content) for path, content in files]) / len(files)

        return seconds

    rows = bench.work / "rows.jsonl"
    rows.write_bytes(b"".join(map(record, range(IMPORTED))))

    def importing(options: str) -> float:
        root = bench.fresh("recorded")
        (root / "pages/.storh/writers").mkdir(parents=True)
        with mounted(bench, root, options):
            os.sync()
        return timed([STORHFS, "import", root, "pages", rows])

    def searching(options: str) -> float:
        with mounted(bench, documents(bench, RECORDS).root, options) as mount:
            return sum(timed(["grep", "-r", "nowhere", mount.path / "pages"], (1,)) for _ in range(2))

    heading("History and merging", "", "turned off by", "off", "on", "ratio")
    compare(bench, "a durable save of a new record", "history=0", saving(range(5000, 5000 + SAVES)))
    compare(bench, "a durable save over a record", "history=0", saving(range(SAVES)))
    compare(bench, f"`import` of {IMPORTED // 1000}k records, no indexes", "history=0", importing)
    compare(bench, "`grep -r` of 100k, first and repeat together", "conflict=overwrite", searching)


def long_history(bench: Bench) -> Path:
    """Every record has an entry from each of ten imports."""
    root = bench.work / "long-history"
    if (root / "complete").exists():
        return root
    (bench.fresh(root.name) / "pages/.storh/writers").mkdir(parents=True)
    with mounted(bench, root, "history_size=4G"):
        rows = bench.work / "rows.jsonl"
        for number in range(ENTRIES // RECORDS):
            rows.write_bytes(b"".join(record(each, f"s{number}") for each in range(RECORDS)))
            run([STORHFS, "import", root, "pages", rows])
    (root / "complete").touch()
    return root


def at_scale(bench: Bench) -> None:
    root = long_history(bench)
    os.sync()

    def mounting(store: Path) -> float:
        start = time.perf_counter()
        with mounted(bench, store) as mount:
            os.stat(mount.path / "pages")
            return time.perf_counter() - start

    def one_round() -> list[float]:
        with mounted(bench, root) as mount:
            pages = mount.path / "pages"
            looking = timed([STORHFS, "history", pages / f"{nth_id(7)}.jsonc", "--diff"])
            run(["sed", "-i", "s/page-/leaf-/", *(pages / f"{nth_id(number)}.jsonc" for number in range(100))])
            return [looking, timed([STORHFS, "undo", pages]), mount.memory("VmHWM")]

    chapters = root / ".storhfs/history"
    with_history = medians(9, lambda: [mounting(root)])[0]
    shutil.move(chapters, bench.work / "aside")
    without_history = medians(9, lambda: [mounting(root)])[0]
    shutil.move(bench.work / "aside", chapters)
    looking, undoing, memory = medians(bench.rounds, one_round)
    heading("With 1M entries in one collection's history", "", "")
    row("`history --diff` of one record", ms(looking))
    row("`undo` of the last operation, which changed 100 records", ms(undoing))
    row("the daemon's peak memory after both", f"{memory / 1e6:.0f} MB")
    row("mounting; and with no history", f"{ms(with_history)}; {ms(without_history)}")


def history(bench: Bench) -> None:
    costs(bench)
    at_scale(bench)
