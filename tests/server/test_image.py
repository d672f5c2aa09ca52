"""The Dockerfile's steps, run in a folder in place of a container. No image is built."""

import json
import os
import re
import shutil
import socket
import stat
import subprocess
import sys
from pathlib import Path
from string import Template

import httpx
import pytest
import yaml

ROOT = Path(__file__).parents[2]


class Image:
    """Carries out the instructions that the file uses, but for changing the user."""

    def __init__(self, root):
        self.root, self.folder, self.user = root, root, None
        python = Path(sys.executable).parent  # with none of its commands, as in the base image
        (root / "python").symlink_to((python / "python").resolve())
        self.env = {n: v for n, v in os.environ.items() if not n.startswith(("PYTHON", "WELLKEPT"))}
        self.env["PATH"] = f"{root}{os.pathsep}{os.defpath}"
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
        text = text.replace("0.0.0.0", "127.0.0.1").replace("8000", str(self.port))
        text = text.replace("10001", str(os.getuid() or 10001))
        text = re.sub(r"(?<=[ =])/(?=opt|data)", f"{root}/", text)
        for name, rest in re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE):
            self._carry_out(name, rest)

    def _carry_out(self, name, rest):
        match name:
            case "WORKDIR":
                self.folder = Path(rest)
                self.folder.mkdir(parents=True, exist_ok=True)
            case "COPY":
                for source in rest.split()[:-1]:
                    assert f"!{source}" in (ROOT / ".dockerignore").read_text().split()
                    copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copy
                    copy(ROOT / source, self.folder / source)
            case "ENV":
                pairs = Template(rest).substitute(self.env).split()
                self.env |= dict(pair.split("=") for pair in pairs)
            case "RUN":
                self.run("sh", "-c", rest)
            case "USER":
                self.user = int(rest)
            case "HEALTHCHECK":
                self.health_check = json.loads(rest.partition("CMD")[2])
            case "CMD":
                self.command = json.loads(rest)
            case _:
                assert name in ("FROM", "VOLUME", "EXPOSE")

    def start(self, *command, **env):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.env | env, **output)

    def run(self, *command, code=0, **env):
        with self.start(*command, **env) as process:
            out, errors = process.communicate()
        assert process.returncode == code, out + errors
        return out


def test_the_image_serves_alone_and_as_composed(postgres_url, tmp_path):
    if not shutil.which("install"):
        pytest.skip("the Dockerfile's steps need a POSIX shell and its tools")
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    composed = services["wellkept"]["environment"]
    owner = services["postgres"]["environment"]["POSTGRES_USER"]
    assert composed["WELLKEPT_DB"] == f"postgresql://{owner}@postgres/{owner}"

    image = Image(tmp_path)
    assert image.user and (tmp_path / "data").stat().st_uid == image.user
    installed = {file: file.stat() for file in (tmp_path / "opt").rglob("*")}
    assert all(status.st_mode & stat.S_IROTH for status in installed.values())
    for env in ({}, composed | {"WELLKEPT_DB": postgres_url}):
        image.run(*image.health_check, code=1)
        key = image.run("wellkept", "keys", "create", "--user", "ana", **env).strip()
        with image.start(*image.command, **env) as server:
            try:
                assert "Serving" in server.stderr.readline()
                image.run(*image.health_check)
                url = f"http://127.0.0.1:{image.port}/v1"
                with httpx.Client(base_url=url, headers={"X-API-Key": key}) as api:
                    api.post("/facts", json={"text": "Owns a canoe"})
                    assert "canoe" in api.post("/recall", json={"query": "boat"}).text
            finally:
                server.terminate()
    assert {*(tmp_path / "opt").rglob("*")} == {*installed}, "the image's user cannot write there"
