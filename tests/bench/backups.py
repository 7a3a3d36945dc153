"""Incremental backups, restic and `storhfs restore`."""

import itertools
import json
import os
import shlex
import shutil
import statistics

from comfort import beside_application
from data import INDEXES, Data, documents, record
from harness import STORH_SRC, STORHFS, Bench, heading, medians, mounted, ms, row, run, timed
from writing import EDITS, indexed_store, storh_rate

COUNT = 100_000
CHANGED = 100


def own_copy(bench: Bench, count: int) -> Data:
    """Links to the shared records, which can be replaced without harm to other sections."""
    shared, top = documents(bench, count), bench.fresh("changing")
    (top / "root").mkdir()
    run(["cp", "-al", shared.root / "pages", top / "root"])
    run(["cp", "-al", shared.flat, top / "flat"])
    return Data(count, top / "root", top / "flat")


def change_some(data: Data, night: int, deletes: bool = False) -> None:
    for nth, number in enumerate(range(night, data.count, data.count // CHANGED)):
        if deletes and nth % 10 == 0:
            os.unlink(data.backing(number))
            os.unlink(data.flat / os.path.basename(data.backing(number)))
            continue
        for flat in (False, True):
            data.put(number, record(number, f"night-{night}"), flat)
    os.sync()


def peak_memory(command: list[str]) -> int:
    """Of the largest of the processes that it runs."""
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    if status != 0:
        raise RuntimeError(f"{command} has failed")
    return 1024 * usage.ru_maxrss


def compare_with_rsync(bench: Bench, count: int) -> None:
    data, copies, nights = own_copy(bench, count), bench.fresh("copies"), itertools.count()
    native = ["rsync", "-a", "--delete", f"{data.flat}/", str(copies / "flat")]
    title = f"A backup of {count:,} records, {CHANGED} of them changed or deleted"
    heading(title, "idle `rsync -a --delete`, flat", "`--incremental`", "ratio", "peak memory: daemon", "command or rsync")
    with mounted(bench, data.root) as mount:
        backup = [STORHFS, "backup", "--incremental", "bench", str(mount.path), str(copies / "mount"), "--delete"]

        def one_round() -> list[float]:
            change_some(data, next(nights), deletes=True)
            run(native)
            os.sync()
            theirs, ours = timed(native), timed(backup)
            return [theirs, ours, ours / theirs]

        run(native)
        command_memory = peak_memory(backup)
        theirs, ours, ratio = medians(max(bench.rounds, 5), one_round)
        row(ms(theirs), ms(ours), f"{ratio:.2f}", f"{mount.memory('VmHWM') / 1e6:.0f} MB", f"{command_memory / 1e6:.0f} MB")
    run(["diff", "-r", "--exclude=.collection.json", copies / "flat", copies / "mount/pages"])
    for name in ("changing", "copies"):
        bench.fresh(name)


def quiet_ledgers(bench: Bench) -> None:
    heading("`--incremental` of a log and a queue that have not changed", "records in each", "time")
    for count in (1, 20_000):
        root, copy = bench.fresh("ledgers"), bench.fresh("copies")
        rows = bench.work / "rows.jsonl"
        rows.write_bytes(b"".join(record(number) for number in range(count)))
        for engine in ("log", "queue"):
            run([STORHFS, "import", root, engine, rows, "--engine", engine])
        with mounted(bench, root) as mount:
            backup = [STORHFS, "backup", "--incremental", "bench", str(mount.path), str(copy), "--delete"]
            run(backup)
            os.sync()
            row(f"{count:,}", ms(statistics.median(timed(backup) for _ in range(max(bench.rounds, 5)))))


def backing_up(bench: Bench) -> None:
    compare_with_rsync(bench, COUNT)
    quiet_ledgers(bench)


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
    parent = ""  # restic finds it by the mount point, which differs here from one mount to the next.
    for night, name in enumerate(("first run", f"after {CHANGED} changes and a remount")):
        change_some(data, night)
        with mounted(bench, data.root) as mount:
            summary = json.loads(run([STORHFS, "backup", "--exec", f"{command} backup --json {parent} .", mount.path]).splitlines()[-1])
            parent = f"--parent {summary['snapshot_id']}"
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
