"""Runs the benchmark's sections. Start it with run.sh."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from backups import backing_up, backing_up_at_scale, restic, restoring
from chart import chart
from comfort import bulk_commands, searching, updating, updating_at_scale
from disks import cold_disk, ten_million
from features import features
from finding import commands, snapshots, views
from harness import STORHFS, Bench
from live import live
from reading import against_mergerfs, reading
from recording import history
from scale import log, scale
from writing import writing


def cache(bench: Bench) -> None:
    print(flush=True)
    subprocess.run(
        [Path(STORHFS).with_name("cache_bench"), f"--benchmark_repetitions={bench.rounds}", "--benchmark_report_aggregates_only",
         "--benchmark_enable_random_interleaving"],
        check=True,
    )


SECTIONS = {
    "reading": reading,
    "mergerfs": against_mergerfs,
    "cold": cold_disk,
    "10M": ten_million,
    "features": features,
    "live": live,
    "scale": scale,
    "log": log,
    "writing": writing,
    "history": history,
    "views": views,
    "search": searching,
    "update": updating,
    "update-1M": updating_at_scale,
    "bulk": bulk_commands,
    "snapshots": snapshots,
    "backup": backing_up,
    "backup-1M": backing_up_at_scale,
    "restic": restic,
    "restore": restoring,
    "commands": commands,
    "cache": cache,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run.sh")
    parser.add_argument("--rounds", type=int, default=3, help="how many to take the median of (3)")
    parser.add_argument("--chart", type=Path, help="where to write the chart of the reading section")
    parser.add_argument("--only", default="", metavar="TEXT", help="in reading and features, only the rows whose names have this text")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory(prefix="storhfs-bench-") as temporary:
        bench = Bench(Path(os.environ.get("BENCH_DIR", temporary)).resolve(), arguments.rounds, arguments.only)
        bench.work.mkdir(parents=True, exist_ok=True)
        for name in arguments.sections or SECTIONS:
            SECTIONS[name](bench)
    if arguments.chart and bench.reading:
        arguments.chart.write_text(chart(bench.reading))


if __name__ == "__main__":
    main()
