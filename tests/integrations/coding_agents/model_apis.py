"""Runs a coding agent against a stand-in for its model, and prints what the model was sent.

    unshare --net python model_apis.py PORT SCRIPT PROGRAM ARGUMENT...

The stand-in speaks just enough of the Messages, Responses and Gemini APIs to follow SCRIPT, a JSON
list of replies: a text, one of wellkept's tools and its arguments, "run" and a command, or "write"
and a file's name. The last is repeated. It runs here, beside the agent, because nothing outside
their network namespace can be reached.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import uuid4


def new_file(name):
    return {"file_path": str(Path.cwd() / name), "content": "sauce\n"}


def patch(name):
    return f"*** Begin Patch\n*** Add File: {name}\n+sauce\n*** End Patch"


# For "run" and "write": each agent's tool, and what makes its arguments.
OWN_TOOLS = {
    "claude-code": {"run": ("Bash", lambda line: {"command": line}), "write": ("Write", new_file)},
    "codex": {"run": ("exec_command", lambda line: {"cmd": line}), "write": ("apply_patch", patch)},
    "gemini": {
        "run": ("run_shell_command", lambda line: {"command": line}),
        "write": ("write_file", new_file),
    },
}


def messages(reply):
    if isinstance(reply, str):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": reply}
    else:
        name, stop = f"mcp__wellkept__{reply[0]}", "tool_use"
        name, arguments = OWN_TOOLS["claude-code"].get(reply[0], (name, dict))
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments(reply[1]))}
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
    }
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(reply):
    if isinstance(reply, str):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
    else:
        name, arguments = OWN_TOOLS["codex"].get(reply[0], (f"mcp__wellkept__{reply[0]}", dict))
        code = f"text(await tools.{name}({json.dumps(arguments(reply[1]))}))"
        item = {"type": "custom_tool_call", "call_id": uuid4().hex, "name": "exec", "input": code}
    return [
        {"type": "response.created", "response": {"id": "resp_1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "resp_1"}},
    ]


def gemini(reply):
    if isinstance(reply, str):
        part = {"text": reply}
    else:
        name, arguments = OWN_TOOLS["gemini"].get(reply[0], (f"mcp_wellkept_{reply[0]}", dict))
        part = {"functionCall": {"name": name, "args": arguments(reply[1])}}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


APIS = {"/messages": messages, "/responses": responses, ":streamGenerateContent": gemini}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        if api is None:
            return self.send_error(404)
        self.server.requests.append(json.loads(body))
        script = self.server.script
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(script.pop(0) if len(script) > 1 else script[0]):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass


def main(port, script, *command):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", int(port)), Handler)
    server.script, server.requests = json.loads(script), []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=150)
    print(json.dumps(server.requests))
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
