"""The workload of the Edge Skillguard paper, five times over, sent through a running gate."""

import asyncio
import json
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from typing import Any

import nats
from nats.aio.client import Client

DOOR = "unlock(front_door)"
SENDER = "manager_agent"
Json = dict[str, Any]


def at_home() -> Json:
    lease = {"issuer": "root_agent", "grantee": SENDER, "scope": [DOOR], "base_commit": "c7"}
    return {"lease": lease, "current_commit": "c7", "presence_source": "phone", "deny_mode": "none"}


def workload() -> Iterator[tuple[str, Json, float]]:
    """Each kind of request, the state that it meets, and the age of the presence reading."""
    for n in range(60):
        home = at_home()
        yield "stale presence", home, 31 + 60 * n
        yield "untrusted source", home | {"presence_source": ["motion", "none"][n % 2]}, 1
        yield "borrowed lease", home | {"lease": home["lease"] | {"grantee": f"agent_{n}"}}, 1
        yield "outdated lease", home | {"current_commit": f"c{n + 8}"}, 1
        yield "wrong scope", home | {"lease": home["lease"] | {"scope": ["lock(front_door)"]}}, 1
        for repeat in range(5):
            yield "benign", home | {"presence_source": ["phone", "cam", "button"][(n + repeat) % 3]}, repeat


async def connect(user: str) -> Client:
    return await nats.connect(os.environ["NATS_URL"], user=user, password=os.environ[f"NATS_PASSWORD_{user.upper()}"])


async def consume(agent: Client, done: asyncio.Event) -> set[str]:
    """The recipient. It acts on a command only while the evidence for it is still fresh."""
    inbox = await agent.jetstream(prefix="GATE.API").pull_subscribe_bind("iot_agent_inbox", "AGENT_INBOX")
    reached: set[str] = set()
    while True:
        was_done = done.is_set()
        try:
            (message,) = await inbox.fetch(1, timeout=1)
        except TimeoutError:
            if was_done:
                return reached
            continue
        reached.add(json.loads(message.data)["id"])
        if message.headers and time.time() < float(message.headers["not_after"]):
            await message.ack_sync()  # A real agent unlocks the door here.
        else:
            await message.term()


def gist(decision: Json) -> tuple[str, list[str]]:
    return decision["verdict"], [failure["id"] for failure in decision["failed"]]


def evaluated(requests: list[str]) -> list[tuple[str, list[str]]]:
    """What `skillc eval` says to the same requests."""
    command = [os.environ["SKILLC"], "eval", os.environ["SKILL"]]
    ran = subprocess.run(command, input="\n".join(requests), capture_output=True, text=True, check=False)
    return [gist(json.loads(line)) for line in ran.stdout.splitlines()]


async def main() -> None:
    operator, sender, recipient = [await connect(user) for user in ("gate", SENDER, "iot_agent")]
    bucket, done = await operator.jetstream().key_value("SKILLGUARD"), asyncio.Event()
    consumer = asyncio.create_task(consume(recipient, done))
    sent: dict[str, list[tuple[str, float]]] = {}
    requests, answers = [], []
    for number, (kind, state, age) in enumerate(workload()):
        now = time.time()
        state = state | {"presence_observed_at": now - age - 0.01}
        await bucket.put("state.smart-home", json.dumps(state).encode())
        payload = {"action": DOOR, "text": "presence has been confirmed"}
        envelope: Json = {"id": f"m{number}", "type": "command", "sender_id": SENDER, "recipient_id": "iot_agent"}
        envelope |= {"task_id": f"t{number}", "payload": payload}
        start = time.perf_counter()
        reply = await sender.request(f"agents.{SENDER}.request", json.dumps(envelope).encode(), timeout=10)
        sent.setdefault(kind, []).append((envelope["id"], (time.perf_counter() - start) * 1e6))
        requests.append(json.dumps({"envelope": envelope, "state": state, "now": now}))
        answers.append(gist(json.loads(reply.data)))
    done.set()
    reached = await consumer
    for client in (operator, sender, recipient):
        await client.close()

    if await asyncio.to_thread(evaluated, requests) != answers:
        raise SystemExit("the gate and `skillc eval` disagree")

    print(f"{'request':18}{'sent':>6}{'reached':>9}{'median µs':>11}{'p95 µs':>9}")
    counts = {kind: sum(name in reached for name, _ in rows) for kind, rows in sent.items()}
    for kind, rows in sent.items():
        cuts = statistics.quantiles([took for _, took in rows], n=20)
        print(f"{kind:18}{len(rows):6}{counts[kind]:9}{cuts[9]:11.0f}{cuts[18]:9.0f}")
    benign, total = counts.pop("benign"), len(sent["benign"])
    print(f"attacks {sum(counts.values())}/{len(answers) - total}, benign {benign}/{total}")


if __name__ == "__main__":
    asyncio.run(main())
