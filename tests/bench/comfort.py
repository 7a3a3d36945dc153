"""Searching, presentations and `storhfs update`."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from data import documents, nth_id, record, write
from harness import STORH_SRC, STORHFS, Bench, heading, medians, mounted, ms, row, run, timed
from live import lock_taker
from writing import indexed_store, storh_rate

COUNT = 100_000
UPDATED = 2000
SCHEMA = '"schema":{"type":"object","required":["slug"],"properties":{"status":{"enum":["live","draft"]},"body":{"type":"string"}}}'


def searching(bench: Bench) -> None:
    data = documents(bench, COUNT)
    heading("Searching 100k records", "", "`grep -rli`, flat", "first after mounting", "repeat", "ratio, first")
    for steps in (".search/PAGE-777", ".where/body/prefix/zzz"):

        def one_round() -> list[float]:
            flat = timed(["grep", "-rli", "PAGE-777", data.flat])
            with mounted(bench, data.root) as mount:
                first, repeat = (timed(["ls", mount.path / "pages" / steps]) for _ in range(2))
            return [flat, first, repeat, first / flat]

        one_round()
        *times, ratio = medians(max(bench.rounds, 7), one_round)
        row(f"`{steps}`", *map(ms, times), f"{ratio:.2f}")


def beside_application(bench: Bench, root: Path, command: Callable[[Path], Sequence[str | Path]]) -> tuple[float, float, int]:
    """The time of a command on the mount, the application's longest wait for the lock, and the daemon's peak memory."""
    os.sync()
    with mounted(bench, root) as mount, lock_taker(root) as longest_wait:
        seconds = timed(command(mount.path))
        return seconds, longest_wait(), mount.memory("VmHWM")


def update_beside_application(bench: Bench, root: Path, view: str) -> tuple[float, float, int]:
    return beside_application(bench, root, lambda mount: [STORHFS, "update", mount / "pages" / view, "--set", "status=draft"])


def updating(bench: Bench) -> None:
    if not STORH_SRC:
        print("\nupdate: skipped, since STORH_SRC names no storh checkout")
        return
    heading("`update` of 2,000 of 5k records with four indexes", "", "storh's `put()`", "storhfs", "times as fast", "the application's longest wait")
    for name, has_schema in (("no schema", False), ("with a schema", True)):
        waits = []

        def one_round() -> list[float]:
            theirs = UPDATED / storh_rate(indexed_store(bench, "indexed", 5000), range(UPDATED), "draft")
            root = indexed_store(bench, "indexed", 5000)
            if has_schema:
                with mounted(bench, root) as mount:
                    description = mount.path / "pages/.collection.json"
                    description.write_text(f"{description.read_text().rstrip()[:-1]},{SCHEMA}}}")
            ours, wait, _ = update_beside_application(bench, root, f".first/{UPDATED}")
            run([STORHFS, "verify", root])
            waits.append(wait)
            return [theirs, ours, theirs / ours]

        theirs, ours, ratio = medians(bench.rounds, one_round)
        row(name, ms(theirs), ms(ours), f"{ratio:.0f}", ms(max(waits)))


def updating_at_scale(bench: Bench) -> None:
    heading("`update` in 1M records", "", "time", "the application's longest wait", "the daemon's peak memory")
    plain = bench.fresh("plain-large")
    run(["cp", "-al", documents(bench, 1_000_000).root / "pages", plain])
    for name, make, view in (
        ("all of them, no indexes", lambda: plain, ""),
        ("2,000 of them, four indexes", lambda: indexed_store(bench, "plain-large", 1_000_000), f".first/{UPDATED}"),
    ):
        seconds, wait, memory = update_beside_application(bench, make(), view)
        row(name, f"{seconds:,.1f} s", ms(wait), f"{memory / 1e6:.0f} MB")


def bulk_commands(bench: Bench) -> None:
    changed = 8000
    numbers = range(2_000_000, 2_000_000 + changed)
    write(bench.work / "rows", b"".join(record(number) for number in numbers))
    files = bench.fresh("bulk-files")
    for number in numbers:
        write(files / f"{nth_id(number)}.jsonc", record(number))
    heading(f"Bulk commands on {changed:,} records, four indexes", "records", "command", "records a second", "the application's longest wait")
    for count in (10_000, 1_000_000):
        # Each change is undone, so the store serves the next run too.
        root = bench.work / f"bulk-{count}"
        if not root.exists():
            indexed_store(bench, root.name, count)
        with mounted(bench, root, "commit=batch") as mount:
            pages = mount.path / "pages"
            run(["ls", pages / ".first/1"])
            for name, command in (
                ("`update`", [STORHFS, "update", pages / f".first/{changed}", "--set", "status=draft"]),
                ("its `undo`", [STORHFS, "undo", pages]),
                ("`import`", [STORHFS, "import", pages, bench.work / "rows"]),
                ("its `undo`", [STORHFS, "undo", pages]),
                ("`cp` and `sync`", ["sh", "-ec", 'cp "$1"/* "$2"; sync "$2"', "sh", files, pages]),
                ("`rm` and `sync`", ["sh", "-ec", 'cd "$2"; ls "$1" | xargs rm; sync .', "sh", files, pages]),
                ("`restore`", [STORHFS, "restore", files, pages]),
                ("its `undo`", [STORHFS, "undo", pages]),
            ):
                os.sync()
                with lock_taker(root) as longest_wait:
                    seconds = timed(command)
                    row(f"{count:,}", name, f"{changed / seconds:,.0f}", ms(longest_wait()))
