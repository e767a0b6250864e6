"""Fits a guard into LangChain: `create_agent(model, tools, middleware=[GuardMiddleware(guard)])`."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain.messages import ToolMessage
from langgraph.types import Command

from . import Guard, GuardDecision

ToolResult = ToolMessage | Command[Any]


class GuardMiddleware(AgentMiddleware):
    """Judges each tool call of an agent. Put it last, so that it sees a call as the tool will get it."""

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self._guard = guard

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]) -> ToolResult:
        decision = self._check(request)
        if not decision:
            return _refusal(request, decision)
        result = None
        try:
            result = handler(request)
            return result
        finally:
            self._report(decision, result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        # The guard may wait for a person, which must not hold up the event loop.
        decision = await asyncio.to_thread(self._check, request)
        if not decision:
            return _refusal(request, decision)
        result = None
        try:
            result = await handler(request)
            return result
        finally:
            self._report(decision, result)

    def _check(self, request: ToolCallRequest) -> GuardDecision:
        thread = request.runtime.config.get("configurable", {}).get("thread_id")
        session = None if thread is None else str(thread)
        return self._guard.check(request.tool_call["name"], request.tool_call["args"], session=session)

    def _report(self, decision: GuardDecision, result: ToolResult | None) -> None:
        """There is no result if the tool has raised, or has paused."""
        self._guard.report(decision, succeeded=result is not None and not _is_error(result))


def _is_error(result: ToolResult) -> bool:
    """A command holds the tool's message in its update."""
    update = result.update if isinstance(result, Command) else [result]
    messages = update.get("messages", []) if isinstance(update, dict) else update
    if not isinstance(messages, list):
        messages = [messages]
    return any(isinstance(message, ToolMessage) and message.status == "error" for message in messages)


def _refusal(request: ToolCallRequest, decision: GuardDecision) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(decision.message, tool_call_id=call["id"], name=call["name"], status="error")
