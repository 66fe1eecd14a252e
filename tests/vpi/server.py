"""A loopback server that speaks Chat Completions. Its answers are scripted."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _answer(request):
    text = request["messages"][0]["content"][0]["text"]
    kind = request["response_format"]["json_schema"]["name"]
    if kind == "VisualResidual":
        source = int((re.search(r"moved is number (\d+)", text) or [0, 1])[1])
        marks = [
            {"number": n, "name": "toy", "color": "Teal", "shape": "round"}
            for n in (source, source % 6 + 1)
        ]
        return {
            "source": marks[0],
            "target": marks[1],
            "relation": "behind",
            "description": f"Shift {source}.",
        }
    if kind == "Reward":
        scores = [
            {"preference": "left", "expression": "1 - mean(x)"},
            {"preference": "top", "expression": "1 - y[0]"},
        ]
        return {"objects": [{"name": "toy", "x": 0.1, "y": 0.6}], "scores": scores}
    return {
        "description": "<b>Pairs</b>.",
        "preference": "same_shape",
        "categories": [{"number": 1, "category": "toy"}],
    }


class Server(ThreadingHTTPServer):
    """`faults` are used up one for each request. None is a good reply."""

    daemon_threads = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.faults, self.hung_up = [], [], threading.Event()
        self._thread = threading.Thread(target=self.serve_forever, args=(0.02,))
        self._thread.start()

    def close(self):
        self.shutdown()
        self.server_close()
        self._thread.join()


class _Handler(BaseHTTPRequestHandler):
    timeout = 10

    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(
            request | {"path": self.path, "key": self.headers["Authorization"]}
        )
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "silence":
            self.rfile.read(1)
            self.server.hung_up.set()
            return
        content = json.dumps(_answer(request))
        message = {
            "refusal": {"content": None, "refusal": "I cannot help with that."},
            "fence": {"content": f"```json\n{content}\n```"},
            "cut": {"content": content[:20]},
            "stranger": {"content": re.sub(r'"number": \d+', '"number": 77', content)},
        }.get(fault, {"content": content})
        choice = {
            "index": 0,
            "finish_reason": "length" if fault == "cut" else "stop",
            "message": {"role": "assistant", **message},
        }
        usage = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
        reply = {
            "id": "1",
            "object": "chat.completion",
            "created": 0,
            "model": request["model"],
            "choices": [choice],
            "usage": usage,
        }
        if isinstance(fault, int):
            reply = {"error": {"message": f"No good: {self.headers['Authorization']}"}}
        body = b"<html>" if fault == "html" else json.dumps(reply).encode()
        self.send_response(fault if isinstance(fault, int) else 200)
        headers = {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            "retry-after-ms": 1,
        }
        for name, value in (headers | {"Location": "/elsewhere"}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
