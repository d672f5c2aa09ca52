"""Tells what a person typed from what a coding agent's program added to their turn."""

import re

ORIGIN = "origin"
"""In the metadata of a prompt that is not the person's own words. It is one of the three below."""
ORIGINS = SCRIPT, SCHEDULE, AGENT = "script", "schedule", "agent"

# Only these names: a person may well paste XML or HTML of their own.
TAGS = """
    system-reminder system_reminder task-notification user-prompt-submit-hook
    local-command-caveat local-command-stdout local-command-stderr command-message command-name
    bash-input bash-stdout bash-stderr ide_opened_file ide_selection ide_diagnostics
    environment_context user_instructions user_shell_command turn_aborted subagent_notification
    hook_prompt hook_context session_context
""".split()
_FROM_AGENTS = "teammate-message|cross-session-message|agent-message|channel(?= source=)"

_OPENING = re.compile(rf"(?<!`)<({'|'.join(TAGS)}|{_FROM_AGENTS})(?: [^<>]{{0,500}})?>")
_RELAYED = re.compile(rf"(?<!`)<(?:{_FROM_AGENTS}|task-notification)[ >]")
_PASTE = re.compile(r"<(pasted_content(?: id=[^<>]{1,80})?)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"
_BEFORE_FILES = "--- Content from referenced files ---"
_COMMAND = re.compile(
    r"<command-name>([^<]{1,200})</command-name>.{0,500}?<command-args>(.*)</command-args>",
    re.DOTALL,
)
_NOTICE = re.compile(r"\[Request interrupted by user[^\]]*\]|# AGENTS\.md instructions\b.*>", re.S)


def spoken(text: str) -> str:
    """Return a user's turn without the text that the agent's program put in it.

    A slash command counts as said only if it has arguments, as in `/plan add retries`.
    """
    if text.startswith("<command-") and (command := _COMMAND.search(text, 0)):
        return f"{command[1]} {command[2].strip()}" if command[2].strip() else ""
    kept, done, unclosed = [], 0, set()
    for opening in _OPENING.finditer(text):
        if opening.start() < done or (closing := f"</{opening[1]}>") in unclosed:
            continue
        if (end := text.find(closing, opening.end())) < 0:
            unclosed.add(closing)
            continue
        kept.append(text[done : opening.start()])
        done = end + len(closing)
    said = "".join([*kept, text[done:]]).strip() if kept else text
    return "" if _NOTICE.fullmatch(said.strip()) else said


def typed(prompt: str) -> str:
    """Return a coding agent's prompt as `spoken` does, and less the editor's state and files.

    What was pasted becomes a code block, which is kept but not taken for the person's words.
    """
    if prompt.startswith("# Context from my IDE") or f"\n{_AFTER_EDITOR_CONTEXT}" in f"\n{prompt}":
        _, found, request = prompt.rpartition(_AFTER_EDITOR_CONTEXT)
        prompt = request if found else ""
    said = spoken(prompt.partition(_BEFORE_FILES)[0])
    return _PASTE.sub(lambda paste: _fenced(paste[2]), said)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"\n{fence}\n{text.strip()}\n{fence}\n"


def origin(prompt: str) -> str | None:
    """Return `AGENT` for a prompt that passes on another agent's message."""
    return AGENT if _RELAYED.search(prompt) else None


def claude_code_origin(source: object, entrypoint: object) -> str | None:
    """Return a prompt's origin, from what Claude Code says of it and of how it was started."""
    if source in ("system", "loop_wakeup", "schedule_wakeup", "poll_event"):
        return SCHEDULE
    return SCRIPT if str(entrypoint).startswith("sdk-") else None
