"""Pins what programs are written against: names, signatures, commands, flags and routes.

A released line of public_api.txt may gain optional parameters, and must not otherwise change or go.
After an addition, rewrite the file with: python tests/test_public_api.py
"""

import ast
import dataclasses
import inspect
import re
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import typer

import wellkept
from wellkept import Memory
from wellkept.cli.root import app
from wellkept.server import create_app

PINNED = Path(__file__).with_name("public_api.txt")
MODULES = {
    "wellkept": None,  # None stands for the module's `__all__`
    "wellkept.aio": None,
    "wellkept.chat": None,
    "wellkept.mcp": None,
    "wellkept.server": None,
    "wellkept.tools": ["MemoryTools", "ToolDefinition", "ToolResult"],
    "wellkept.integrations.anthropic": ["AsyncWellkeptMemoryTool", "WellkeptMemoryTool"],
    "wellkept.projects": ["project_name"],
    "wellkept.integrations.langgraph": ["WellkeptStore"],
    "wellkept.integrations.openai_agents": ["WellkeptSession"],
}
HANDED_OUT = {"User", "Thread", "DocumentStore", "ApiKeys"}  # nobody constructs these


def signature(function):
    """Without annotations, whose spelling depends on the version of Python."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    written = re.sub(r'"[^"]{80,}"', "PROMPT", str(inspect.Signature(parameters)))
    return re.sub(r"<function (\S+) at \w+>", r"\1", written)


def members(name, kind):
    if issubclass(kind, Exception):
        yield f"{name}: {', '.join(base.__name__ for base in kind.__bases__)}"
    elif dataclasses.is_dataclass(kind):
        yield f"{name}: {', '.join(field.name for field in dataclasses.fields(kind))}"
    elif kind.__name__ in HANDED_OUT or getattr(kind, "_is_protocol", False):
        yield name
    else:
        yield name + signature(kind.__init__)
    ours = (base for base in kind.__mro__ if base.__module__.startswith("wellkept"))
    for attribute in sorted({each for base in ours for each in vars(base) if each[0] != "_"}):
        value = getattr(kind, attribute)
        if isinstance(value, property):
            yield f"{name}.{attribute}"
        elif inspect.isfunction(value):
            yield f"{name}.{attribute}{signature(value)}"


def library():
    for module_name, names in MODULES.items():
        module = import_module(module_name)
        for name in names or module.__all__:
            value, full = getattr(module, name), f"{module_name}.{name}"
            if inspect.isclass(value):
                yield from members(full, value)
            else:
                yield full + (signature(value) if inspect.isfunction(value) else "")


def commands(name, command):
    words = ["/".join(each.opts + each.secondary_opts) for each in command.params]
    yield " ".join([name, *words])
    if hasattr(command, "list_commands"):
        for each in command.list_commands(None):
            yield from commands(f"{name} {each}", command.get_command(None, each))


def routes():
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "memory.db")) as memory:
        paths = create_app(memory).openapi()["paths"]
    return sorted(f"{method.upper()} {path}" for path in paths for method in paths[path])


def surface():
    return [*library(), *commands("wellkept", typer.main.get_command(app)), *routes()]


def test_the_public_api_is_as_pinned():
    assert surface() == PINNED.read_text(encoding="utf-8").splitlines()


def test_type_checkers_see_the_names_that_are_exported():
    nodes = ast.walk(ast.parse(inspect.getsource(wellkept)))
    typed = [node.asname for node in nodes if isinstance(node, ast.alias) and node.asname]
    assert sorted(typed) == wellkept.__all__


def test_a_local_search_imports_only_what_it_needs(path):
    command = [sys.executable, "-X", "importtime", "-m", "wellkept", "recall", "boat", "--db", path]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "wellkept.search.index" in imported
    assert not {"pydantic", "httpx2", "rich.console", "wellkept.core.erasure.plan"} & set(imported)


def test_the_manual_names_every_call_and_command():
    docs = PINNED.parent.parent / "docs"
    manual = "".join(page.read_text(encoding="utf-8") for page in docs.glob("*.md"))
    pattern = r"^wellkept(?:\.(?:Memory|User|Thread)\.| )(\w+)"
    names = set(re.findall(pattern, "\n".join(surface()), re.MULTILINE))
    assert [name for name in sorted(names) if not re.search(rf"[`. ]{name}[`( ]", manual)] == []


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n", encoding="utf-8")
