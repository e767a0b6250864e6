"""Written by `skillc enable`. Hands each of Hermes's tool calls to `skillc hook`."""

import importlib
import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

# Longer than the hook's own deadline.
TIMEOUT_SECONDS = 14

Reply = dict[str, str] | None


class PluginContext(Protocol):
    """What Hermes gives to a plugin."""

    def register_hook(self, event: str, callback: Callable[..., Reply]) -> None: ...


def working_folder(task_id: str) -> str:
    """The folder that the task's shell is in, which an earlier `cd` may have changed."""
    terminal = importlib.import_module("tools.terminal_tool")
    recorded = getattr(terminal, "get_session_cwd", lambda _: None)(task_id)
    return recorded or os.environ.get("TERMINAL_CWD") or os.getcwd()


def run_hook(message: dict[str, object]) -> Reply:
    """The hook's reply, or None if the call may go on."""
    command = Path(__file__).with_name("command.json").read_text(encoding="utf-8")
    registered, *words = json.loads(command)
    # After an upgrade has moved skillc, it is found on PATH.
    program = registered if os.path.exists(registered) else "skillc"
    done = subprocess.run(
        [program, *words],
        input=json.dumps(message),
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    if done.returncode != 0:
        raise RuntimeError(done.stderr or f"it ended with the status {done.returncode}")
    if not done.stdout:
        return None
    return {"action": "block", "message": json.loads(done.stdout)["block"]}


def before_tool_call(
    tool_name: str, args: object, task_id: str = "", session_id: str = "", **_: object
) -> Reply:
    try:
        return run_hook(
            {
                "tool_name": tool_name,
                "tool_input": args,
                "session_id": session_id,
                "cwd": working_folder(task_id),
                "started_in": os.environ.get("TERMINAL_CWD") or os.getcwd(),
            }
        )
    # Hermes would let the call through after any exception.
    except Exception as error:  # noqa: BLE001
        return {"action": "block", "message": f"Skillguard could not decide: {error}"}


def register(context: PluginContext) -> None:
    context.register_hook("pre_tool_call", before_tool_call)
