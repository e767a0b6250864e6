"""What a guard says to a tool call."""

from dataclasses import dataclass

from ._decision import Verdict


@dataclass(frozen=True)
class GuardFailure:
    """One reason why a tool call is not allowed."""

    skill: str
    action: str
    """It and `skill` are empty if the call is refused before any policy sees it."""
    id: str
    reason: str
    verdict: Verdict
    """What this failure alone would lead to."""


@dataclass(frozen=True, eq=False)
class GuardDecision:
    """A guard's decision on one tool call. It is true only if the verdict is `allow`."""

    verdict: Verdict
    tool: str
    input: str
    """The tool's input, as the JSON that was judged."""
    failed: tuple[GuardFailure, ...]
    message: str
    """What to give the model in place of the tool's result. It is empty for an allowed call."""
    open_holes: tuple[str, ...] = ()
    task: str | None = None
    """Given if a move `on success` waits for `Guard.report`."""

    def __bool__(self) -> bool:
        return self.verdict == "allow"
