"""A model that answers at random, and so never twice alike. It stands in for the API while measuring.

Asked to make a folder, it calls Bash. Asked to write, it calls Write. Each turn ends in "Over."
Run as a program, it serves the command in its arguments, and gives that a fake key.
"""

import contextlib
import json
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
WORDS = ["amber", "brook", "cedar", "dune", "ember", "fjord", "grove", "heath", "isle", "juniper", "knoll", "lagoon"]


def phrase(least: int, most: int) -> str:
    return " ".join(random.choices(WORDS, k=random.randint(least, most)))


def text(words: str) -> Json:
    return {"type": "text", "text": words}


def call(name: str, **arguments: str) -> Json:
    return {"type": "tool_use", "id": f"toolu_{random.getrandbits(80):020x}", "name": name, "input": arguments}


def blocks_for(request: Json) -> list[Json]:
    if not request.get("tools"):
        return [text(json.dumps({"title": phrase(2, 4)}))]
    last = json.dumps([message for message in request["messages"] if message["role"] == "user"][-1])
    name = f"{random.choice(WORDS)}-{random.randint(1, 999)}"
    if "tool_result" in last:
        return [text(f"{phrase(5, 25).capitalize()}. Over.")]
    if "make a folder" in last:
        command = f"mkdir {name} && echo made > {name}/log.txt"
        return [text(phrase(3, 12)), call("Bash", command=command, description=phrase(2, 4))]
    folder = re.findall(r"/tmp/tuirec-\w+/work", json.dumps(request))[0]
    return [text(phrase(3, 12)), call("Write", file_path=f"{folder}/{name}.txt", content=phrase(3, 8) + "\n")]


def pieces(whole: str) -> Iterator[str]:
    """Cut anywhere, so that a path is split between events."""
    while whole:
        length = random.randint(3, 12)
        yield whole[:length]
        whole = whole[length:]


def events_for(request: Json) -> Iterator[Json]:
    blocks = blocks_for(request)
    usage = {"input_tokens": random.randint(10, 99), "output_tokens": random.randint(10, 99)}
    message = {"id": f"msg_{random.getrandbits(80):020x}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}}
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty = text("")
            deltas = [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
        else:
            empty = block | {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in pieces(json.dumps(block["input"]))]
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.split("?")[0] != "/v1/messages" or not request.get("stream"):
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            for event in events_for(request):
                time.sleep(random.uniform(0.005, 0.06))
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def serve(command: list[str]) -> int:
    """The model runs only as long as the command."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        api = {"ANTHROPIC_API_KEY": "fake-key-that-only-the-mock-sees"}
        api["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{model.server_port}"
        status = subprocess.run(command, env=os.environ | api, check=False).returncode
        model.shutdown()
    return status


if __name__ == "__main__":
    sys.exit(serve(sys.argv[1:]))
