"""What a policy says to a request."""

import json
from dataclasses import dataclass
from typing import Any, Literal

Verdict = Literal["allow", "confirm", "replan", "deny"]


@dataclass(frozen=True)
class Failure:
    """A clause that the request did not meet."""

    id: str
    reason: str
    verdict: Verdict = "deny"
    """What this failure alone would lead to."""


class Decision:
    """A policy's decision. It is true only if the verdict is `allow`.

    All but the verdict is parsed when it is asked for, since most callers need no more.
    """

    __slots__ = ("json", "verdict")

    verdict: Verdict
    json: str
    """The decision as `skillc eval` prints it."""

    def __init__(self, verdict: Verdict, json: str) -> None:
        self.verdict = verdict
        self.json = json

    @property
    def action(self) -> str | None:
        """The action that was asked for."""
        action: str | None = json.loads(self.json)["action"]
        return action

    @property
    def failed(self) -> list[Failure]:
        """Every failed clause, in source order."""
        return [Failure(**failure) for failure in json.loads(self.json)["failed"]]

    @property
    def open_holes(self) -> list[str]:
        """The holes to answer before asking again."""
        return list(json.loads(self.json).get("open_holes", []))

    @property
    def memory(self) -> dict[str, Any] | None:
        """What to send as `memory` with the next request. If it is `None`, keep the one that you have."""
        memory: dict[str, Any] | None = json.loads(self.json).get("memory")
        return memory

    def __bool__(self) -> bool:
        return self.verdict == "allow"

    def __repr__(self) -> str:
        return f"Decision({self.json})"


def denial(reason: str) -> Decision:
    """The decision on a request that cannot be handed to the policy."""
    decision = {"verdict": "deny", "action": None, "failed": [{"id": "request", "reason": reason}]}
    return Decision("deny", json.dumps(decision, separators=(",", ":")))
