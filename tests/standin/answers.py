"""Requests and replies in a form common to both APIs, and a few rules that stand in for a model."""

import json
import re
from dataclasses import dataclass, field

from standin.rules import blocks_of

# What the user says, the fact to keep, and how a fact that it outdates begins.
STATEMENTS = [
    (r"[Mm]y name is (\w+)", "Is named {}", "Is named"),
    (r"I (?:live in|moved to) (\w+)", "Lives in {}", "Lives in"),
    (r"I(?:'m| am) allergic to (\w+)", "Allergic to {}", None),
    (r"I (?:use|work with) ([^.]+)", "Uses {}", None),
    (r"(\w+) work better for me", "Prefers {}", None),
]


@dataclass
class Reply:
    """`calls` holds (name, arguments). `stop` is an Anthropic stop reason, or "hang up"."""

    text: str = ""
    calls: list = field(default_factory=list)
    stop: str | None = None
    numbered: bool = True  # some servers stream every tool call under the index 0


@dataclass
class Request:
    api: str
    body: dict

    @property
    def text(self):
        """All that was sent."""
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def purpose(self):
        """One of "structured", "summary" and "chat"."""
        if "response_format" in self.body or "format" in self.body.get("output_config", {}):
            return "structured"
        return "summary" if self.said.startswith("Summary so far:") else "chat"

    @property
    def said(self):
        """The text of the last message, which is empty if that holds tool results."""
        last = self.body["messages"][-1]
        texts = [block["text"] for block in blocks_of(last) if block["type"] == "text"]
        return "\n\n".join(texts) if last["role"] == "user" else ""

    def records(self, after):
        """The JSON lines under a heading of a summary's or a promotion's prompt."""
        section = self.said.partition(f"{after}\n")[2].partition("\n\n")[0]
        return [json.loads(line) for line in section.split("\n") if line.startswith("{")]


def by_rule(request):
    if request.purpose == "structured":
        return Reply(json.dumps({"decisions": list(_decisions(request))}))
    if request.purpose == "summary":
        before = request.said.partition("\n")[2].partition("\n\nNew messages:")[0]
        told = [m["text"] for m in request.records("New messages:") if any(_facts(m))]
        kept = [line for line in before.split("\n") if line not in ("(none)", "Small talk.")]
        return Reply("\n".join(dict.fromkeys(kept + told)) or "Small talk.")
    question = request.said.rpartition("\n\n")[2]
    if "tools" in request.body:
        if asked := re.match(r"Remember: (.+)", question):
            return Reply(calls=[("remember", {"text": asked[1]})])
        if asked := re.match(r"Forget (?:that |where )?I (\w+)", question):
            shown = re.findall(rf"(?i)\\n- [^#]*?{asked[1]}[^#]*, #(\d+)\)", request.text)
            return Reply("One moment.", [("forget", {"id": int(id)}) for id in shown[-1:]])
    return Reply("Understood." if question else "Done.")


def _facts(message):
    for pattern, fact, topic in STATEMENTS if message["role"] == "user" else ():
        if found := re.search(pattern, message["text"]):
            yield fact.format(found[1]), topic


def _decisions(request):
    saved = request.records("Saved facts:")
    for message in request.records("New messages:"):
        for text, topic in _facts(message):
            old = next((f["fact"] for f in saved if topic and f["text"].startswith(topic)), None)
            action = "replace" if old else "add"
            decision = {
                "action": action,
                "text": text,
                "fact": old,
                "sources": [message["message"]],
            }
            yield decision | ({"pinned": True} if text.startswith("Allergic") else {})
