import json
import subprocess
import sys
from pathlib import Path
from types import MappingProxyType

import pytest
import skillguard


def skillc(*arguments, **options):
    return subprocess.run(["skillc", *arguments], capture_output=True, text=True, check=False, **options)


def test_the_command_is_a_native_program():
    assert (Path(sys.executable).parent / "skillc").read_bytes().startswith(b"\x7fELF")


@pytest.mark.parametrize(
    "path",
    ["", "SKILL.md", "policy.skillguard", "skillguard", "skillguard/policy.json"],
)
def test_each_form_of_a_policy_decides_as_eval_does(example, unlock, path):
    door = example("front-door")
    assert skillc("build", door).returncode == 0
    policy = skillguard.load(door / path)
    assert (policy.skill, policy.folder) == ("front-door", door)
    for request, verdict in [(unlock, "allow"), ({**unlock, "now": unlock["now"] + 100}, "deny")]:
        text = json.dumps(request)
        expected = skillc("eval", door, input=text).stdout.strip()
        for form in [request, MappingProxyType(request), text, text.encode()]:
            decision = policy.decide(form)
            assert (decision.verdict, decision.json) == (verdict, expected)


def test_a_decision_shows_its_parts_and_only_an_allow_is_true(example, unlock):
    policy = skillguard.load(example("front-door"))
    assert policy.decide(unlock)
    stale = policy.decide({**unlock, "now": unlock["now"] + 100})
    assert not stale
    assert (stale.action, stale.open_holes, stale.memory) == ("unlock(front_door)", [], None)
    assert stale.failed == [skillguard.Failure("G6", "state.presence_observed_at is 102.0 s old (limit 30 s)")]


def test_params_memory_and_large_integers(skill, unlock):
    source = """skill "s" param id = 1
        action "unlock(front_door)" { effect stdout args { n: integer } require args.n == id limit once: 1 per 1h }"""
    policy = skillguard.load(skill(source), params={"id": 2**53 + 1})
    unlock["envelope"]["payload"]["args"] = {"n": 2**53}
    assert policy.decide(unlock).verdict == "deny"
    unlock["envelope"]["payload"]["args"] = {"n": 2**53 + 1}
    first = policy.decide(unlock)
    second = policy.decide({**unlock, "memory": first.memory})
    assert (first.verdict, [failure.id for failure in second.failed]) == ("allow", ["once"])


LOOP = {}
LOOP["state"] = LOOP


@pytest.mark.parametrize(
    "bad",
    [None, 5, "{", "\ud800", b"\xff", {"now": float("nan")}, {"now": object()}, {(): 1}, LOOP, " " * 2**21],
    ids=range(10),
)
def test_a_bad_request_is_denied(example, bad):
    decision = skillguard.load(example("front-door")).decide(bad)
    assert (decision.verdict, decision.failed[0].id) == ("deny", "request")


def test_a_policy_that_fails_a_proof_does_not_load(example):
    source = example("front-door") / "policy.skillguard"
    source.write_text("".join(line for line in source.read_text().splitlines(True) if "require G6" not in line))
    with pytest.raises(skillguard.PolicyError, match=r"missing-freshness(.|\n)*policy.skillguard:13"):
        skillguard.load(source.parent)


def test_an_error_names_the_file(tmp_path):
    (tmp_path / "bad.json").write_text("{")
    for name, says in [("", "`skillc init` writes one"), ("none", "cannot read"), ("bad.json", "not valid JSON")]:
        with pytest.raises(skillguard.PolicyError, match=f"{tmp_path}.*{says}|{says}.*{tmp_path}"):
            skillguard.load(tmp_path / name)


def test_the_types_catch_a_misspelling(tmp_path):
    def check(field):
        program = f"import skillguard\nskillguard.load('.').decide(b'').{field}"
        mypy = [sys.executable, "-m", "mypy", "--strict", "-c", program]
        return subprocess.run(mypy, cwd=tmp_path, capture_output=True, text=True, check=False).stdout

    assert "no issues" in check("verdict")
    assert 'no attribute "verdcit"' in check("verdcit")
