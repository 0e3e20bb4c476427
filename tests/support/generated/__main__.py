"""Tries many generated programs, and shrinks and saves those that fail; it then exits with 1."""

import argparse
import collections
import functools
import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .grammar import TYPES
from .shrink import shrunk
from .trial import FAILURES, Verdict
from .worker import Worker
from .writer import program


def _options():
    parser = argparse.ArgumentParser("python -m support.generated", description=__doc__)
    add, folder = parser.add_argument, Path(tempfile.gettempdir(), "failing-programs")
    add("files", nargs="*", type=Path, help="saved programs to try, in place of seeds")
    add("--start", type=int, default=0, help="the first seed")
    add("--count", type=int, default=1000)
    add("--topic", choices=TYPES, help="write every program on this topic of the grammar")
    add("--jobs", type=int, default=os.cpu_count())
    add("--out", type=Path, default=folder, help="the folder for failing programs")
    add("--shrink", type=int, default=150, help="the most trials for shrinking one failure")
    add("--seconds", type=float, default=60, help="when a program counts as hung")
    add("--reasons", type=int, default=15, help="how many of the commonest reasons to list")
    add("--show", action="store_true", help="only print the programs")
    return parser.parse_args()


def _say(text):
    sys.stdout.write(f"{text}\n")
    sys.stdout.flush()


def _save(name, source, finding, worker, options):
    options.out.mkdir(parents=True, exist_ok=True)
    if finding.verdict is not Verdict.HANG:  # each trial of which would take the whole time limit
        source, finding = shrunk(source, finding, worker, options.shrink)
    heading = f"{finding.verdict.value}: {finding.cause}"
    comments = "".join(f"# {line}\n" for line in f"{heading}\n{finding.details}".splitlines())
    (file := options.out / f"{name}.py").write_text(comments + source, encoding="utf-8")
    _say(f"{file}: {heading}")


def _work(waiting, findings, stop, options):
    with Worker(options.seconds) as worker:
        for item in waiting:
            if stop.is_set():
                return
            if isinstance(item, Path):
                name, source = item.stem, item.read_text(encoding="utf-8")
            else:
                name = f"{options.topic or 'seed'}_{item}"
                source = worker.call(functools.partial(program, topic=options.topic), item)
            finding = worker.trial(source)
            findings.append((name, finding))
            if len(findings) % 1000 == 0:
                _say(f"{len(findings)} programs")
            if finding.verdict in FAILURES:
                _save(name, source, finding, worker, options)


def _report(findings, most_reasons):
    for verdict in Verdict:
        _say(f"{sum(finding.verdict is verdict for _, finding in findings):7} {verdict.value}")
    for verdict in Verdict.REFUSED, Verdict.INEXACT:
        names = collections.defaultdict(list)
        for name, finding in findings:
            if finding.verdict is verdict:
                names[finding.cause].append(name)
        _say(f"\n{verdict.value}, most often:")
        for cause in sorted(names, key=lambda cause: -len(names[cause]))[:most_reasons]:
            _say(f"{len(names[cause]):7} {cause} ({names[cause][0]})")


def main():
    options = _options()
    items = options.files or range(options.start, options.start + options.count)
    if options.show:
        for seed in range(options.start, options.start + options.count):
            _say(f"# seed {seed}\n{program(seed, options.topic)}")
        return 0
    # The workers inherit this, so that a set of text has the same order in each run.
    os.environ.setdefault("PYTHONHASHSEED", "0")
    waiting, findings, stop, started = iter(items), [], threading.Event(), time.monotonic()
    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = [pool.submit(_work, waiting, findings, stop, options) for _ in range(options.jobs)]
        try:
            for job in jobs:
                job.result()
        except KeyboardInterrupt:
            return 130
        finally:
            stop.set()
            _say(f"\n{len(findings)} programs in {time.monotonic() - started:.0f} s")
            _report(findings, options.reasons)
    return int(any(finding.verdict in FAILURES for _, finding in findings))


if __name__ == "__main__":
    sys.exit(main())
