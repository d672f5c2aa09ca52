"""Which options would do nothing, and are refused before a command starts.

Only what is typed is refused. An environment variable is set for many commands at once.
"""

from collections.abc import Collection, Iterator
from typing import Any

from wellkept import InvalidInput

STORE = ("--db",)
PLACE = ("--project", "--environment")
WHOSE = ("--user", "--shared", *PLACE)
ONE_SCOPE = (*STORE, *WHOSE)
JOINED = (*ONE_SCOPE, "--with-shared")

# The options for store and scope that a command takes, if they are not ONE_SCOPE.
TAKES = {
    "demo": (),
    "keys create": (*STORE, "--user", *PLACE),
    **dict.fromkeys(("backup", "doctor", "encrypt", "reindex", "rekey", "serve"), STORE),
    **dict.fromkeys(("keys list", "keys revoke", "threads sweep"), STORE),
    **dict.fromkeys(("chat", "context", "mcp", "profile", "recall", "setup", "show"), JOINED),
}
# For a command, or for any: an option or argument, and those that it leaves without effect.
OVERRIDES: dict[str, dict[str, tuple[str, ...]]] = {
    "*": {"--shared": ("--user",)},
    "export": {"--all": WHOSE, "--everywhere": ("--shared", *PLACE)},
    "forget": {"--everywhere": ("--shared", *PLACE)},
    "keys create": {"--metrics-only": ("--user", *PLACE)},
    "mcp": {"--shared": ("--with-project", "--hooks")},
    "restore": {"FILE": WHOSE},
    "review": {"--json": ("--interactive",)},
    "setup": {
        "--undo": (
            *JOINED,
            "--no-capture",
            "--exclude",
            "--include",
            "--ttl-days",
            "--import",
            "--topics",
        )
    },
    "sync": {"--unlink": ("--allow-secrets",)},
}
# For a command: an option, and the option or argument without which it has no effect.
NEEDS = {"log": {"--allow-secrets": "TEXT"}, "mcp": {"--folder": "--with-project"}}


def never_taken(command: str) -> set[str]:
    return set(JOINED).difference(TAKES.get(command, ONE_SCOPE))


def refuse(command: str, context: Any, in_force: Collection[str] = ()) -> None:
    """Raise for a typed option that would do nothing. `in_force` are those set in other ways."""
    typed = list(_typed(context))
    overrides = OVERRIDES["*"] | OVERRIDES.get(command, {})
    for option in typed:
        if option in never_taken(command):
            raise InvalidInput(f"{option} does nothing for `wellkept {command}`. Leave it out.")
        if (needed := NEEDS.get(command, {}).get(option)) and needed not in typed:
            raise InvalidInput(f"{option} does nothing without {needed}.")
    for other in (*typed, *in_force):
        for option in overrides.get(other, ()):
            if option in typed:
                cause = other if other in typed else f"{other}, which the environment sets"
                raise InvalidInput(f"{option} does nothing with {cause}. Leave one of them out.")


def _typed(context: Any) -> Iterator[str]:
    """The options on the command line, before and after the command, and its arguments' names."""
    if context.parent:
        yield from _typed(context.parent)
    for each in context.command.params:
        source = context.get_parameter_source(each.name)
        if source and source.name == "COMMANDLINE":
            yield _as_written(each, context.params.get(each.name))


def _as_written(parameter: Any, value: Any) -> str:
    if parameter.metavar == "ID|FILE":
        return "ID" if value.isdecimal() else "FILE"
    name: str = ((value is False and parameter.secondary_opts) or parameter.opts)[0]
    return name if name.startswith("-") else name.upper()
