"""What the history and the bases for merging cost."""

import contextlib
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from data import documents, nth_id, record, write
from harness import STORHFS, Bench, Mount, clocked, heading, medians, mounted, ms, row, run, timed

SAVES = 2000
RECORDS = 100_000
ENTRIES = 1_000_000


@contextlib.contextmanager
def both_mounts(bench: Bench, roots: Sequence[Path], off: str) -> Iterator[list[Mount]]:
    with mounted(bench, roots[0], off) as without, mounted(bench, roots[1]) as with_it:
        yield [without, with_it]


def in_turns(turns: int, seconds: Callable[[int, int], float]) -> list[float]:
    """The time of side 0, which has it off, that of side 1, and their ratio: each the median of the turns.

    Short turns in alternating order cancel most of the machine's noise."""
    numbers = iter(range(turns))

    def one_turn() -> list[float]:
        turn = next(numbers)
        taken = {side: seconds(side, turn) for side in (turn % 2, 1 - turn % 2)}
        return [taken[0], taken[1], taken[1] / taken[0]]

    return medians(turns, one_turn)


def costs(bench: Bench) -> None:
    def saving(first: int) -> list[float]:
        roots = [bench.fresh(name) for name in ("unrecorded", "recorded")]
        for root in roots:
            run(["cp", "-a", documents(bench, 5000).root / "pages", root])
        os.sync()
        with both_mounts(bench, roots, "history=0") as mounts:

            def fifty(side: int, turn: int) -> float:
                numbers = range(first + 50 * turn, first + 50 * turn + 50)
                files = [(f"{mounts[side].path}/pages/{nth_id(number)}.jsonc", record(number, "draft")) for number in numbers]
                return clocked(lambda: [write(path, content) for path, content in files]) / 50

            return in_turns(SAVES // 50, fifty)

    def importing() -> list[float]:
        roots = [bench.fresh(name) for name in ("unrecorded", "recorded")]
        for root in roots:
            (root / "pages/.storh/writers").mkdir(parents=True)
        with both_mounts(bench, roots, "history=0"):
            os.sync()

        def part(side: int, turn: int) -> float:
            rows = bench.work / "rows.jsonl"
            rows.write_bytes(b"".join(map(record, range(turn * RECORDS // 10, (turn + 1) * RECORDS // 10))))
            os.sync()
            return timed([STORHFS, "import", roots[side], "pages", rows])

        return in_turns(10, part)

    def searching() -> list[float]:
        with both_mounts(bench, [documents(bench, 20_000).root] * 2, "conflict=overwrite") as mounts:
            return in_turns(30, lambda side, _: timed(["grep", "-r", "nowhere", mounts[side].path / "pages"], (1,)))

    heading("History and merging", "", "turned off by", "off", "on", "ratio")
    for name, off, measure in (
        ("a durable save of a new record", "history=0", lambda: saving(5000)),
        ("a durable save over a record", "history=0", lambda: saving(0)),
        ("`import` of 10k records, no indexes", "history=0", importing),
        ("`grep -r` of 20k records", "conflict=overwrite", searching),
    ):
        without, with_it, ratio = medians(bench.rounds, measure)
        row(name, f"`{off}`", ms(without), ms(with_it), f"{ratio:.2f}")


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
