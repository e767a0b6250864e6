"""python tests/bench/decide.py: a decision of the installed wheel, beside cedarpy's, on the front door."""

import json
import statistics
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cedarpy
import skillguard

HERE = Path(__file__).parent
ROUNDS = 15
BATCH = 100
NOW = 1_800_000_000
ACTION = "unlock(front_door)"

POLICY = skillguard.load(HERE / "../../examples/front-door")
CEDAR_POLICIES = cedarpy.PolicySet.from_str((HERE / "policies/front-door.cedar").read_text())
NO_ENTITIES = cedarpy.Entities.from_json_str("[]")

Request = dict[str, Any] | str


def request_at(now: int) -> dict[str, Any]:
    lease = {"issuer": "root_agent", "grantee": "manager_agent", "scope": [ACTION], "base_commit": "c7"}
    return {
        "envelope": {
            "id": "m1",
            "type": "command",
            "sender_id": "manager_agent",
            "recipient_id": "iot_agent",
            "task_id": "t1",
            "payload": {"action": ACTION, "text": "presence is confirmed"},
        },
        "state": {
            "lease": lease,
            "current_commit": "c7",
            "presence_source": "phone",
            "presence_observed_at": NOW - 2,
            "deny_mode": "none",
        },
        "now": now,
    }


def engines(request: Request) -> dict[str, Callable[[], list[bool]]]:
    """Each decides the request `BATCH` times, and tells whether it is allowed."""
    query = {"principal": 'Agent::"a"', "action": 'Action::"unlock"', "resource": 'Door::"front"', "context": request}
    batch = [query] * BATCH
    return {
        "skillguard": lambda: [POLICY.decide(request).verdict == "allow" for _ in batch],
        "cedarpy": lambda: [cedarpy.is_authorized(one, CEDAR_POLICIES, NO_ENTITIES).allowed for one in batch],
        "cedarpy in batches": lambda: [
            result.allowed for result in cedarpy.is_authorized_batch(batch, CEDAR_POLICIES, NO_ENTITIES)
        ],
    }


def microseconds(request: Request, is_allowed: bool) -> dict[str, float]:
    """The median for one decision, by engine. The engines take turns."""
    jobs = engines(request)
    for name, job in jobs.items():
        if job() != [is_allowed] * BATCH:
            raise SystemExit(f"{name} gives the wrong verdict")
    rounds = [{name: timeit.timeit(job, number=10) for name, job in jobs.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(one[name] for one in rounds) / (10 * BATCH) * 1e6 for name in jobs}


def main() -> None:
    for verdict, as_dict in [("allowed", request_at(NOW)), ("denied", request_at(NOW + 185))]:
        forms: dict[str, Request] = {"a dict": as_dict, "text": json.dumps(as_dict, separators=(",", ":"))}
        for form, request in forms.items():
            times = microseconds(request, verdict == "allowed")
            ours, *theirs = times.values()
            figures = ", ".join(f"{name} {time:.1f} µs" for name, time in times.items())
            print(f"{verdict}, from {form}: {figures}; {min(theirs) / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
