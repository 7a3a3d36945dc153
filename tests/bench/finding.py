"""Views, snapshots and the maintenance commands, at 100k indexed records."""

import fcntl
import multiprocessing
import shutil
import time
from pathlib import Path

from data import documents, record
from harness import STORH_SRC, STORHFS, Bench, clocked, heading, medians, mounted, ms, row, run, storh_seconds, timed
from live import beside
from writing import EDITS, indexed_store, storh_rate

COUNT = 100_000
OPEN = "$store = new DocPerFileStore($root, 'pages');"


def large_store(bench: Bench) -> Path:
    root = bench.work / "indexed-large"
    if not (root / "complete").exists():
        indexed_store(bench, root.name, COUNT)
        (root / "complete").touch()
    return root


def views(bench: Bench) -> None:
    root = large_store(bench)
    heading("Views of 100k indexed records", "", "storh", "first after mounting", "repeat", "times as fast as storh, first")
    for steps, query in (
        (".by/slug/page-777", "where('slug')->eq('page-777')"),
        (".last/10", "orderBy('id', 'desc')->limit(10)"),
        (".by/kind/k1/.last/10", "where('kind')->eq('k1')->orderBy('id', 'desc')->limit(10)"),
        (".where/publishedAt/gte/99000", "where('publishedAt')->gte(99000)"),
        (".where/body/prefix/zzz", "where('body')->prefix('zzz')"),
    ):

        def one_round() -> list[float]:
            theirs = storh_seconds(OPEN, f"$store->query()->{query}->get();", root) if STORH_SRC else float("nan")
            with mounted(bench, root) as mount:
                first, repeat = (timed(["ls", mount.path / "pages" / steps]) for _ in range(2))
            return [theirs, first, repeat, theirs / first]

        one_round()
        *times, ratio = medians(bench.rounds, one_round)
        row(f"`{steps}`", *map(ms, times), f"{ratio:.1f}")

    with mounted(bench, root) as mount:
        timed(["cat", mount.path / "pages/.count"])
        before = mount.memory("VmHWM")
        seconds = timed(["cat", mount.path / "pages/.export.jsonl"])
        print(f"\n`.export.jsonl` takes {ms(seconds)} and {(mount.memory('VmHWM') - before) / 1e6:.0f} MB more in the daemon.")


def snapshots(bench: Bench) -> None:
    data = documents(bench, COUNT)
    longest = multiprocessing.Value("d", 0.0, lock=False)

    def application() -> None:
        with open(data.root / "pages/.storh/write.lock", "a") as lock:
            start = time.monotonic()
            for count, number in enumerate(data.random_numbers()):
                longest.value = max(longest.value, clocked(lambda: fcntl.flock(lock, fcntl.LOCK_EX)))
                data.put(number, record(number))
                fcntl.flock(lock, fcntl.LOCK_UN)
                time.sleep(max(0.0, start + count / 100 - time.monotonic()))

    with mounted(bench, data.root) as mount, beside(application):
        snapshot = mount.path / ".snapshots/bench"
        taking, dropping = medians(max(bench.rounds, 5), lambda: [clocked(snapshot.mkdir), clocked(snapshot.rmdir)])
    heading("A snapshot of 100k records under 100 writes a second", "mkdir", "rmdir", "the application's longest wait, of all rounds")
    row(ms(taking), ms(dropping), ms(longest.value))


def commands(bench: Bench) -> None:
    if not STORH_SRC:
        print("\ncommands: skipped, since STORH_SRC names no storh checkout")
        return
    root = large_store(bench)
    heading("Commands at 100k indexed records", "", "storh", "storhfs", "times as fast")
    for command, call in (("export", "exportJsonl('/dev/null')"), ("verify", "verify()"), ("reindex", "reindex()")):

        def one_round() -> list[float]:
            theirs = storh_seconds(OPEN, f"$store->{call};", root)
            if command == "reindex":  # Indexes that are right would only be checked.
                shutil.rmtree(root / "pages/.storh/indexes/entries")
            ours = timed([STORHFS, command, root, "pages"])
            return [theirs, ours, theirs / ours]

        timed([STORHFS, "verify", root])
        theirs, ours, ratio = medians(bench.rounds, one_round)
        row(f"`{command}`", ms(theirs), ms(ours), f"{ratio:.1f}")

    rows = bench.work / "rows.jsonl"
    rows.write_bytes(b"".join(map(record, range(COUNT))))

    def importing() -> list[float]:
        theirs = storh_rate(indexed_store(bench, "indexed", 5000), range(5000, 5000 + EDITS), "live")
        target = indexed_store(bench, "imported", 0)
        ours = COUNT / timed([STORHFS, "import", target, "pages", rows])
        run([STORHFS, "verify", target])
        return [theirs, ours, ours / theirs]

    theirs, ours, ratio = medians(bench.rounds, importing)
    row("`import`, against indexed inserts at 5k", f"{theirs:,.0f}/s", f"{ours:,.0f}/s", f"{ratio:.0f}")
