"""Writes all mutants of a Rust file into its text, each behind a switch."""

from dataclasses import dataclass, field
from typing import Any

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

PARSER = Parser(Language(tree_sitter_rust.language()))


@dataclass
class Mutant:
    """One change that `cargo mutants --list --json` proposes."""

    number: int
    listed: dict[str, Any]
    # Its name and a digest of its file, so that a kept outcome is not used once the file has changed.
    key: str


@dataclass
class Site:
    """The expression, body or pattern that a mutant's switch goes around."""

    mutant: Mutant
    node: Node
    changed: bytes


@dataclass
class Woven:
    """A file's new text, and the bytes of it that each mutant takes."""

    text: bytearray = field(default_factory=bytearray)
    switches: dict[int, range] = field(default_factory=dict)
    changed_branches: dict[int, range] = field(default_factory=dict)
    # The mutants that take an arm out of a `match`, in the order of the text.
    arms: list[int] = field(default_factory=list)


def enclosing(node: Node | None, *kinds: str) -> Node:
    while node and node.type not in kinds:
        node = node.parent
    assert node, f"no {kinds} around a mutant"
    return node


def site_of(mutant: Mutant, source: bytes, root: Node) -> Site:
    lines = source.decode().split("\n")

    def offset(place: dict[str, int]) -> int:
        *before, line = lines[: place["line"]]
        return len("\n".join([*before, line[: place["column"] - 1]]).encode())

    start, end = offset(mutant.listed["span"]["start"]), offset(mutant.listed["span"]["end"])
    first = root.descendant_for_byte_range(start, start + 1)
    node: Node | None
    match mutant.listed["genre"]:
        case "FnValue":
            opening = root.descendant_for_byte_range(start - 1, start)
            node = enclosing(opening, "function_item").child_by_field_name("body")
        case "MatchArm":
            node = enclosing(first, "match_arm").child_by_field_name("pattern")
        case "MatchArmGuard":
            node = enclosing(first, "match_pattern").child_by_field_name("condition")
        case "StructField":
            node = enclosing(first, "struct_expression")
        case _:
            node = first and first.parent
    assert node, mutant.listed["name"]
    changed = source[node.start_byte : start] + mutant.listed["replacement"].encode() + source[end : node.end_byte]
    return Site(mutant, node, changed)


def switch_around(site: Site) -> tuple[str, str, str]:
    """What goes before the original, between it and the changed text, and after that."""
    is_off = f"::mutant_switch::is_off({site.mutant.number})"
    genre = site.mutant.listed["genre"]
    if genre == "MatchArm":
        return "", f" if {is_off} /*", "*/"
    if genre != "FnValue":
        return f"(if {is_off} {{ ", " } else { ", " })"
    if site.mutant.listed["function"]["return_type"].startswith("-> impl Iterator"):
        # Two iterators have one type only in a box.
        boxed = ") as Box<dyn Iterator<Item = _> + '_>"
        return f"{{ if {is_off} {{ Box::new(", f"{boxed} }} else {{ Box::new(", f"{boxed} }} }}"
    return f"{{ if {is_off} {{ ", " } else { ", " } }"


def weave(source: bytes, mutants: list[Mutant]) -> Woven:
    root = PARSER.parse(source).root_node
    sites = [site_of(mutant, source, root) for mutant in mutants]
    # The next site is the last of the list, and an outer one comes before those inside it.
    sites.sort(key=lambda site: (-site.node.start_byte, site.node.end_byte))
    woven = Woven()

    def copy(start: int, end: int) -> None:
        while sites and sites[-1].node.start_byte < end:
            site = sites.pop()
            before, between, after = switch_around(site)
            woven.text += source[start : site.node.start_byte]
            switch_start = len(woven.text)
            woven.text += before.encode()
            copy(site.node.start_byte, site.node.end_byte)
            branch_start = len(woven.text)
            changed = site.changed
            if site.mutant.listed["genre"] == "MatchArm":
                changed = b""
                woven.arms.append(site.mutant.number)
            woven.text += between.encode() + changed + after.encode()
            woven.switches[site.mutant.number] = range(switch_start, len(woven.text))
            woven.changed_branches[site.mutant.number] = range(branch_start, len(woven.text))
            start = site.node.end_byte
        woven.text += source[start:end]

    copy(0, len(source))
    return woven
