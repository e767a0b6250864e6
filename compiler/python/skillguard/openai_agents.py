"""Fits a guard into the OpenAI Agents SDK: `protect(guard, agent)`."""

import asyncio
import copy
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    Handoff,
    Tool,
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


def protect(guard: Guard, agent: Agent[Any]) -> None:
    """Gives the guardrail to each tool and MCP server that the agent has now, and to the agents that it calls on.

    It raises, and changes nothing, if some tool would be left unguarded.
    """
    guardrail = Guardrail(guard)
    agents = _with_helpers(agent)
    guarded = [[_guarded_copy(tool, guardrail) for tool in one.tools] for one in agents]
    for one, tools in zip(agents, guarded, strict=True):
        one.tools = tools
        for server in one.mcp_servers:
            _add(guardrail, server)


def _guarded_copy(tool: Tool, guardrail: Guardrail) -> Tool:
    """Other agents may have the same tool, with guards of their own."""
    if not isinstance(tool, FunctionTool):
        raise TypeError(
            f"the SDK runs no guardrail before `{tool.name}`; use a function tool in its place, "
            "or give `Guardrail(guard)` to just the tools that you want guarded"
        )
    copied = copy.copy(tool)
    _add(guardrail, copied)
    return copied


def _add(guardrail: Guardrail, holder: FunctionTool | MCPServer) -> None:
    present = holder.tool_input_guardrails or []
    # A second guardrail of one guard would count each call twice.
    if not any(isinstance(other, Guardrail) and other.guard is guardrail.guard for other in present):
        holder.tool_input_guardrails = [*present, guardrail]


def _with_helpers(first: Agent[Any]) -> list[Agent[Any]]:
    """The agent, and each that it reaches through handoffs or as a tool. The SDK has no public way to those."""
    found = [first]
    for agent in found:
        as_tools = [getattr(tool, "_agent_instance", None) for tool in agent.tools]
        for helper in [*map(_target_of, agent.handoffs), *as_tools]:
            if isinstance(helper, Agent) and not any(helper is known for known in found):
                found.append(helper)
    return found


def _target_of(handoff: Agent[Any] | Handoff[Any, Any]) -> object:
    if isinstance(handoff, Agent):
        return handoff
    target = handoff._agent_ref and handoff._agent_ref()
    if target is None:
        raise ValueError(f"the agent behind `{handoff.tool_name}` cannot be found; make that with `handoff(agent)`")
    return target
