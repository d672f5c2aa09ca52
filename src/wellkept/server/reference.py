"""The OpenAPI document as a page. It has no script, since it shares an origin with /ui."""

import tomllib
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt
from markupsafe import Markup

router = APIRouter(include_in_schema=False)
templates = Environment(loader=PackageLoader("wellkept.server"), autoescape=True)
markdown = MarkdownIt("commonmark", {"html": False})
templates.filters["markdown"] = lambda text: Markup(markdown.renderInline(text or ""))


def describe_fields(api: dict[str, Any]) -> None:
    """Fill in each description that an OpenAPI document lacks, from descriptions.toml."""
    known = tomllib.loads((files("wellkept.server") / "descriptions.toml").read_text("utf-8"))
    owners = {
        name: schema.get("properties", {}) for name, schema in api["components"]["schemas"].items()
    }
    for methods in api["paths"].values():
        for operation in methods.values():
            parameters = operation.get("parameters", ())
            owners[operation["operationId"]] = {each["name"]: each for each in parameters}
    for owner, fields in owners.items():
        meanings = known["anywhere"] | known.get(owner, {})
        for name in fields.keys() & meanings.keys():
            fields[name].setdefault("description", meanings[name])


@router.get("/docs")
def reference(request: Request) -> HTMLResponse:
    api = request.app.openapi()
    operations = [
        operation | {"method": method.upper(), "path": path, "tag": operation["tags"][0]}
        for path, methods in api["paths"].items()
        for method, operation in methods.items()
    ]
    tags = dict.fromkeys(operation["tag"] for operation in operations)
    page = templates.get_template("reference.html")
    return HTMLResponse(page.render(api=api, operations=operations, tags=tags))
