"""Fits a guard into Google's ADK: `App(name=.., root_agent=.., plugins=[GuardPlugin(guard)])`."""

import asyncio
from typing import Any

from google.adk.plugins import BasePlugin
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext

from . import Guard, GuardDecision

SESSION_KEY = "skillguard_session"
"""Where a session's state names the conversation. An agent that serves as a tool gets a new session, with a copy."""


class GuardPlugin(BasePlugin):
    """Judges each tool call of each agent in an app."""

    def __init__(self, guard: Guard, name: str = "skillguard") -> None:
        super().__init__(name)
        self._guard = guard
        self._awaited: dict[tuple[str, str | None], GuardDecision] = {}

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> dict[str, Any] | None:
        session = tool_context.state.get(SESSION_KEY, tool_context.session.id)
        if isinstance(tool, AgentTool):
            if not tool.include_plugins:
                return {"error": f"Skillguard would not see the calls of `{tool.name}`; it needs `include_plugins`"}
            tool_context.state[SESSION_KEY] = session
        # The guard may wait for a person, which must not hold up the event loop.
        decision = await asyncio.to_thread(self._guard.check, tool.name, tool_args, session=session)
        if not decision:
            return {"error": decision.message}
        if decision.task is not None:
            self._awaited[_call_id(tool_context)] = decision
        return None

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext, result: dict[str, Any]
    ) -> None:
        has_paused = tool_context.function_call_id in tool_context.actions.requested_tool_confirmations
        self._report(tool_context, succeeded=not (tool.is_long_running or has_paused or _is_error(result)))

    async def on_tool_error_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext, error: Exception
    ) -> None:
        self._report(tool_context, succeeded=False)

    def _report(self, context: ToolContext, *, succeeded: bool) -> None:
        decision = self._awaited.pop(_call_id(context), None)
        if decision is not None:
            self._guard.report(decision, succeeded=succeeded)


def _call_id(context: ToolContext) -> tuple[str, str | None]:
    return context.invocation_id, context.function_call_id


def _is_error(result: object) -> bool:
    """ADK's own tools return an `error`, its manual advises a `status`, and MCP has `isError`."""
    if not isinstance(result, dict):
        return False
    return bool(result.get("error") or result.get("isError") or result.get("status") == "error")
