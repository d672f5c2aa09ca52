"""Two servers on PostgreSQL behind nginx with TLS, set up as docs/deploying.md says."""

import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from pathlib import Path

import httpx
import pytest

from wellkept import Memory, StorageError

NGINX = shutil.which("nginx", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
MANUAL = Path(__file__).parents[2] / "docs" / "deploying.md"
SELF_SIGNED = (
    "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 "
    "-keyout wellkept.key -out wellkept.crt"
)


@pytest.fixture
def servers(postgres_url, start_server):
    if not (NGINX and shutil.which("openssl")):
        pytest.skip("nginx or openssl is not installed")
    return [start_server(postgres_url) for _ in range(2)]


@pytest.fixture
def url(servers, tmp_path):
    subprocess.run(SELF_SIGNED.split(), cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    site = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/ssl", str(tmp_path))
    for example, server in zip(("127.0.0.1:8000;", "127.0.0.1:8001;"), servers, strict=True):
        site = site.replace(example, f"{server.url.removeprefix('http://')};")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {scratch} {site} }}"
    )
    with subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            while proxy.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            yield f"https://127.0.0.1:{port}"
        finally:
            proxy.terminate()


def test_two_servers_act_as_one(url, servers, postgres_url, open_memory, tmp_path, monkeypatch):
    key = open_memory(postgres_url).keys.create()[1]
    with pytest.raises(StorageError, match=r"(?i)certificate"):
        Memory(url, api_key=key)
    monkeypatch.setenv("SSL_CERT_FILE", certificate := str(tmp_path / "wellkept.crt"))
    trust = ssl.create_default_context(cafile=certificate)

    with Memory(url, api_key=key) as memory, httpx.Client(base_url=url, verify=trust) as browser:
        user = memory.user("zoë")
        fact = user.remember("Owns a canoe")
        assert [user.recall("boat")[0].id for _ in range(4)] == [fact.id] * 4
        user.forget(fact.id)
        assert [user.recall("boat") for _ in range(4)] == [[]] * 4

        user.thread("a/b").add("user", "Hello")
        headers = {"X-API-Key": key, "X-End-User-ID-Encoded": "zo%C3%AB"}
        assert browser.get("/v1/threads/a%2Fb", headers=headers).json()["id"] == "a/b"
        signed_in = browser.post("/ui/sign-in", data={"key": key}, headers={"Origin": url})
        assert "secure" in signed_in.headers["set-cookie"].lower()
        assert all("zoë" in browser.get("/ui/users").text for _ in servers)

        for server in servers:  # each has had its share
            counted = httpx.get(f"{server.url}/metrics", headers={"X-API-Key": key}).text
            assert "user.recall" in counted
        servers[0].terminate()
        servers[0].wait()
        entries = [user.log(f"Entry {n}") for n in range(4)]
        assert sorted(entry.id for entry in user.logs()) == [entry.id for entry in entries]
