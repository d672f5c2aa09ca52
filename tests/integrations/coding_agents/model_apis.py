"""Runs a coding agent against a stand-in for its model, and prints what the model was sent.

    unshare --net python model_apis.py PORT SCRIPT PROGRAM ARGUMENT...

The stand-in speaks just enough of the Messages, Responses and Gemini APIs to follow SCRIPT, a JSON
list of replies: a text, or one of wellkept's tools and its arguments. The last is repeated. It runs
here, beside the agent, because nothing outside their network namespace can be reached.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def messages(reply):
    if isinstance(reply, str):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": reply}
    else:
        name, stop = f"mcp__wellkept__{reply[0]}", "tool_use"
        block = {"type": "tool_use", "id": "toolu_1", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply[1])}
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{stop}", "type": "message", "role": "assistant", "model": "stand-in"}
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
        code = f"text(await tools.mcp__wellkept__{reply[0]}({json.dumps(reply[1])}))"
        item = {"type": "custom_tool_call", "call_id": "call_1", "name": "exec", "input": code}
    return [
        {"type": "response.created", "response": {"id": "resp_1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "resp_1"}},
    ]


def gemini(reply):
    if isinstance(reply, str):
        part = {"text": reply}
    else:
        part = {"functionCall": {"name": f"mcp_wellkept_{reply[0]}", "args": reply[1]}}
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
