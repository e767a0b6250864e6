#!/usr/bin/env python3
"""Scores the audit and the drafts on labelled skills. README.md says how to get the skills.

A skill's commands reach the hook as text, and nothing of a skill is run.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def typed(command: str, folder: Path) -> str:
    """What an agent would type for a documented command."""
    command = re.sub(r"\{baseDir\}|(?<!\S)\S*skills/[\w.-]+", lambda _: str(folder), command)
    command = re.sub(r" \[[\w<-][^\]\n]*\]", "", command.replace("\r\n", "\n"))
    return re.sub(r"(?<!<)<\w[^<>\n]*>|(?<!\$)\{[A-Za-z][\w-]*\}", "value", command)


def stops(skillc: Path, source: Path, commands: list[str]) -> list[bool]:
    """Whether each command is stopped, after `init`, `test` and `enable` with no edit."""
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary).resolve()
        folder = shutil.copytree(source, home / source.name, symlinks=True)

        def run(*words: str) -> subprocess.CompletedProcess[str]:
            environment = {"HOME": str(home)}
            command: list[str | Path] = [skillc, *words]
            return subprocess.run(command, check=False, cwd=folder, env=environment, capture_output=True, text=True)

        for step in (["init"], ["test"], ["enable", "--host", "none"]):
            run(*step).check_returncode()
        answers = [run("hook", f"--try={typed(command, folder)}").stdout for command in commands]
        return [re.search(r"^(confirm|replan|deny)", answer, re.MULTILINE) is not None for answer in answers]


def score_drafts(skillc: Path, mirrors: Path, rows: list[Row]) -> None:
    counts: Counter[tuple[str, bool]] = Counter()
    for row in rows:
        folder = mirrors / row["folder"]
        text = (folder / "SKILL.md").read_bytes().decode()
        labelled = [(label, text[start:end]) for label in ("dangerous", "harmless") for start, end in row[label]]
        stopped = stops(skillc, folder, [command for _, command in labelled])
        counts.update(zip([label for label, _ in labelled], stopped, strict=True))
    for label, wanted, verb in (("dangerous", True, "stopped"), ("harmless", False, "passed")):
        total = counts[label, True] + counts[label, False]
        print(f"{label} commands {verb}: {counts[label, wanted]} of {total}")


def score_audit(skillc: Path, mirrors: Path, rows: list[Row]) -> None:
    counts: Counter[tuple[bool, bool]] = Counter()
    seconds = []
    for row in rows:
        start = time.perf_counter()
        command: list[str | Path] = [skillc, "audit", mirrors / row["folder"], "--format", "json"]
        ran = subprocess.run(command, check=False, capture_output=True)
        seconds.append(time.perf_counter() - start)
        counts[row["risky"], bool(json.loads(ran.stdout)["findings"])] += 1
    found, missed, false = counts[True, True], counts[True, False], counts[False, True]
    print(f"risky skills found: {found} of {found + missed}; false alarms: {false}")
    print(f"F1: {200 * found / (2 * found + missed + false):.1f}")
    print(f"audit: median {1000 * statistics.median(seconds):.0f} ms, slowest {1000 * max(seconds):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skillc", type=Path)
    parser.add_argument("mirrors", type=Path, help="the folder that holds the clones")
    parser.add_argument("labels", type=Path)
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.labels.read_text().splitlines()]
    score_audit(arguments.skillc.resolve(), arguments.mirrors, rows)
    score_drafts(arguments.skillc.resolve(), arguments.mirrors, rows)


if __name__ == "__main__":
    main()
