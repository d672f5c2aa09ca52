"""The OpenAPI document as a page. It has no script, since it shares an origin with /ui."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt
from markupsafe import Markup

router = APIRouter(include_in_schema=False)
templates = Environment(loader=PackageLoader("wellkept.server"), autoescape=True)
markdown = MarkdownIt("commonmark", {"html": False})
templates.filters["markdown"] = lambda text: Markup(markdown.renderInline(text or ""))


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
