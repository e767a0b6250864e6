"""Fits a guard into the OpenAI Agents SDK: `protect(guard, agent)`."""

import asyncio
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
)
from agents.mcp import MCPServer

from . import Guard


class Guardrail(ToolInputGuardrail[Any]):
    """Judges the calls of each tool that has it among its `tool_input_guardrails`."""

    def __init__(self, guard: Guard) -> None:
        if guard.needs_reports:
            raise ValueError(
                "a policy has a move `on success`, and this SDK does not tell whether a tool has succeeded; "
                "call `guard.check` and `guard.report` in the tool itself"
            )
        super().__init__(self._judge, name="skillguard")
        self.guard = guard

    async def _judge(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        # The guard may wait for a person, which must not hold up the event loop.
        decision = await asyncio.to_thread(self.guard.check, data.context.tool_name, data.context.tool_arguments)
        if decision:
            return ToolGuardrailFunctionOutput.allow()
        return ToolGuardrailFunctionOutput.reject_content(decision.message)


def protect(guard: Guard, *agents: Agent[Any]) -> None:
    """Gives the guardrail to each tool and MCP server that these agents have now, and to their handoffs.

    It raises, and changes nothing, if some tool would be left unguarded.
    """
    guardrail = Guardrail(guard)
    holders: list[FunctionTool | MCPServer] = []
    for agent in _with_handoffs(agents):
        for tool in agent.tools:
            if not isinstance(tool, FunctionTool):
                raise TypeError(
                    f"the SDK runs no guardrail before `{tool.name}` of `{agent.name}`; use a function tool in its "
                    "place, or give `Guardrail(guard)` to just the tools that you want guarded"
                )
            holders.append(tool)
        holders.extend(agent.mcp_servers)
    for holder in holders:
        present = holder.tool_input_guardrails or []
        # Agents may share a tool, and a second guardrail would count each call twice.
        if not any(isinstance(other, Guardrail) and other.guard is guard for other in present):
            holder.tool_input_guardrails = [*present, guardrail]


def _with_handoffs(agents: tuple[Agent[Any], ...]) -> list[Agent[Any]]:
    found = list(agents)
    for agent in found:
        for target in agent.handoffs:
            if isinstance(target, Agent) and not any(target is known for known in found):
                found.append(target)
    names = {agent.name for agent in found}
    for agent in found:
        for target in agent.handoffs:
            if not isinstance(target, Agent) and target.agent_name not in names:
                raise ValueError(f"`{agent.name}` hands off to `{target.agent_name}`; give that agent to `protect` too")
    return found
