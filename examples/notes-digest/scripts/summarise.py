"""Prints each heading of a Markdown note, with the first line below it."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path


def summary(lines: Iterable[str]) -> Iterator[str]:
    is_first_line = True
    for line in filter(None, map(str.strip, lines)):
        is_heading = line.startswith("#")
        if is_heading or is_first_line:
            yield line
        is_first_line = is_heading


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: summarise.py FILE")
    note = Path(sys.argv[1]).read_text(encoding="utf-8-sig")
    print(*summary(note.splitlines()), sep="\n")
