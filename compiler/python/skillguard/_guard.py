"""Judges an agent's tool calls, and keeps the memory of their policies."""

import inspect
import json
import os
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from . import _native
from ._guard_decision import GuardDecision, GuardFailure
from ._json import NOT_JSON, JsonInput, encode, to_json
from ._policy import Policy, load

PathInput = str | os.PathLike[str]


class Guard:
    """Judges tool calls as `skillc hook` does, under each of the `policies`. Threads may share it.

    tools: what the policies call each tool, as in `{"pay": "wallet/send", "run": "Bash"}`.
    state: gives the facts that a policy reads at `state`. It is called for each call that needs them.
    holes: answers the `open_holes` of a decision, by name.
    ask: puts a `confirm` to a person. Only `True` is a yes.
    sender: the `envelope.sender_id` of each call.
    cwd: the folder that calls run in. The default is the current one.
    memory: the `memory` of an earlier guard, to go on from.
    """

    def __init__(
        self,
        *policies: Policy | PathInput,
        tools: Mapping[str, str] | None = None,
        state: Callable[[], JsonInput] | None = None,
        holes: Callable[[GuardDecision], Mapping[str, object]] | None = None,
        ask: Callable[[GuardDecision], bool] | None = None,
        sender: str = "agent",
        cwd: PathInput = ".",
        memory: str | None = None,
    ) -> None:
        if any(inspect.iscoroutinefunction(function) for function in (state, holes, ask)):
            raise TypeError("`state`, `holes` and `ask` must not be `async`; the adapters call them on a thread")
        loaded = [policy if isinstance(policy, Policy) else load(policy) for policy in policies]
        settings = {
            "sender": sender,
            "tools": tools or {},
            "environment": {name: value for name, value in os.environ.items() if (name + value).isprintable()},
            "cwd": str(Path(cwd).expanduser().resolve()),
            "home": str(Path.home()),
            "temporary": sorted({tempfile.gettempdir(), "/tmp"}),
        }
        self._native = _native.Guard([(policy._native, policy.folder) for policy in loaded], encode(settings))
        self.needs_reports = any(policy._native.awaits_results for policy in loaded)
        """Whether a policy has a move `on success`, which is made only by `report`."""
        self._state = state
        self._holes = holes
        self._ask = ask
        self._open: WeakKeyDictionary[GuardDecision, dict[str, Any]] = WeakKeyDictionary()
        """The call behind each of its decisions that has not been confirmed or reported yet."""
        self._lock = threading.Lock()
        self._memory: str = json.loads(self._native.step('"start"', memory))["memory"]

    @property
    def memory(self) -> str:
        """All that it remembers: phases, limits, leases and downloads. Store it to outlast this process."""
        return self._memory

    def check(
        self,
        tool: str,
        input: JsonInput,
        *,
        session: str | None = None,
        cwd: PathInput | None = None,
    ) -> GuardDecision:
        """Judges a call that is about to be made. An allowed call is counted, so make it.

        `session` is the conversation's id, which a policy reads at `state.host.session`.
        """
        try:
            folder = None if cwd is None else os.fspath(cwd)
            question = {"tool": tool, "input": to_json(input), "session": session, "cwd": folder}
        except NOT_JSON as error:
            return _refusal(tool, f"the tool's input cannot be written as JSON: {error}")
        decision = self._decide(question)
        if decision.open_holes and self._holes is not None:
            try:
                answers = json.loads(encode(self._holes(decision)))
            except Exception as error:  # noqa: BLE001
                return _refusal(tool, f"the holes cannot be answered: {_described(error)}")
            decision = self._decide({**question, "holes": answers})
        if decision.verdict == "confirm" and self._ask is not None:
            try:
                answer = self._ask(decision)
            except Exception as error:  # noqa: BLE001
                return _refusal(tool, f"nobody could be asked: {_described(error)}")
            if answer is True:
                return self.confirm(decision)
        return decision

    def confirm(self, decision: GuardDecision) -> GuardDecision:
        """Judges a call again, on fresh state, now that a person has said yes to its failures.

        The result may still be a refusal: other calls may have used up a limit meanwhile.
        """
        question = self._open.pop(decision, None) if decision.verdict == "confirm" else None
        if question is None:
            raise ValueError("only a `confirm` that this guard has given can be confirmed, and only once")
        return self._decide({**question, "approved": [asdict(failure) for failure in decision.failed]})

    def report(self, decision: GuardDecision, *, succeeded: bool) -> None:
        """Tells how an allowed call has ended. A move `on success` is made only then."""
        if not isinstance(succeeded, bool):
            raise TypeError("`succeeded` must be `True` or `False`")
        if decision.task is not None and self._open.pop(decision, None) is not None:
            self._step("report", {"task": decision.task, "succeeded": succeeded})

    def grant(self, action: str, *, seconds: float, uses: int | None = None) -> None:
        """Grants the sender a lease from the `operator`, for `ACTION` or `SKILL/ACTION`."""
        self._step("grant", {"action": action, "seconds": seconds, "uses": uses})

    def revoke(self, action: str) -> None:
        """Ends the lease for an action."""
        self._step("revoke", {"action": action})

    def _decide(self, question: dict[str, Any]) -> GuardDecision:
        try:
            answer = self._step("check", question)
            if answer == "needs_state":
                answer = self._step("check", {**question, "state": self._read_state()})
        except NOT_JSON as error:
            return _refusal(question["tool"], str(error))
        decided = answer["decided"]
        decision = GuardDecision(
            verdict=decided["verdict"],
            tool=question["tool"],
            input=question["input"],
            failed=tuple(GuardFailure(**failure) for failure in decided["failed"]),
            message=decided["message"],
            open_holes=tuple(decided["open_holes"]),
            task=decided["task"],
        )
        self._open[decision] = question
        return decision

    def _read_state(self) -> dict[str, str]:
        try:
            return {"json": "{}" if self._state is None else to_json(self._state())}
        except Exception as error:  # noqa: BLE001
            return {"error": _described(error)}

    def _step(self, kind: str, values: Mapping[str, object]) -> Any:
        """No other step comes between reading the memory and storing the next one."""
        with self._lock:
            clock = {"now": round(time.time(), 3), "utc_offset": time.localtime().tm_gmtoff}
            output = json.loads(self._native.step(encode({kind: {**values, **clock}}), self._memory))
            self._memory = output["memory"]
        return output["answer"]


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _refusal(tool: str, reason: str) -> GuardDecision:
    """The denial of a call that could not be judged."""
    failure = GuardFailure(skill="", action="", id="request", reason=reason, verdict="deny")
    return GuardDecision("deny", tool, "", (failure,), f"Skillguard has not allowed this call.\n{reason}")
