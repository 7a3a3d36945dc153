"""Saving and restoring, against storh's put() on the same disk."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from data import INDEXES, documents, nth_id, record, write
from harness import STORH_SRC, STORHFS, Bench, clocked, heading, medians, mounted, ms, row, run, storh_seconds
from live import lock_taker

STORED = 5000
TURNS = 10
EDITS = 300


def plain_store(bench: Bench, name: str, count: int) -> Path:
    root = bench.fresh(name)
    run(["cp", "-a", documents(bench, count).root / "pages", root])
    os.sync()
    return root


def indexed_store(bench: Bench, name: str, count: int) -> Path:
    root = plain_store(bench, name, count)
    with mounted(bench, root) as mount:
        (mount.path / "pages/.collection.json").write_text(INDEXES)
    os.sync()
    return root


def storh_rate(root: Path, numbers: range, status: str) -> float:
    (root / "input").write_bytes(b"".join(record(number, status) for number in numbers))
    setup = """$rows = array_map(fn($line) => json_decode($line, true), file("$root/input"));
               $store = new DocPerFileStore($root, 'pages');"""
    return len(numbers) / storh_seconds(setup, "foreach ($rows as $row) $store->put($row['data'], $row['id']);", root)


def save_all(pages: Path, numbers: Sequence[int]) -> None:
    for number in numbers:
        write(f"{pages}/{nth_id(number)}.jsonc", record(number, "draft"))


def saving_rates(bench: Bench, make: Callable[[Bench, str, int], Path], first: int, writers: int) -> list[float]:
    """storh's rate, ours, and their ratio. The sides take short turns, since the disk's speed drifts.

    storh has one writer however many we have: its lock lets only one work at a time."""
    theirs, ours = make(bench, "theirs", STORED), make(bench, "ours", STORED)
    size = 100 if writers == 1 else 50 * writers
    starts = iter(range(first, first + TURNS * size, size))
    with mounted(bench, ours) as mount, multiprocessing.Pool(writers) as pool:

        def one_turn() -> list[float]:
            start = next(starts)
            numbers = range(start, start + size)
            their_rate = storh_rate(theirs, numbers[: 30 if make is indexed_store else 100], "draft")
            shares = [(mount.path / "pages", numbers[writer::writers]) for writer in range(writers)]
            our_rate = size / clocked(lambda: pool.starmap(save_all, shares, 1))
            return [their_rate, our_rate, our_rate / their_rate]

        return medians(TURNS, one_turn)


def longest_wait_beside(bench: Bench, writers: int) -> list[float]:
    root = plain_store(bench, "ours", STORED)
    with mounted(bench, root) as mount, multiprocessing.Pool(writers) as pool, lock_taker(root) as longest_wait:
        pool.starmap(save_all, [(mount.path / "pages", range(first, STORED, writers)) for first in range(writers)], 1)
        return [longest_wait()]


def restore_seconds(bench: Bench, count: int) -> float:
    backup = documents(bench, count).flat
    root = bench.fresh("restored")
    os.sync()
    with mounted(bench, root, "commit=batch") as mount:
        pages = mount.path / "pages"
        pages.mkdir()
        (pages / ".collection.json").write_text(INDEXES)
        seconds = clocked(lambda: [run(["rsync", "-a", f"{backup}/", pages]), run(["sync", mount.path])])
    run([STORHFS, "verify", root])
    return seconds


def writing(bench: Bench) -> None:
    if not STORH_SRC:
        print("\nwriting: skipped, since STORH_SRC names no storh checkout")
        return

    heading("Writing: records a second", "", "writers", "storh", "storhfs", "ratio")
    for name, make, first in (
        ("a durable save of a new record, no indexes", plain_store, STORED),
        ("a durable save over a record, no indexes", plain_store, 0),
        ("an edit of one indexed field of four, at 5k", indexed_store, 0),
    ):
        for writers in (1, 8):
            theirs, ours, ratio = medians(bench.rounds, lambda: saving_rates(bench, make, first, writers))
            row(name, writers, f"{theirs:,.0f}", f"{ours:,.0f}", f"{ratio:.2f}")

    def restore() -> list[float]:
        theirs = storh_rate(indexed_store(bench, "theirs", STORED), range(STORED, STORED + EDITS), "live")
        small, large = restore_seconds(bench, 10_000), restore_seconds(bench, 100_000)
        return [theirs, 100_000 / large, 100_000 / large / theirs, large / small]

    theirs, ours, ratio, growth = medians(bench.rounds, restore)
    row("`rsync` of 100k with `commit=batch`, against indexed inserts at 5k", 1, f"{theirs:,.0f}", f"{ours:,.0f}", f"{ratio:.1f}")
    print(f"\nRestoring 100k takes {growth:.1f} times as long as restoring 10k.")
    print(f"Beside eight writers, the application waits {ms(medians(bench.rounds, lambda: longest_wait_beside(bench, 8))[0])} at most.")
