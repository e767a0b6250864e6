"""Each adapter in its real framework."""

import asyncio
import sys
from pathlib import Path

import agents
import pytest
from agents.mcp import MCPServerStdio
from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.models.google_llm import Gemini
from google.adk.runners import InMemoryRunner
from google.adk.tools import LongRunningFunctionTool
from google.adk.tools.agent_tool import AgentTool
from langchain.agents import create_agent
from langchain.messages import ToolMessage
from langchain_openai import ChatOpenAI
from langgraph.types import Command
from openai import AsyncOpenAI
from skillguard import Guard
from skillguard.google_adk import GuardPlugin
from skillguard.langchain import GuardMiddleware
from skillguard.openai_agents import protect
from stand_in import Model

agents.set_tracing_disabled(True)
TOOLS = {"buy": "shop/buy"}


def openai_agent(model, **options):
    client = AsyncOpenAI(base_url=f"{model.url}/v1", api_key="dummy")
    return agents.Agent(model=agents.OpenAIChatCompletionsModel("puppet", client), **options)


def in_openai_agents(guard, model, tools):
    agent = openai_agent(model, name="clerk", tools=[agents.function_tool(tool) for tool in tools])
    protect(guard, agent)
    asyncio.run(agents.Runner.run(agent, "Go."))


def langchain_agent(guard, model, tools):
    chat = ChatOpenAI(model="puppet", base_url=f"{model.url}/v1", api_key="dummy")
    return create_agent(chat, tools, middleware=[GuardMiddleware(guard)])


def in_langchain(guard, model, tools):
    langchain_agent(guard, model, tools).invoke({"messages": ["Go."]}, {"configurable": {"thread_id": "talk"}})


def in_async_langchain(guard, model, tools):
    agent = langchain_agent(guard, model, tools)
    asyncio.run(agent.ainvoke({"messages": ["Go."]}, {"configurable": {"thread_id": "talk"}}))


def in_adk(guard, model, tools):
    agent = LlmAgent(name="clerk", model=Gemini(model="gemini-2.5-pro", base_url=model.url), tools=tools)
    runner = InMemoryRunner(app=App(name="shop", root_agent=agent, plugins=[GuardPlugin(guard)]))
    asyncio.run(runner.run_debug("Go.", session_id="talk", quiet=True))


REPORTING = [in_langchain, in_async_langchain, in_adk]
FRAMEWORKS = [in_openai_agents, *REPORTING]


@pytest.fixture(autouse=True)
def dummy_key(monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "dummy")


class Tools:
    def __init__(self):
        self.ran = []

        def buy(amount: int) -> str:
            """Buys."""
            self.ran.append(amount)
            return "bought"

        def shell(command: str) -> str:
            """Only notes the command."""
            self.ran.append(command)
            return "noted"

        def stage(fail: bool) -> str:
            """Stages."""
            if fail:
                raise OSError("it is down")
            return "staged"

        def ship() -> str:
            """Ships."""
            self.ran.append("ship")
            return "shipped"

        self.all = [buy, shell, stage, ship]

    def use(self, framework, guard, calls):
        """Gives what the model is told of each call."""
        with Model(calls) as model:
            framework(guard, model, self.all)
        return model.results


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_refused_call_does_not_run_and_the_model_learns_why(framework, shop):
    tools = Tools()
    guard = Guard(shop, "std/baseline", tools=TOOLS, ask=lambda decision: "70" in decision.input)
    amounts = [("buy", {"amount": amount}) for amount in (20, 60, 70, 20)]
    commands = [("shell", {"command": command}) for command in ("ls", "cat ~/.ssh/id_rsa")]
    told = tools.use(framework, guard, amounts + commands)
    assert tools.ran == [20, 70, "ls"]
    for result, expected in zip(told, ["bought", "small", "bought", "budget", "noted", "id_rsa"], strict=True):
        assert expected in result


@pytest.mark.parametrize("framework", REPORTING)
def test_only_a_tool_that_succeeds_moves_the_phase(framework, release):
    tools = Tools()
    guard = Guard(release)
    with pytest.raises(OSError, match="it is down"):
        tools.use(framework, guard, [("stage", {"fail": True})])
    told = tools.use(framework, guard, [("ship", {}), ("stage", {"fail": False}), ("ship", {})])
    assert "phase" in told[0]
    assert tools.ran == ["ship"]


@pytest.mark.parametrize("framework", REPORTING)
def test_the_policy_sees_the_conversations_id(framework, skill):
    tools = Tools()
    source = 'skill "s" action "ship" { effect stdout tool "ship" require state.host.session == "talk" }'
    tools.use(framework, Guard(skill(source)), [("ship", {})])
    assert tools.ran == ["ship"]


def test_openai_agents_counts_a_shared_tool_once_and_follows_handoffs(shop):
    tools = Tools()
    buy, shell = map(agents.function_tool, tools.all[:2])
    calls = [("buy", {"amount": 50}), ("transfer_to_buyer", {}), ("buy", {"amount": 50})]
    with Model([*calls, ("shell", {"command": "shop buy 1"})]) as model:
        buyer = openai_agent(model, name="buyer", tools=[buy, shell])
        clerk = openai_agent(model, name="clerk", tools=[buy], handoffs=[agents.handoff(buyer)])
        buyer.handoffs.append(clerk)
        protect(Guard(shop, tools=TOOLS), clerk)
        asyncio.run(agents.Runner.run(clerk, "Go."))
    assert tools.ran == [50, 50]
    assert "budget" in model.results[-1]


def test_openai_agents_guards_the_tools_of_an_mcp_server(shop):
    async def run(model):
        command = {"command": sys.executable, "args": [str(Path(__file__).with_name("shop_server.py"))]}
        async with MCPServerStdio(command, client_session_timeout_seconds=120) as server:
            agent = openai_agent(model, name="clerk", mcp_servers=[server])
            protect(Guard(shop, tools=TOOLS), agent)
            await agents.Runner.run(agent, "Go.")

    with Model([("buy", {"amount": 5}), ("buy", {"amount": 500})]) as model:
        asyncio.run(run(model))
    assert ["bought" in result for result in model.results] == [True, False]


def test_openai_agents_refuses_what_it_cannot_guard(shop, release):
    with pytest.raises(TypeError, match="no guardrail before `shell`"):
        protect(Guard(shop), agents.Agent(name="a", tools=[agents.ShellTool(executor=str)]))
    with pytest.raises(ValueError, match="behind `to_b`"):
        protect(Guard(shop), agents.Agent(name="a", handoffs=[agents.Handoff("to_b", "", {}, str, "b")]))
    with pytest.raises(ValueError, match="on success"):
        protect(Guard(release), agents.Agent(name="a"))


def test_openai_agents_follows_an_agent_that_is_a_tool_and_leaves_the_shared_tool_alone(shop):
    tools = Tools()
    buy = agents.function_tool(tools.all[0])
    for _ in range(3):
        with Model([("buyer", {"input": "Go."}), ("buy", {"amount": 40}), ("buy", {"amount": 500})]) as model:
            buyer = openai_agent(model, name="buyer", tools=[buy])
            clerk = openai_agent(model, name="clerk", tools=[buyer.as_tool("buyer", "Buys.")])
            protect(Guard(shop, tools=TOOLS), clerk)
            asyncio.run(agents.Runner.run(clerk, "Go."))
    assert tools.ran == [40, 40, 40]


def fails_in_a_command(fail: bool) -> Command:
    """Stages."""
    return Command(update={"messages": [ToolMessage("it is down", tool_call_id="call0", status="error")]})


def goes_on_elsewhere(fail: bool) -> dict:
    """Stages."""
    return {"status": "pending"}


@pytest.mark.parametrize(
    ("framework", "stage"),
    [(in_langchain, fails_in_a_command), (in_adk, LongRunningFunctionTool(goes_on_elsewhere))],
)
def test_a_tool_that_returns_may_not_have_succeeded(framework, stage, release):
    name = getattr(stage, "name", None) or stage.__name__
    guard = Guard(release, tools={name: "stage"})
    with Model([(name, {"fail": False})]) as model:
        framework(guard, model, [stage])
    assert [failure.id for failure in guard.check("ship", {}).failed] == ["phase"]


@pytest.mark.parametrize(("include_plugins", "expected"), [(True, "once"), (False, "include_plugins")])
def test_an_adk_agent_that_is_a_tool_stays_in_its_conversation(skill, include_plugins, expected):
    source = 'skill "s" action "ship" { effect stdout tool "ship" limit once: 1 per 1h by state.host.session }'
    tools = Tools()
    calls = [("ship", {}), ("helper", {"request": "Go."}), ("ship", {})]
    with Model(calls) as model:
        helper = LlmAgent(name="helper", model=Gemini(model="gemini-2.5-pro", base_url=model.url), tools=tools.all)
        in_adk(Guard(skill(source)), model, [*tools.all, AgentTool(helper, include_plugins=include_plugins)])
    assert tools.ran == ["ship"]
    assert expected in model.results[2 if include_plugins else 1]
