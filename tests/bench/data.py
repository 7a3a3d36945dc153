"""Made-up records of 200 to 600 bytes, the same in every run."""

import os
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import Bench

INDEXES = (
    '{"engine":"doc","indexes":[{"field":"kind"},{"field":"publishedAt","range":true},'
    '{"field":"slug","unique":true},{"field":"status"}]}\n'
)
FIRST_MILLISECOND = 1_767_225_600_000
FILLER = "amber brook cedar delta ember fjord grove harbour island juniper kelp lantern " * 8


def nth_id(number: int) -> str:
    time = f"{FIRST_MILLISECOND + 1000 * number:012x}"
    bits = f"{(number + 1) * 0x9E3779B97F4A7C15F39CC061 % 16**24:024x}"
    return f"{time[:8]}-{time[8:]}-7{bits[2:5]}-8{bits[5:8]}-{bits[:2]}{bits[8:18]}"


def record(number: int, status: str = "live") -> bytes:
    return (
        f'{{"id":"{nth_id(number)}","data":{{"slug":"page-{number}","kind":"k{number % 5}","status":"{status}",'
        f'"publishedAt":{number},"body":"{FILLER[: 75 + number * 7919 % 390]}"}}}}\n'
    ).encode()


def write(path: str | Path, content: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
    try:
        os.write(descriptor, content)
    finally:
        os.close(descriptor)


@dataclass
class Data:
    """One set of files under two sets of names."""

    count: int
    root: Path
    flat: Path

    def backing(self, number: int) -> str:
        name = nth_id(number)
        return f"{self.root}/pages/data/{name[24:26]}/{name}.jsonc"

    def put(self, number: int, content: bytes, flat: bool = False) -> None:
        """Replaces a record as storh does, but for the syncs."""
        path = f"{self.flat}/{nth_id(number)}.jsonc" if flat else self.backing(number)
        temporary = f"{self.root.parent}/writer.tmp" if flat else f"{os.path.dirname(path)}/.1.0badc0de.1.tmp"
        write(temporary, content)
        os.rename(temporary, path)

    def random_numbers(self) -> Iterator[int]:
        dice = random.Random(1)
        while True:
            yield dice.randrange(self.count)


def documents(bench: Bench, count: int) -> Data:
    top = bench.work / str(count)
    data = Data(count, top / "root", top / "flat")
    if (top / "complete").exists():
        return data
    bench.fresh(str(count))
    data.flat.mkdir()
    (data.root / "pages/.storh/writers").mkdir(parents=True)
    for bucket in range(256):
        (data.root / f"pages/data/{bucket:02x}").mkdir(parents=True)
    for number in range(count):
        path = data.backing(number)
        write(path, record(number))
        os.link(path, f"{data.flat}/{os.path.basename(path)}")
    (top / "complete").touch()
    os.sync()
    return data
