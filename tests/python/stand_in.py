"""A stand-in for a model, on loopback. It makes the tool calls that it is given, one in each turn."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


def chat_completion(turn, call):
    message = {"role": "assistant", "content": None if call else "Finished."}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        message["tool_calls"] = [{"id": f"call{turn}", "type": "function", "function": function}]
    choice = {"index": 0, "finish_reason": "tool_calls" if call else "stop", "message": message}
    return {"id": f"turn{turn}", "object": "chat.completion", "created": 0, "model": "puppet", "choices": [choice]}


def gemini_content(call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Finished."}
    return {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        turn = len(model.last_messages)
        model.last_messages.append(json.dumps((request.get("messages") or request["contents"])[-1]))
        call = model.calls[turn] if turn < len(model.calls) else None
        reply = json.dumps(chat_completion(turn, call) if "messages" in request else gemini_content(call)).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


class Model(HTTPServer):
    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls = calls
        self.last_messages = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def results(self):
        """What it was told after each call."""
        return self.last_messages[1:]
