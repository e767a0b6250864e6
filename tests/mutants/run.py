#!/usr/bin/env python3
"""Changes the code in small ways, and lists the changes that no test notices.

`cargo mutants` proposes them, but builds once for each, which would take days. Here one build holds them
all, and a mutant meets only the tests that reach it. Outcomes are kept in target/mutants, so a second run
tries only the survivors and the files that have changed.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from build import COPY, DOES_NOT_BUILD, NOT_TRIED, listed_mutants, test_programs, weave_what_compiles
from weave import Mutant

CAUGHT = "caught"
SURVIVES = "survives"
OUTCOMES = COPY.parent / "outcomes.json"
MAX_MEMORY_BYTES = 6 << 30


@dataclass
class Test:
    program: str
    folder: Path
    name: str
    seconds: float = 0
    reached: set[int] = field(default_factory=set)
    # How many mutants it has caught in each file. Such a test is tried early.
    catches: Counter[str] = field(default_factory=Counter)

    def passes(self, switch: list[str], seconds: float) -> bool:
        """A mutant may run a command that a test expects to be denied, so nothing outside /tmp can be written."""
        sandbox = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
        sandbox += ["--ro-bind", str(COPY.parent), str(COPY.parent), "--unshare-net", "--unshare-pid", "--die-with-parent"]
        command = [*sandbox, *switch, "prlimit", f"--data={MAX_MEMORY_BYTES}", self.program, "--exact", self.name]
        try:
            ran = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=seconds, check=False)
        except subprocess.TimeoutExpired:
            return False
        return ran.returncode == 0

    def measure(self, seconds: float) -> bool:
        """Runs it with no mutant, to learn its time and what it reaches."""
        with tempfile.NamedTemporaryFile("r") as reached:
            start = time.monotonic()
            passes = self.passes(["--bind", reached.name, "/tmp/reached"], seconds)
            self.seconds = time.monotonic() - start
            self.reached = set(map(int, reached))
        return passes


def tests_of(program: str, folder: Path, filters: list[str]) -> list[Test]:
    listing = subprocess.check_output([program, "--list", "--format=terse", *filters], text=True)
    return [Test(program, folder, line.removesuffix(": test")) for line in listing.splitlines()]


def is_caught(mutant: Mutant, tests: list[Test], seconds: float) -> bool:
    file = mutant.listed["file"]
    for test in sorted(tests, key=lambda test: test.seconds / (1 + 4 * test.catches[file])):
        if not test.passes(["--symlink", str(mutant.number), "/tmp/mutant"], 3 + 5 * test.seconds):
            test.catches[file] += 1
            return True
        seconds -= test.seconds
        if seconds < 0:
            break
    return False


def outcome_of(mutant: Mutant, tests: list[Test], seconds: float) -> str:
    """The tests of the mutant's own crate come first, with time of their own."""
    path = COPY / mutant.listed["file"]
    reaching = [test for test in tests if mutant.number in test.reached]
    own = [test for test in reaching if path.is_relative_to(test.folder)]
    others = [test for test in reaching if not path.is_relative_to(test.folder)]
    return CAUGHT if is_caught(mutant, own, seconds) or is_caught(mutant, others, seconds) else SURVIVES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", default="", help="try only the mutants whose path starts with this")
    parser.add_argument("--package", action="append", help="use only the tests of this crate")
    parser.add_argument("--seconds", type=float, default=4, help="for a mutant's own crate, and again for the rest")
    parser.add_argument("tests", nargs="*", help="use only the tests whose name holds one of these")
    options = parser.parse_args()
    packages = [f"--package={name}" for name in options.package or []] or ["--workspace"]

    mutants = listed_mutants()
    outcomes: dict[str, str] = json.loads(OUTCOMES.read_text()) if OUTCOMES.exists() else {}
    chosen = [mutant for mutant in mutants if mutant.listed["file"].startswith(options.files)]
    try:
        weave_what_compiles(mutants, outcomes, packages)
        tests = [test for program in test_programs(packages) for test in tests_of(*program, options.tests)]
        waiting = [mutant for mutant in chosen if outcomes.get(mutant.key, SURVIVES) == SURVIVES]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            passing = pool.map(lambda test: test.measure(options.seconds), tests)
            usable = [test for test, passes in zip(tests, passing, strict=True) if passes]
            print(f"{len(usable)} of {len(tests)} tests pass in time with no mutant, and are used", flush=True)
            found = pool.map(lambda mutant: outcome_of(mutant, usable, options.seconds), waiting)
            for mutant, outcome in zip(waiting, found, strict=True):
                outcomes[mutant.key] = outcome
                print(f"{outcome}: {mutant.listed['name']}", flush=True)
    finally:
        OUTCOMES.write_text(json.dumps(outcomes, indent=0))
    counts = Counter(outcomes[mutant.key] for mutant in chosen)
    print(", ".join(f"{counts[each]} {each}" for each in (CAUGHT, DOES_NOT_BUILD, NOT_TRIED, SURVIVES)))


if __name__ == "__main__":
    main()
