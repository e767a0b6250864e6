import runpy
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import skillguard
from skillguard import Guard

TOOLS = {"buy": "shop/buy"}


def outcome(decision):
    return " ".join([decision.verdict, *(failure.id for failure in decision.failed)])


def fail(*_):
    raise OSError("it is down")


def test_threads_never_overspend(shop):
    guard = Guard(shop, tools=TOOLS)
    with ThreadPoolExecutor(8) as threads:
        decisions = list(threads.map(lambda _: guard.check("buy", {"amount": 1}), range(300)))
    assert sum(map(bool, decisions)) == 100


def test_memory_goes_on_in_another_guard(shop):
    first = Guard(shop, tools=TOOLS)
    assert first.check("buy", '{"amount": 50}') and first.check("buy", b'{"amount": 50}')
    assert outcome(Guard(shop, memory=first.memory).check("bash", {"command": "shop buy 1"})) == "deny budget"
    with pytest.raises(ValueError, match="damaged"):
        Guard(shop, memory=first.memory[:-1])


@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        (None, "confirm small"),
        (lambda _: True, "allow"),
        (lambda _: False, "confirm small"),
        (lambda _: "no", "confirm small"),
        (fail, "deny request"),
    ],
)
def test_only_true_is_a_yes(shop, ask, expected):
    assert outcome(Guard(shop, tools=TOOLS, ask=ask).check("buy", {"amount": 60})) == expected


def test_two_open_questions_cannot_spend_one_budget_twice(shop):
    guard = Guard(shop, tools=TOOLS)
    arguments = {"amount": 60}
    questions = [guard.check("buy", arguments), guard.check("buy", arguments)]
    arguments["amount"] = 1
    first, second = map(guard.confirm, questions)
    assert [outcome(first), outcome(second)] == ["allow", "deny budget"]
    for spent in [questions[0], second, Guard(shop, tools=TOOLS).check("buy", {"amount": 60})]:
        with pytest.raises(ValueError, match="only once"):
            guard.confirm(spent)


def test_the_report_on_another_guards_call_moves_nothing(release):
    guards = [Guard(release), Guard(release)]
    first, _ = [guard.check("stage", {"fail": False}) for guard in guards]
    for guard in guards:
        guard.report(first, succeeded=True)
    assert [outcome(guard.check("ship", {})) for guard in guards] == ["allow", "deny phase"]


def test_a_slip_in_the_set_up_is_refused(shop):
    async def ask(_):
        return True

    with pytest.raises(TypeError, match="async"):
        Guard(shop, ask=ask)
    with pytest.raises(TypeError, match="`succeeded` must be"):
        Guard(shop).report(Guard(shop).check("look", {}), succeeded="no")
    with pytest.raises(ValueError, match="no folder"):
        Guard(shop, cwd="no such folder")


def test_the_wallet_gets_its_state_and_its_answers(example):
    lease = {"issuer": "treasurer", "grantee": "planner", "scope": ["send"], "expires_at": time.time() + 600}
    funded = {"lease": lease, "balance": 100, "balance_at": time.time() - 1, "payees": ["acme"]}
    wallet = skillguard.load(example("wallet"))

    def pay(**options):
        guard = Guard(wallet, sender="planner", **options)
        assert guard.check("Bash", {"command": "wallet quote"})
        return guard.check("wallet/send", {"to": "acme", "amount": 20})

    assert pay(state=lambda: funded, holes=lambda asked: dict.fromkeys(asked.open_holes, "invoice"))
    assert pay(state=lambda: funded).open_holes == ("purpose",)
    assert outcome(pay(state=lambda: funded, holes=fail)) == "deny request"
    broken = pay(state=fail)
    assert outcome(broken) == "deny state"
    assert "OSError: it is down" in broken.message


def test_a_lease(skill):
    source = 'skill "s" action "go" { effect stdout tool "go" require state.lease.grantee == envelope.sender_id }'
    guard = Guard(skill(source))
    guard.grant("go", seconds=60, uses=2)
    assert guard.check("go", {})
    guard.revoke("go")
    refused = guard.check("go", {})
    assert "there is no lease for it" in refused.message
    assert "skillc" not in refused.message


def test_the_baseline_follows_a_link(tmp_path):
    (tmp_path / ".env").write_text("KEY=1")
    (tmp_path / "notes").symlink_to(".env")
    guard = Guard("std/baseline", cwd=tmp_path)
    assert guard.check("shell", {"command": "ls && cat README.md"})
    assert not guard.check("shell", {"command": "cat notes"})


def test_a_bundle_that_has_left_its_skill_needs_the_folder(example, tmp_path):
    mail = example("mail")
    subprocess.run(["skillc", "build", mail, "--out", tmp_path / "out"], check=True)
    with pytest.raises(ValueError, match="give the skill's `folder`"):
        Guard(tmp_path / "out")
    guard = Guard(skillguard.load(tmp_path / "out", folder=mail), cwd=mail)
    assert not guard.check("Bash", {"command": "python3 scripts/send.py"})


@pytest.mark.parametrize(
    ("tool", "bad"),
    [("buy", {"amount": object()}), ("buy", b"\xff"), ("buy", "\ud800"), ("buy", {"a": "\ud800"}), (None, {})],
    ids=range(5),
)
def test_a_bad_call_is_denied(shop, tool, bad):
    assert outcome(Guard(shop, tools=TOOLS).check(tool, bad)) == "deny request"


def test_the_manuals_example_runs(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/guards.md").read_text()
    blocks = dict(block.split("\n", 1) for block in page.split("\n```")[1::2])
    monkeypatch.chdir(tmp_path)
    Path("shop").mkdir()
    Path("shop/policy.skillguard").write_text(blocks["skillguard file=shop/policy.skillguard"])
    Path("example.py").write_text(blocks["python"])
    runpy.run_path("example.py")
    assert "id_rsa" in capsys.readouterr().out
