"""python host.py skillguard/policy.wasm < requests.jsonl"""

import json
import sys
from typing import cast

from wasmtime import Engine, Func, Instance, Memory, Module, Store, Trap, WasmtimeError

TRAPPED = b'{"verdict":"deny","action":null,"failed":[{"id":"request","reason":"the policy trapped"}]}'


class Policy:
    def __init__(self, path: str) -> None:
        self.engine = Engine()
        self.module = Module.from_file(self.engine, path)
        self.memory = b"null"
        self.start()

    def start(self) -> None:
        self.store = Store(self.engine)
        self.exports = Instance(self.store, self.module, []).exports(self.store)
        if self.run("skillguard_abi") != 1:
            raise ValueError("this is not a Skillguard module of ABI 1")

    def run(self, function: str, *arguments: int) -> int:
        return cast(Func, self.exports[function])(self.store, *arguments)

    def call(self, request: bytes) -> bytes:
        heap = cast(Memory, self.exports["memory"])
        if place := self.run("skillguard_input", len(request)):
            heap.write(self.store, request, place)
        start = self.run("skillguard_decide", len(request)) + 4
        length = int.from_bytes(heap.read(self.store, start - 4, start), "little")
        return bytes(heap.read(self.store, start, start + length))

    def decide(self, request: bytes) -> bytes:
        try:
            decision = self.call(request.replace(b"{", b'{"memory":' + self.memory + b",", 1))
        except (Trap, WasmtimeError):
            self.start()
            return TRAPPED
        if memory := json.loads(decision).get("memory"):
            self.memory = json.dumps(memory).encode()
        return decision


if __name__ == "__main__":
    policy = Policy(sys.argv[1])
    for line in sys.stdin.buffer:
        sys.stdout.buffer.write(policy.decide(line.strip()) + b"\n")
