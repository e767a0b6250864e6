"""Loads a policy, and decides requests under it."""

import os
from collections.abc import Mapping
from pathlib import Path

from . import _native
from ._decision import Decision, denial
from ._json import NOT_JSON, JsonInput, encode

SOURCE_FILE = "policy.skillguard"
BUNDLE_FILE = "policy.json"
BUILD_FOLDER = "skillguard"


class PolicyError(ValueError):
    """A policy cannot be read, does not compile, or fails a proof."""


class Policy:
    """A compiled policy, as `load` gives it. It keeps nothing between requests, and threads may share it."""

    def __init__(self, native: _native.Policy, folder: Path) -> None:
        self._native = native
        self.folder = folder
        """The skill's folder, from which its scripts are named."""

    @property
    def skill(self) -> str:
        """The skill's name."""
        return self._native.skill

    def decide(self, request: JsonInput) -> Decision:
        """Decides one request. Whatever is wrong with the request is a denial, and raises nothing."""
        try:
            if not isinstance(request, bytes):
                request = (request if isinstance(request, str) else encode(request)).encode()
        except NOT_JSON as error:
            return denial(f"the request cannot be written as JSON: {error}")
        return Decision(*self._native.decide(request))

    def __repr__(self) -> str:
        return f"<Policy of {self.skill!r}>"


def load(
    path: str | os.PathLike[str],
    *,
    params: Mapping[str, object] | None = None,
    folder: str | os.PathLike[str] | None = None,
) -> Policy:
    """Loads a skill's folder, a source file, a built bundle, or a built-in policy such as `std/baseline`.

    A source is checked and proved, as by `skillc build`. `params` sets its `param`s, and a string
    there is read as `--set` reads it. `folder` is the skill's, if the policy is kept elsewhere.
    """
    given = Path(path)
    built_in = None if given.exists() else _native.built_in(given.as_posix())
    file = built_in or _policy_file(given)
    values = [(name, value if isinstance(value, str) else encode(value)) for name, value in (params or {}).items()]
    is_built = file.suffix.lower() == ".json"
    if is_built and values:
        raise PolicyError(f"`params` needs the policy's source, and `{file}` is built")
    try:
        native = _native.read_bundle(file) if is_built else _native.compile(file, values)
    except ValueError as error:
        raise PolicyError(str(error)) from None
    if folder is None:
        folder = Path() if built_in else _skill_folder(file.absolute(), is_built)
    return Policy(native, Path(folder).resolve())


def _policy_file(path: Path) -> Path:
    """The source comes first, since a build may be older."""
    if path.name.upper() == "SKILL.MD":
        path = path.parent
    if not path.is_dir():
        return path
    for file in (path / SOURCE_FILE, path / BUNDLE_FILE, path / BUILD_FOLDER / BUNDLE_FILE):
        if file.is_file():
            return file
    raise PolicyError(f"there is no {SOURCE_FILE} or {BUNDLE_FILE} in `{path}`; `skillc init` writes one")


def _skill_folder(file: Path, is_built: bool) -> Path:
    is_in_build = is_built and file.parent.name == BUILD_FOLDER
    return file.parent.parent if is_in_build else file.parent
