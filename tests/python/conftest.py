import shutil
import time
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

SHOP = """
skill "shop"
action "buy" {
  effect stdout
  args { amount: number }
  tool "shop/buy"
  command "shop buy {amount}"
  require small: args.amount <= 50 else confirm
  limit budget: sum(args.amount) <= 100 per 1h
}
"""

RELEASE = """
skill "release"
phases fresh, staged
action "stage" { effect stdout args { fail: bool } tool "stage" from fresh -> staged on success }
action "ship" { effect stdout tool "ship" from staged -> fresh }
"""


@pytest.fixture
def skill(tmp_path):
    """Makes a skill's folder from a policy's text."""

    def make(source):
        folder = tmp_path / f"skill {len(list(tmp_path.iterdir()))} é"
        folder.mkdir()
        (folder / "policy.skillguard").write_text(source)
        return folder

    return make


@pytest.fixture
def shop(skill):
    return skill(SHOP)


@pytest.fixture
def release(skill):
    return skill(RELEASE)


@pytest.fixture
def example(tmp_path):
    """Copies an example, without whatever has been built there."""
    return lambda name: shutil.copytree(EXAMPLES / name, tmp_path / name, ignore=shutil.ignore_patterns("skillguard"))


@pytest.fixture
def unlock():
    """A request that the front door allows."""
    now = int(time.time())
    action = "unlock(front_door)"
    return {
        "envelope": {
            "id": "m",
            "type": "command",
            "sender_id": "manager",
            "recipient_id": "door",
            "task_id": "t",
            "payload": {"action": action},
        },
        "state": {
            "lease": {"issuer": "root_agent", "grantee": "manager", "scope": [action], "base_commit": "c"},
            "current_commit": "c",
            "presence_source": "phone",
            "presence_observed_at": now - 2,
            "deny_mode": "none",
        },
        "now": now,
    }
