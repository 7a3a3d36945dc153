"""Listings on a filesystem of their own, whose caches go when it is unmounted. Both sections need root."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from data import documents, nth_id, record, write
from harness import Bench, heading, medians, mounted, ms, row, run, timed

TEN_MILLION = 10_000_000
LINKS_TO_A_FILE = 50_000


def new_image(bench: Bench, name: str, inodes: int) -> Path:
    image = bench.fresh(name) / "image"
    run(["mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-E", "lazy_itable_init=0", "-N", str(inodes), image, "2G"])
    return image


@contextlib.contextmanager
def cold(image: Path) -> Iterator[Path]:
    """Direct I/O keeps the image out of the cache of the filesystem that it is on."""
    point = image.with_name("mounted")
    point.mkdir(exist_ok=True)
    with contextlib.ExitStack() as undo:
        device = run(["losetup", "--find", "--show", "--direct-io=on", image]).strip()
        undo.callback(run, ["losetup", "--detach", device])
        run(["mount", device, point])
        undo.callback(run, ["umount", point])
        yield point


def is_root(section: str) -> bool:
    if os.geteuid() != 0:
        print(f"\n{section}: skipped, since only root may mount an image")
    return os.geteuid() == 0


def cold_disk(bench: Bench) -> None:
    if not is_root("cold"):
        return
    data = documents(bench, 100_000)
    image = new_image(bench, "cold", 3 * data.count)
    with cold(image) as disk:
        for tree in (data.root, data.flat):
            run(["cp", "-r", tree, disk])
    heading("100k records on a cold disk", "", "flat", "storhfs, as a ratio")
    for command in (["ls"], ["ls", "-l"]):

        def one_round() -> list[float]:
            with cold(image) as disk:
                flat = timed([*command, disk / "flat"])
            with cold(image) as disk, mounted(bench, disk / "root") as mount:
                return [flat, timed([*command, mount.path / "pages"]) / flat]

        flat, ratio = medians(bench.rounds, one_round)
        row(f"`{' '.join(command)}`", ms(flat), f"{ratio:.2f}")


def kernel_memory() -> int:
    return 1024 * next(int(line.split()[1]) for line in Path("/proc/meminfo").read_text().splitlines() if line.startswith("Slab"))


def fill_with_links(disk: Path) -> None:
    """Many names share a file, which will do for a listing."""
    data = disk / "root/pages/data"
    for bucket in range(256):
        (data / f"{bucket:02x}").mkdir(parents=True)
    for first in range(0, TEN_MILLION, LINKS_TO_A_FILE):
        original = f"{disk}/{first}"
        write(original, record(first))
        for name in map(nth_id, range(first, first + LINKS_TO_A_FILE)):
            os.link(original, f"{data}/{name[24:26]}/{name}.jsonc")


def ten_million(bench: Bench) -> None:
    if not is_root("10M"):
        return
    image = bench.work / "10M/image"
    if not image.with_name("complete").exists():
        with cold(new_image(bench, "10M", 10_000)) as disk:
            fill_with_links(disk)
        image.with_name("complete").touch()

    with cold(image) as disk:

        def one_round() -> list[float]:
            find = timed(["find", disk / "root/pages/data"])
            with mounted(bench, disk / "root") as mount:
                before = kernel_memory()
                seconds = timed(["ls", "-U", mount.path / "pages"])
                return [find, seconds / find, mount.memory("VmHWM"), kernel_memory() - before, mount.stats()["nodes"]]

        timed(["find", disk / "root/pages/data"])
        find, ratio, daemon, kernel, nodes = medians(bench.rounds, one_round)
    heading("`ls -U` of 10M records", "`find` on the buckets", "storhfs, as a ratio", "the daemon's peak", "growth of the kernel's slabs", "nodes")
    row(f"{find:.1f} s", f"{ratio:.2f}", f"{daemon / 1e6:.0f} MB", f"{kernel / 1e6:.0f} MB", f"{nodes:.0f}")
