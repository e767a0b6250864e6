"""Checks, proves and enforces policies for agent skills.

`load` gives a `Policy`, which decides requests. A `Guard` judges an agent's tool calls under policies.
The modules `openai_agents`, `langchain` and `google_adk` fit a guard into those frameworks.
"""

from ._decision import Decision, Failure, Verdict
from ._guard import Guard
from ._guard_decision import GuardDecision, GuardFailure
from ._policy import Policy, PolicyError, load

__all__ = [
    "Decision",
    "Failure",
    "Guard",
    "GuardDecision",
    "GuardFailure",
    "Policy",
    "PolicyError",
    "Verdict",
    "load",
]
