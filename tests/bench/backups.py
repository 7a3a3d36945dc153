"""Incremental backups, restic and `storhfs restore`."""

import itertools
import json
import os
import shlex
import shutil
from pathlib import Path

from comfort import beside_application
from data import INDEXES, Data, documents, record
from harness import STORH_SRC, STORHFS, Bench, heading, medians, mounted, ms, row, run, timed
from writing import EDITS, indexed_store, storh_rate

BACKUP = Path(__file__).resolve().parents[2] / "mount-scripts/storhfs-backup"
COUNT = 100_000
CHANGED = 100


def own_copy(bench: Bench, count: int) -> Data:
    """Links to the shared records, which can be replaced without harm to other sections."""
    shared, top = documents(bench, count), bench.fresh("changing")
    (top / "root").mkdir()
    run(["cp", "-al", shared.root / "pages", top / "root"])
    run(["cp", "-al", shared.flat, top / "flat"])
    return Data(count, top / "root", top / "flat")


def change_some(data: Data, night: int) -> None:
    for number in range(night, data.count, data.count // CHANGED):
        for flat in (False, True):
            data.put(number, record(number, f"night-{night}"), flat)
    os.sync()


def compare_with_rsync(bench: Bench, count: int) -> None:
    data, copies, nights = own_copy(bench, count), bench.fresh("copies"), itertools.count()
    heading(f"A backup of {count:,} records, {CHANGED} of them changed", "`rsync -a --delete`, flat", "`--incremental`", "times as fast")
    with mounted(bench, data.root) as mount:

        def one_round() -> list[float]:
            change_some(data, next(nights))
            theirs = timed(["rsync", "-a", "--delete", f"{data.flat}/", copies / "flat"])
            os.sync()
            ours = timed([BACKUP, "--incremental", "bench", mount.path, copies / "mount", "--delete", "--quiet"])
            return [theirs, ours, theirs / ours]

        one_round()
        theirs, ours, ratio = medians(max(bench.rounds, 5), one_round)
    run(["diff", "-r", "--exclude=.collection.json", copies / "flat", copies / "mount/pages"])
    row(ms(theirs), ms(ours), f"{ratio:.1f}")
    for name in ("changing", "copies"):
        bench.fresh(name)


def backing_up(bench: Bench) -> None:
    compare_with_rsync(bench, COUNT)


def backing_up_at_scale(bench: Bench) -> None:
    compare_with_rsync(bench, 10 * COUNT)


def restic(bench: Bench) -> None:
    if not shutil.which("restic"):
        print("\nrestic: skipped, since it is not installed")
        return
    data, top = own_copy(bench, COUNT), bench.fresh("restic")
    command = shlex.join(["env", "RESTIC_PASSWORD=bench", "restic", "--repo", f"{top}/repo", "--cache-dir", f"{top}/cache"])
    run(["sh", "-c", f"{command} init"])
    heading(f"restic through `--exec`, {COUNT:,} records", "", "files that restic reads", "opens that reach the daemon", "restic's time")
    for night, name in enumerate(("first run", f"after {CHANGED} changes and a remount")):
        change_some(data, night)
        with mounted(bench, data.root) as mount:
            summary = json.loads(run([BACKUP, "--exec", f"{command} backup --json .", mount.path]).splitlines()[-1])
            row(name, f"{summary['files_new'] + summary['files_changed']:,}", f"{mount.stats()['requests']['open']:,}", ms(summary["total_duration"]))


def restoring(bench: Bench) -> None:
    if not STORH_SRC:
        print("\nrestore: skipped, since STORH_SRC names no storh checkout")
        return
    backup = bench.fresh("backup")
    run(["cp", "-al", documents(bench, COUNT).flat, backup / "pages"])
    (backup / "pages/.collection.json").write_text(INDEXES)

    def into_new_root() -> list[float]:
        theirs = storh_rate(indexed_store(bench, "indexed", 5000), range(5000, 5000 + EDITS), "live")
        root = bench.fresh("restored")
        os.sync()
        ours = COUNT / timed([STORHFS, "restore", backup, root])
        run([STORHFS, "verify", root])
        return [theirs, ours, ours / theirs]

    heading("`restore` of 100k indexed records into a new root: records a second", "storh's indexed inserts at 5k", "storhfs", "ratio")
    theirs, ours, ratio = medians(bench.rounds, into_new_root)
    row(f"{theirs:,.0f}", f"{ours:,.0f}", f"{ratio:.1f}")

    root = bench.work / "restored"
    with mounted(bench, root) as mount:
        run([STORHFS, "update", mount.path / "pages/.first/20000", "--set", "status=draft"])
    heading("`restore` of 20k changed records of those 100k, beside the application", "time", "the application's longest wait", "the daemon's peak memory")
    seconds, wait, memory = beside_application(bench, root, lambda mount: [STORHFS, "restore", backup, mount, "--delete"])
    run([STORHFS, "verify", root])
    row(ms(seconds), ms(wait), f"{memory / 1e6:.0f} MB")
