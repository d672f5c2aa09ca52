"""Prints the server's OpenAPI document, from which `make typescript` writes src/schema.ts."""

import json
from tempfile import TemporaryDirectory

from wellkept import Memory
from wellkept.server import create_app

with TemporaryDirectory() as folder, Memory(f"{folder}/empty.db") as memory:
    print(json.dumps(create_app(memory).openapi()))
