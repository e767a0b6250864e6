"""Makes a copy of the checkout that holds every mutant that compiles, and builds its tests."""

import hashlib
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from weave import Mutant, Woven, weave

CHECKOUT = Path(__file__).resolve().parents[2]
COPY = CHECKOUT / "target/mutants/copy"
BUILT = CHECKOUT / "target/mutants/built"
SWITCH = Path(__file__).resolve().parent / "switch"

DOES_NOT_BUILD = "does not build"
# The change may be valid, but the code does not compile with a switch at that place, as in a constant.
NOT_TRIED = "not tried"

MATCH_LACKS_AN_ARM = "E0004"


def listed_mutants() -> list[Mutant]:
    """The mutants that `.cargo/mutants.toml` selects."""
    listing = subprocess.check_output(["cargo", "mutants", "--workspace", "--list", "--json"], cwd=CHECKOUT)
    mutants = []
    for number, listed in enumerate(json.loads(listing)):
        digest = hashlib.sha256((CHECKOUT / listed["file"]).read_bytes()).hexdigest()
        mutants.append(Mutant(number, listed, f"{listed['name']} {digest[:8]}"))
    return mutants


def write_if_changed(path: Path, content: bytes) -> None:
    """Cargo builds again whatever has a new time."""
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def remove_what_the_checkout_lacks() -> None:
    for path in COPY.rglob("*"):
        if path.is_file() and not (CHECKOUT / path.relative_to(COPY)).exists():
            path.unlink()


def write_copy(mutants: list[Mutant]) -> dict[str, Woven]:
    """Gives the woven text of each file that has mutants."""
    woven = {}
    crates = {mutant.listed["file"].split("/src/")[0] for mutant in mutants}
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=CHECKOUT, text=True).splitlines()
    remove_what_the_checkout_lacks()
    for name in names:
        original = CHECKOUT / name
        # Cargo adds the switch to the copy's own lock file.
        if name == "Cargo.lock" and (COPY / name).exists() or not original.is_file():
            continue
        content = original.read_bytes()
        if own := [mutant for mutant in mutants if mutant.listed["file"] == name]:
            woven[name] = weave(content, own)
            content = bytes(woven[name].text)
        elif name.removesuffix("/Cargo.toml") in crates:
            content += f'\n[dependencies.mutant-switch]\npath = "{SWITCH}"\n'.encode()
        write_if_changed(COPY / name, content)
        (COPY / name).chmod(original.stat().st_mode)
    return woven


def cargo(*arguments: str) -> tuple[bool, list[dict[str, Any]]]:
    """Whether Cargo succeeds in the copy, and its messages."""
    flags = {"RUSTFLAGS": "--cap-lints allow", "CARGO_PROFILE_DEV_DEBUG": "false", "CARGO_TARGET_DIR": str(BUILT)}
    command = ["cargo", *arguments, "--message-format=json"]
    ran = subprocess.run(command, cwd=COPY, env=os.environ | flags, stdout=subprocess.PIPE, text=True, check=False)
    return ran.returncode == 0, [json.loads(line) for line in ran.stdout.splitlines()]


def to_blame(error: dict[str, Any], woven: dict[str, Woven]) -> dict[int, str]:
    """The mutant that a compiler's error comes from, and its outcome."""
    spans = sorted(error["spans"], key=lambda span: not span["is_primary"])
    for span in spans:
        while span["expansion"]:
            span.update(span["expansion"]["span"])
    places = [(woven[span["file_name"]], span["byte_start"]) for span in spans if span["file_name"] in woven]
    for file, byte in places:
        if error["code"] and error["code"]["code"] == MATCH_LACKS_AN_ARM:
            return {next(arm for arm in file.arms if file.switches[arm].start > byte): DOES_NOT_BUILD}
        for number, branch in file.changed_branches.items():
            if byte in branch:
                return {number: DOES_NOT_BUILD}
    for file, byte in places:
        # An inner switch is listed before the ones around it.
        for number, switch in file.switches.items():
            if byte in switch:
                return {number: NOT_TRIED}
    return {}


def weave_what_compiles(mutants: list[Mutant], outcomes: dict[str, str], packages: list[str]) -> None:
    """Leaves out the mutants that the compiler refuses, and gives each of them its outcome."""
    while True:
        woven = write_copy([each for each in mutants if outcomes.get(each.key) not in (DOES_NOT_BUILD, NOT_TRIED)])
        compiles, messages = cargo("check", "--keep-going", *packages)
        if compiles:
            return
        errors = [each["message"] for each in messages if each.get("message", {}).get("level") == "error"]
        blamed = {each for error in errors for each in to_blame(error, woven).items()}
        if not blamed:
            raise SystemExit("".join(error["rendered"] for error in errors) + "no mutant explains these errors")
        # A mutant that does not build may cause further errors, in the switches around it.
        sure = {(number, why) for number, why in blamed if why == DOES_NOT_BUILD}
        outcomes.update({mutants[number].key: why for number, why in sure or blamed})


def test_programs(packages: list[str]) -> list[tuple[str, Path]]:
    """Builds the tests. Gives each program with the folder that it runs in."""
    is_built, messages = cargo("test", "--no-run", "--tests", *packages)
    if not is_built:
        raise SystemExit("".join(each["message"]["rendered"] for each in messages if "message" in each))
    programs = [each for each in messages if each.get("executable") and each["profile"]["test"]]
    return [(each["executable"], Path(each["manifest_path"]).parent) for each in programs]
