"""Each feature through the tool that people use for it, beside what they would do without storhfs."""

import os
import shlex
import statistics
from dataclasses import dataclass
from pathlib import Path

from data import INDEXES, documents, nth_id, record, write
from harness import STORH_SRC, STORHFS, Bench, heading, mounted, ms, row, run, storh_seconds, timed

CHANGED = 200


@dataclass
class Job:
    """Shell commands, in which $M is the mount, $P its collection, $F the flat directory and $W a place for files.

    $W/some has the names of the records that a job changes, and $W/new has as many new ones."""

    name: str
    ours: str
    twin_name: str
    twin: str
    before: str = ":"  # Untimed, like `after`, which puts both sides back.
    after: str = ":"
    repeats: bool = False


def reads(name: str, ours: str, twin_name: str, twin: str) -> Job:
    return Job(name, ours, twin_name, twin, repeats=True)


def both(name: str, command: str, before: str = ":", after: str = ":") -> Job:
    """The same commands in $D, on each side."""
    def on_each_side(script: str) -> str:
        return f'for D in "$P" "$F"; do {script}; done'

    return Job(name, f'D=$P; {command}', "the same", f'D=$F; {command}', on_each_side(before), on_each_side(after))


def each(command: str) -> str:
    return f'cd "$D" && xargs -a "$W/some" {command}'


LS_L, GREP = ("`ls -l`", 'ls -l "$F"'), ("`grep -r`", '! grep -r "no such text" "$F"')
SED_ALL = ("`sed -i`, `sync`", 'D=$F; ' + each("sed -i s/live/draft/") + " && " + each("sync ."))
UPDATE = f'storhfs update "$P/.first/{CHANGED}" --set status=draft'
UNDO = 'storhfs undo "$P"'
SED_BACK = "D=$F; " + each("sed -i s/draft/live/")
JOBS = [
    reads("`cat` of one record", f'cat "$P/{nth_id(777)}.jsonc"', "the same", f'cat "$F/{nth_id(777)}.jsonc"'),
    reads("`ls -l` of a view of all records", 'ls -l "$P/.by/status/live"', *LS_L),
    reads("`grep -r` of that view", '! grep -r "no such text" "$P/.by/status/live"', *GREP),
    reads("`ls -l` of `.pretty/`", 'ls -l "$P/.pretty"', *LS_L),
    reads("`grep -r` of `.pretty/`", '! grep -r "no such text" "$P/.pretty"', *GREP),
    reads("`ls -l` of `.field/slug/`", 'ls -l "$P/.field/slug"', *LS_L),
    reads("`grep -r` of `.field/slug/`", '! grep -r "no such text" "$P/.field/slug"', *GREP),
    reads("`ls -l` of a snapshot", 'ls -l "$M/.snapshots/kept/pages"', *LS_L),
    reads("`grep -r` of a snapshot", '! grep -r "no such text" "$M/.snapshots/kept/pages"', *GREP),
    reads("`ls -l` of a log", 'ls -l "$M/events"', *LS_L),
    reads("`grep -r` of a log", '! grep -r "no such text" "$M/events"', *GREP),
    reads("`ls .by/slug/`", 'ls "$P/.by/slug"', "`grep -rho`, `sort -u`", """grep -rho '"slug":"[^"]*"' "$F" | sort -u"""),
    reads("`ls .by/slug/VALUE`", 'ls "$P/.by/slug/page-777"', "storh", "$store->query()->where('slug')->eq('page-777')->get();"),
    reads("`ls` of a range of 100", 'ls "$P/.where/publishedAt/lt/100"', "storh", "$store->query()->where('publishedAt')->lt(100)->get();"),
    reads("`ls .last/10`", 'ls "$P/.last/10"', "`ls`, `tail`", 'ls "$F" | tail'),
    reads("`ls .search/TEXT`", 'ls "$P/.search/PAGE-777"', "`grep -rli`", 'grep -rli PAGE-777 "$F"'),
    reads("`cat .count`", 'cat "$P/.count"', "`ls -U`, `wc`", 'ls -U "$F" | wc -l'),
    reads("`cat .export.jsonl`", 'cat "$P/.export.jsonl"', "storh", "$store->exportJsonl('/dev/null');"),
    reads("`storhfs verify`", 'storhfs verify "$P"', "storh", "$store->verify();"),
    Job("`mkdir` of a snapshot", 'mkdir "$M/.snapshots/new"', "`cp -al`, `sync`", 'cp -al "$F" "$W/copy" && sync -f "$W"',
        after='rmdir "$M/.snapshots/new"; rm -r "$W/copy"'),
    Job("`storhfs diff` with a snapshot", 'storhfs diff "$M/.snapshots/kept/pages" "$P" || [ $? = 1 ]', "`diff -r`", 'diff -r "$F" "$W/copy"',
        before='cp -al "$F" "$W/copy"', after='rm -r "$W/copy"', repeats=True),
    both("`sed -i` with no match", each("sed -i s/no-such-text/x/")),
    both("`sed -i` with a match, `sync`", each("sed -i s/live/draft/") + " && " + each("sync ."), after=each("sed -i s/draft/live/")),
    both("`cp` of new records, `sync`", 'cp "$W"/new/* "$D" && cd "$D" && ls "$W/new" | xargs sync .', after='cd "$D" && ls "$W/new" | xargs rm && sync .'),
    both("`rm`, `sync`", 'cd "$D" && ls "$W/new" | xargs rm && sync .', before='cp "$W"/new/* "$D" && sync -f "$W"'),
    both("`mv` to another collection, `sync`", each('mv -t ../other') + " && sync . ../other", after='mv "$D"/../other/* "$D"'),
    Job("`storhfs update`", UPDATE, *SED_ALL, after=f"{UNDO}; {SED_BACK}"),
    Job("`storhfs undo` of that", UNDO, *SED_ALL, before=UPDATE, after=SED_BACK),
    Job("`storhfs import`", 'cat "$W"/new/* | storhfs import "$P" -', "`cp`, `sync`", 'cp "$W"/new/* "$F" && cd "$F" && ls "$W/new" | xargs sync .',
        after=f'{UNDO}; cd "$F" && ls "$W/new" | xargs rm'),
    reads("`storhfs history` of a record", f'storhfs history "$P/{nth_id(7)}.jsonc"', "`ls -l` of it", f'ls -l "$F/{nth_id(7)}.jsonc"'),
    reads("`ls .versions/ID`", f'ls "$P/.versions/{nth_id(7)}"', "`ls -l` of it", f'ls -l "$F/{nth_id(7)}.jsonc"'),
    reads("`ls -l .deleted/`", 'ls -l "$P/.deleted"', "`ls -l` of as many", 'ls -l "$W/new"'),
    Job("`storhfs backup`, nothing to do", 'storhfs backup --incremental nightly "$M" "$W/backup"', "`rsync -a`", 'rsync -a "$F/" "$W/mirror"',
        before='storhfs backup --incremental nightly "$M" "$W/backup" && rsync -a "$F/" "$W/mirror"'),
]


@dataclass
class Sides:
    root: Path
    flat: Path
    work: Path

    def seconds(self, script: str, mount: Path) -> float:
        places = {"M": mount, "P": mount / "pages", "F": self.flat, "W": self.work}
        start = "".join(f"{name}={shlex.quote(str(path))}; " for name, path in places.items())
        return timed(["sh", "-ec", f'{start}storhfs() {{ {shlex.quote(STORHFS)} "$@" 2>"$W/messages"; }}; {script}'])

    def twin_seconds(self, job: Job, mount: Path) -> float:
        if job.twin_name != "storh":
            return self.seconds(job.twin, mount)
        return storh_seconds("", f"$store = new DocPerFileStore($root, 'pages'); {job.twin}", self.root)


def make_sides(bench: Bench, count: int) -> Sides:
    """Copies, since a job changes both, and a link that is left would keep a replaced file from being freed."""
    data, work = documents(bench, count), bench.fresh("features")
    sides = Sides(work / "root", work / "flat/pages", work)
    for directory in (sides.root, work / "flat/other", work / "new"):
        directory.mkdir(parents=True)
    run(["cp", "-a", data.root / "pages", sides.root])
    run(["cp", "-a", data.flat, sides.flat])
    write(work / "some", "".join(f"{nth_id(number)}.jsonc\n" for number in range(CHANGED)).encode())
    write(work / "rows", b"".join(map(record, range(count))))
    for number in range(count, count + CHANGED):
        write(work / f"new/{nth_id(number)}.jsonc", record(number))
    with mounted(bench, sides.root) as mount:
        for name, description in (("pages", INDEXES), ("other", '{"engine":"doc"}'), ("events", '{"engine":"log"}')):
            (mount.path / name).mkdir(exist_ok=True)
            (mount.path / name / ".collection.json").write_text(description)
        sides.seconds('storhfs import "$M/events" "$W/rows"; mkdir "$M/.snapshots/kept"', mount.path)
        sides.seconds(f'{UPDATE}; {UNDO}; cp "$W"/new/* "$P"; cd "$P"; ls "$W/new" | xargs rm; sync .', mount.path)
    return sides


def one_round(bench: Bench, sides: Sides, job: Job) -> list[float]:
    """The twin's time, then ours as a ratio to it: the first after mounting, and perhaps a repeat."""
    with mounted(bench, sides.root) as mount:
        sides.seconds(job.before, mount.path)
        os.sync()
        timed(["grep", "-r", "no such text", sides.root / "pages", sides.root / "events", sides.flat], allowed=(1,))  # Warms the caches.
        twin = min(sides.twin_seconds(job, mount.path) for _ in range(1 + job.repeats))
        ours = [sides.seconds(job.ours, mount.path) for _ in range(1 + job.repeats)]
        sides.seconds(job.after, mount.path)
    return [twin, *(time / twin for time in ours)]


def features(bench: Bench) -> None:
    jobs = [job for job in JOBS if bench.only in job.name and (STORH_SRC or job.twin_name != "storh")]
    cells: list[list[str]] = [[] for _ in jobs]
    for count in (1000, 100_000):
        sides = make_sides(bench, count)
        for job, line in zip(jobs, cells):
            twin, *ratios = map(statistics.median, zip(*(one_round(bench, sides, job) for _ in range(bench.rounds))))
            line += [ms(twin), " / ".join(f"{ratio:.2f}" for ratio in ratios)]
    heading(f"Every feature: time as a ratio to its twin, first run / repeat. A job that writes changes {CHANGED} records",
            "", "twin", "twin, 1k", "storhfs, 1k", "twin, 100k", "storhfs, 100k")
    for job, line in zip(jobs, cells):
        row(job.name, job.twin_name, *line)
