"""Saving and restoring, against storh's put() on the same disk."""

import os
from pathlib import Path

from data import INDEXES, documents, nth_id, record, write
from harness import STORH_SRC, STORHFS, Bench, clocked, heading, medians, mounted, row, run, storh_seconds

SAVES = 1000
EDITS = 300


def indexed_store(bench: Bench, name: str, count: int) -> Path:
    root = bench.fresh(name)
    run(["cp", "-a", documents(bench, count).root / "pages", root])
    with mounted(bench, root) as mount:
        (mount.path / "pages/.collection.json").write_text(INDEXES)
    os.sync()
    return root


def storh_rate(root: Path, numbers: range, status: str) -> float:
    (root / "input").write_bytes(b"".join(record(number, status) for number in numbers))
    setup = """$rows = array_map(fn($line) => json_decode($line, true), file("$root/input"));
               $store = new DocPerFileStore($root, 'pages');"""
    return len(numbers) / storh_seconds(setup, "foreach ($rows as $row) $store->put($row['data'], $row['id']);", root)


def storhfs_rate(bench: Bench, root: Path, numbers: range, status: str) -> float:
    with mounted(bench, root) as mount:
        files = [(f"{mount.path}/pages/{nth_id(number)}.jsonc", record(number, status)) for number in numbers]
        return len(numbers) / clocked(lambda: [write(path, content) for path, content in files])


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

    def plain_store() -> Path:
        root = bench.fresh("plain")
        run(["cp", "-a", documents(bench, 5000).root / "pages", root])
        os.sync()
        return root

    def both(make, numbers: range, status: str) -> list[float]:
        theirs = storh_rate(make(), numbers, status)
        ours = storhfs_rate(bench, make(), numbers, status)
        return [theirs, ours, ours / theirs]

    def indexed() -> Path:
        return indexed_store(bench, "indexed", 5000)

    heading("Writing: records a second", "", "storh", "storhfs", "ratio")
    for name, make, numbers, status in (
        ("a durable save of a new record, no indexes", plain_store, range(5000, 5000 + SAVES), "live"),
        ("a durable save over a record, no indexes", plain_store, range(SAVES), "draft"),
        ("an edit of one indexed field of four, at 5k", indexed, range(EDITS), "draft"),
    ):
        theirs, ours, ratio = medians(bench.rounds, lambda: both(make, numbers, status))
        row(name, f"{theirs:,.0f}", f"{ours:,.0f}", f"{ratio:.2f}")

    def restore() -> list[float]:
        theirs = storh_rate(indexed(), range(5000, 5000 + EDITS), "live")
        small, large = restore_seconds(bench, 10_000), restore_seconds(bench, 100_000)
        return [theirs, 100_000 / large, 100_000 / large / theirs, large / small]

    theirs, ours, ratio, growth = medians(bench.rounds, restore)
    row("`rsync` of 100k with `commit=batch`, against indexed inserts at 5k", f"{theirs:,.0f}", f"{ours:,.0f}", f"{ratio:.1f}")
    print(f"\nRestoring 100k takes {growth:.1f} times as long as restoring 10k.")
