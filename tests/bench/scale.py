"""A million records, as documents and in a log."""

import os
import shutil
from pathlib import Path

from data import documents
from harness import STORH_SRC, Bench, clocked, heading, medians, mounted, ms, row, run, storh, storh_seconds, timed, wait_until
from reading import FIND, IDLE_RSYNC, LS_L, compare, pairs, through_storhfs

MILLION = 1_000_000


def first_record(directory: Path) -> None:
    with os.scandir(directory) as entries:
        next(entry for entry in entries if entry.name.endswith(".jsonc"))


def scale(bench: Bench) -> None:
    data = documents(bench, MILLION)
    heading("Reading 1M records: first run / repeat", "", "flat", "storhfs", "as a ratio to that at 100k")
    for task in (LS_L, FIND, IDLE_RSYNC):
        flat, *ratios = compare(bench, task, data, [lambda: through_storhfs(bench, data)])
        growth = [now / before for now, before in zip(ratios, bench.reading.get(task.name, ()))]
        row(task.name, ms(flat), *pairs(ratios), *pairs(growth))

    def first_entry() -> list[float]:
        flat = timed(["ls", "-f", data.flat])
        with mounted(bench, data.root) as mount:
            seconds = clocked(lambda: first_record(mount.path / "pages"))
        return [seconds, seconds / flat]

    seconds, ratio = medians(bench.rounds, first_entry)
    print(f"\nThe first record arrives after {ms(seconds)}: {ratio:.2f} of the time of a native `ls -f`.")

    with mounted(bench, data.root) as mount:
        timed(["ls", "-l", mount.path / "pages"])
        print(f"With {mount.stats()['nodes']:,} nodes the daemon peaks at {mount.memory('VmHWM') / 1e6:.0f} MB.")
        if os.geteuid() == 0:
            # This makes the kernel forget what it is not using, on this mount alone.
            run(["mount", "-i", "-o", "remount", mount.path])
            wait_until(lambda: mount.stats()["nodes"] < 100)
            run(["sleep", "3"])
            print(f"Once the kernel has forgotten them it has {mount.memory() / 1e6:.0f} MB.")


def log(bench: Bench) -> None:
    if not STORH_SRC or not shutil.which("php"):
        print("\nlog: skipped, since STORH_SRC names no storh checkout")
        return
    root = bench.work / "log"
    if not (root / "complete").exists():
        storh(
            """$records = (function () { for ($n = 0; $n < 1000000; $n++) yield ['n' => $n, 'body' => str_repeat('x', 130 + $n * 7919 % 400)]; })();
               (new SegmentedLogStore($root, 'events'))->appendStream($records);""",
            bench.fresh("log"),
        )
        (root / "complete").touch()

    def one_round() -> list[float]:
        theirs = storh_seconds("", "$log = new SegmentedLogStore($root, 'events');", root)
        with mounted(bench, root) as mount:
            empty = mount.memory()
            ours = clocked(lambda: first_record(mount.path / "events"))
            listed = run(["ls", mount.path / "events"]).count("\n")
            return [theirs, ours, theirs / ours, (mount.memory("VmHWM") - empty) / listed]

    theirs, ours, ratio, size = medians(bench.rounds, one_round)
    heading("Opening a log of 1M records", "storh", "storhfs", "times as fast", "bytes a record, after `ls`")
    row(ms(theirs), ms(ours), f"{ratio:.1f}", f"{size:.0f}")
