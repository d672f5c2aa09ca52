"""Tells what a person typed from what a coding agent's program added to their turn."""

import re

# Only these names: a person may well paste XML or HTML of their own.
TAGS = """
    system-reminder system_reminder task-notification teammate-message user-prompt-submit-hook
    local-command-caveat local-command-stdout local-command-stderr command-message command-name
    bash-input bash-stdout bash-stderr ide_opened_file ide_selection ide_diagnostics
    environment_context user_instructions user_shell_command turn_aborted subagent_notification
    hook_prompt hook_context session_context
""".split()

_OPENING = re.compile(rf"(?<!`)<({'|'.join(TAGS)})(?: [^<>]{{0,500}})?>")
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
