"""The HTTP side: both APIs' replies, whole and streamed."""

import json
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standin import rules
from standin.answers import Request, by_rule


class StandIn:
    def __init__(self, answer=by_rule, *, context=None):
        self.answer = answer
        self.context = context
        self.overflows = []
        self.pages = {}
        self.queue = []
        self.requests = []
        self.refusals = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    @property
    def env(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "stand-in",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "stand-in",
        }

    def sent(self, purpose="chat"):
        return [request for request in self.requests if request.purpose == purpose]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        standin = self.server.standin
        large = {"/v1/models": {"data": [{"id": "any", "meta": {"n_ctx": 1_000_000}}]}}
        pages = standin.pages if standin.context or standin.pages else large
        if self.path not in pages:
            return self._fail(404, "not found")
        self._send(200, "application/json", json.dumps(pages[self.path]))

    def do_POST(self):
        standin = self.server.standin
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        apis = {"/v1/messages": "anthropic", "/v1/chat/completions": "openai"}
        if not (api := apis.get(self.path.partition("?")[0])):
            return self._fail(404, "not found")
        try:
            (rules.check_anthropic if api == "anthropic" else rules.check_openai)(body)
        except rules.Refused as refusal:
            standin.refusals.append(str(refusal))
            return self._fail(400, str(refusal))
        request = Request(api, body)
        if standin.context and _tokens(request) > standin.context:
            standin.overflows.append(request)
            request = _truncated(request, standin.context)
        standin.requests.append(request)
        reply = standin.queue.pop(0) if standin.queue else standin.answer(request)
        if isinstance(reply, int):
            return self._fail(reply, "the stand-in was told to fail")
        if isinstance(reply, tuple):
            return self._send(*reply)
        whole, events = (_anthropic if api == "anthropic" else _openai)(request, reply)
        if not body.get("stream"):
            return self._send(200, "application/json", json.dumps(whole))
        events = events[: len(events) // 2] if reply.stop == "hang up" else events
        self._send(200, "text/event-stream", "".join(events))

    def _fail(self, status, message):
        error = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
        self._send(status, "application/json", json.dumps(error))

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        with suppress(ConnectionError):  # the client was interrupted
            self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def _tokens(request):
    return len(request.text) // 4


def _truncated(request, context):
    """Without its oldest messages, but for the system prompt and the last."""
    messages = list(request.body["messages"])
    oldest = int(messages[0]["role"] == "system")
    shorter = Request(request.api, request.body | {"messages": messages})
    while _tokens(shorter) > context and len(messages) > oldest + 1:
        del messages[oldest]
    return shorter


def _halves(text):
    return [half for half in (text[: len(text) // 2], text[len(text) // 2 :]) if half]


def _anthropic(request, reply):
    body = request.body
    # Like a real model's, the thinking restates what was just said.
    thought = {"type": "thinking", "thinking": f"They said: {request.said}"}
    content = [thought | {"signature": rules.signature(body, body["messages"])}]
    content += [{"type": "text", "text": reply.text}] if reply.text else []
    content += [
        {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:12]}", "name": name, "input": given}
        for name, given in reply.calls
    ]
    stop = {"stop_reason": reply.stop or ("tool_use" if reply.calls else "end_turn")}
    usage = {"input_tokens": len(request.text) // 4, "output_tokens": 1 + len(reply.text) // 4}
    start = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
    start |= {"usage": usage, "content": []}

    events = [("message_start", {"message": start})]
    for index, block in enumerate(content):
        if block["type"] == "thinking":
            empty = block | {"thinking": "", "signature": ""}
            deltas = [
                {"type": f"{key}_delta", key: block[key]} for key in ("thinking", "signature")
            ]
        elif block["type"] == "text":
            empty = block | {"text": ""}
            deltas = [{"type": "text_delta", "text": half} for half in _halves(block["text"])]
        else:
            empty = block | {"input": {}}
            halves = _halves(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves]
        events.append(("content_block_start", {"index": index, "content_block": empty}))
        events += [("content_block_delta", {"index": index, "delta": delta}) for delta in deltas]
        events.append(("content_block_stop", {"index": index}))
    events += [("message_delta", {"delta": stop, "usage": usage}), ("message_stop", {})]
    stream = [f"event: {n}\ndata: {json.dumps({'type': n} | data)}\n\n" for n, data in events]
    return start | stop | {"content": content}, stream


def _openai(request, reply):
    calls = [
        {
            "id": f"call_{uuid.uuid4().hex[:12]}",
            "type": "function",
            "function": {
                "name": name,
                "arguments": given if isinstance(given, str) else json.dumps(given),
            },
        }
        for name, given in reply.calls
    ]
    finish = "length" if reply.stop == "max_tokens" else "tool_calls" if calls else "stop"
    usage = {"prompt_tokens": len(request.text) // 4, "completion_tokens": 1 + len(reply.text) // 4}
    usage["total_tokens"] = sum(usage.values())
    head = {"id": "chatcmpl-1", "created": 0, "model": request.body["model"]}
    message = {"role": "assistant", "content": reply.text or None}
    message |= {"tool_calls": calls} if calls else {}
    choice = {"index": 0, "message": message, "finish_reason": finish}

    deltas = [{"role": "assistant"}, *({"content": half} for half in _halves(reply.text))]
    for index, call in enumerate(calls):
        function = call["function"]
        parts = [call | {"function": function | {"arguments": ""}}]
        parts += [{"function": {"arguments": half}} for half in _halves(function["arguments"])]
        place = {"index": index if reply.numbered else 0}
        deltas += [{"tool_calls": [part | place]} for part in parts]
    chunks = [{"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    if request.body.get("stream_options", {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    data = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    stream = [f"data: {each}\n\n" for each in (*data, "[DONE]")]
    return head | {"object": "chat.completion", "choices": [choice], "usage": usage}, stream
