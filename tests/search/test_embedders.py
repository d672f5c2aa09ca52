import json
import shutil
import socket
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pytest

from wellkept import EmbedderMismatch, InvalidInput, ModelError
from wellkept.models import onnx
from wellkept.models.embedders import unit
from wellkept.models.other_embedders import OpenAIEmbedder
from wellkept.search import index as indexing

FACTS = ["Lives in Porto", "Allergic to peanuts", "Plays the oboe", "Has a beagle called Miso"]


class Hashing:
    """About the least that an embedder can be."""

    def __init__(self, dimensions, name=None, before=lambda: None):
        self.name, self.dimensions, self.before = name or f"hash-{dimensions}", dimensions, before

    def embed(self, texts):
        self.before()
        slots = [{zlib.crc32(word.encode()) % self.dimensions for word in t.split()} for t in texts]
        return [[slot in taken for slot in range(self.dimensions)] for taken in slots]


def filled(memory):
    user = memory.user("u")
    user.remember_many({"text": text} for text in FACTS)
    return user


@pytest.fixture
def folder(tmp_path, embedder):
    embedder.embed(["Fetch it if need be."])
    (tmp_path / "model").mkdir()
    shutil.copy(onnx.RELEASE.file(onnx.MODELS[0]), tmp_path / "model" / "model.onnx")
    shutil.copy(onnx.RELEASE.file(onnx.TOKENIZER), tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture
def endpoint(embedder, monkeypatch):
    """Serves the real model's vectors, shifted so that all look alike, as some models' do.

    It gives the sizes of the batches asked for. The model "capped" takes no more than ten texts.
    """
    batches = []

    class Embeddings(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            texts = asked["input"]
            batches.append(len(texts))
            refused = "Unacceptable" in texts or (asked["model"] == "capped" and len(texts) > 10)
            status = 404 if asked["model"] == "unknown" else 400 if refused else 200
            vectors = (embedder.embed(texts) + 0.1).tolist() if status == 200 else []
            data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"data": data[::-1]}).encode())

    with HTTPServer(("127.0.0.1", 0), Embeddings) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        yield batches
        server.shutdown()


def test_a_vector_does_not_depend_on_its_batch(embedder):
    assert np.array_equal(embedder.embed(FACTS)[2], embedder.embed(FACTS[2:3])[0])


def test_a_folder_with_the_default_model_opens_the_same_store(open_memory, path, folder):
    filled(open_memory(path))
    assert open_memory(path, embedder=folder).user("u").recall("any pets?")[0].text == FACTS[3]


def test_another_onnx_model_has_its_own_identity(open_memory, path, folder):
    with (folder / "model.onnx").open("ab") as model:
        model.write(b"\x32\x01x")  # sets the model's doc_string
    user = filled(open_memory(path, embedder=str(folder)))
    assert user.recall("any pets?")[0].text == FACTS[3]
    with pytest.raises(EmbedderMismatch):
        open_memory(path).user("u").recall("any pets?")


def test_a_broken_folder_is_named(open_memory, path, folder):
    (folder / "model.onnx").write_text("not a model")
    with pytest.raises(ModelError, match="Could not load"):
        filled(open_memory(path, embedder=folder))
    with pytest.raises(ModelError, match=r"no model\.onnx"):
        filled(open_memory(path, embedder=folder / "missing"))


def test_a_fetched_model_needs_no_network(cli, embedder):
    embedder.embed(["Fetch it if need be."])
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.setblocking(False)
        cli(
            "remember",
            "Owns a canoe",
            env={"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"},
        )
        with pytest.raises(BlockingIOError):
            hub.accept()


def test_a_model_that_cannot_be_fetched_is_a_clear_error(cli, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        env = {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_ENDPOINT": hub}
        done = cli("remember", "Owns a canoe", code=1, env=env)
    assert "WELLKEPT_EMBEDDER" in done.stderr
    assert not done.stdout


def test_a_download_waits_while_the_hub_is_busy(cli, embedder, tmp_path):
    files = {name: onnx.RELEASE.file(name).read_bytes() for name in onnx.RELEASE.digests}
    asked = []

    class Hub(BaseHTTPRequestHandler):
        """It turns away the first two requests of each kind for the tokenizer."""

        def do_HEAD(self):
            name = self.path.partition(f"{onnx.RELEASE.revision}/")[2]
            asked.append((self.command, name))
            is_busy = name == onnx.TOKENIZER and asked.count(asked[-1]) <= 2
            body = b"" if is_busy else files.get(name, b"")
            self.send_response(429 if is_busy else 200 if body else 404)
            self.send_header("Retry-After", "0")
            self.send_header("X-Repo-Commit", onnx.RELEASE.revision)
            self.send_header("ETag", f'"{onnx.RELEASE.digests.get(name)}"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        hub = f"http://127.0.0.1:{server.server_port}"
        cli("remember", "Owns a canoe", env={"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": hub})
        server.shutdown()
    assert asked.count(("GET", onnx.TOKENIZER)) == 3


def test_an_openai_compatible_endpoint(open_memory, path, endpoint):
    user = filled(open_memory(path, embedder="openai:small"))
    user.log("Renewed the TLS certificate")
    assert user.recall("which instrument?")[0].text == FACTS[2]
    assert user.context("how do volcanoes form?", kinds=["log"]).ids == ()
    with pytest.raises(ModelError, match="404"):
        open_memory(path, embedder="openai:unknown").reindex()


def test_a_cap_on_batches_is_found_and_kept_to(endpoint):
    texts = [f"Fact number {n}" for n in range(45)]
    capped = OpenAIEmbedder("capped")
    assert np.array_equal(capped.embed(texts), OpenAIEmbedder("small").embed(texts))
    endpoint.clear()
    capped.embed(texts)
    assert max(endpoint) <= 10


def test_one_refused_text_is_not_taken_for_a_cap(endpoint):
    embedder = OpenAIEmbedder("small")
    with pytest.raises(ModelError, match="400"):
        embedder.embed([*FACTS, "Unacceptable"])
    endpoint.clear()
    embedder.embed(FACTS)
    assert endpoint[0] == len(FACTS)


@pytest.mark.parametrize("name", onnx.RELEASE.digests)
def test_a_changed_file_of_the_default_model_is_refused(open_memory, path, monkeypatch, name):
    hub = path.parent.parent / "hub"
    snapshot = hub / "models--Xenova--all-MiniLM-L6-v2" / "snapshots" / onnx.RELEASE.revision
    (snapshot / "onnx").mkdir(parents=True)
    for each in onnx.RELEASE.digests:
        shutil.copy(onnx.RELEASE.file(each), snapshot / each)
    with (snapshot / name).open("ab") as file:
        file.write(b"\n" if name == onnx.TOKENIZER else b"\x32\x01x")  # it would still load
    monkeypatch.setenv("HF_HUB_CACHE", str(hub))
    with pytest.raises(ModelError, match=f"{name} .* changed.* Delete"):
        filled(open_memory(path, embedder=None))


def pooled(folder, config):
    (folder / "1_Pooling").mkdir(exist_ok=True)
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(config))
    return onnx.OnnxEmbedder(folder)


@pytest.mark.parametrize(
    ("mode", "flag"),
    [
        ("cls", "cls_token"),
        ("max", "max_tokens"),
        ("lasttoken", "lasttoken"),
        ("weightedmean", "weightedmean_tokens"),
    ],
)
def test_a_folder_pools_as_sentence_transformers_does(folder, embedder, mode, flag):
    modules = pytest.importorskip("sentence_transformers.sentence_transformer.modules")
    import torch

    pooling = modules.Pooling(384, mode)
    for config in pooling.get_config_dict(), {f"pooling_mode_{flag}": True}:
        ours = pooled(folder, config)
        [encoding] = ours.embed_tokens(FACTS[:1])
        expected = pooling({"token_embeddings": torch.tensor(encoding.tokens[None])})
        assert encoding.vector == pytest.approx(
            unit(expected["sentence_embedding"][0].numpy()), abs=1e-5
        )
        assert ours.name != embedder.name


def test_a_store_that_was_pooled_otherwise_needs_a_reindex(open_memory, path, folder):
    with (folder / "model.onnx").open("ab") as model:
        model.write(b"\x32\x01x")
    filled(open_memory(path, embedder=pooled(folder, {"pooling_mode": "mean"})))
    with pytest.raises(EmbedderMismatch):
        open_memory(path, embedder=pooled(folder, {"pooling_mode": "cls"})).user("u").recall("oboe")


@pytest.mark.parametrize("config", [{"pooling_mode": "new"}, {"pooling_mode": ["cls", "max"]}, []])
def test_pooling_that_cannot_be_done_is_refused(open_memory, path, folder, config):
    with pytest.raises(ModelError, match="pooling"):
        filled(open_memory(path, embedder=pooled(folder, config)))


def test_an_embedders_own_exception_is_a_model_error(open_memory, path):
    user = filled(open_memory(path, embedder=Hashing(8)))
    memory = open_memory(path, embedder=Hashing(8, before=lambda: 1 / 0))
    broken = memory.user("u")
    for call in (
        lambda: broken.remember("Owns a canoe"),
        lambda: broken.recall("canoe"),
        lambda: broken.thread("t").add("user", "Hello"),
        lambda: broken.documents.put("k", "Hello"),
        memory.reindex,
    ):
        with pytest.raises(ModelError, match="hash-8 failed: ZeroDivisionError") as failed:
            call()
        assert isinstance(failed.value.__cause__, ZeroDivisionError)
    assert len(user.facts()) == len(FACTS)


def test_a_model_of_sentence_transformers(open_memory, path):
    pytest.importorskip("sentence_transformers")
    model = "sentence-transformers:paraphrase-multilingual-MiniLM-L12-v2"
    user = filled(open_memory(path, embedder=model))
    entry = user.log("Стиральная машина сломалась")
    assert user.recall("Welches Instrument spielt sie?")[0].text == FACTS[2]
    assert user.recall("对什么食物过敏？")[0].text == FACTS[1]
    assert user.context("the broken washing machine", kinds=["log"]).ids == (entry.id,)
    assert user.context("¿Quién ganó el mundial?", kinds=["log"]).ids == ()


@pytest.mark.parametrize("vectors", [[], [[1.0], [2.0]], [[float("nan")]], [1.0], "no", None])
def test_what_an_embedder_gives_is_checked(open_memory, path, vectors):
    broken = Hashing(8)
    broken.embed = lambda texts: vectors
    with pytest.raises(ModelError, match="one vector"):
        open_memory(path, embedder=broken).user("u").log("Anything")


def test_what_is_no_embedder_is_refused(open_memory, path):
    with pytest.raises(InvalidInput, match="embed"):
        open_memory(path, embedder=object())


def test_a_change_of_size_under_one_name_is_refused(open_memory, target):
    filled(open_memory(target, embedder=Hashing(64, "mine")))
    user = open_memory(target, embedder=Hashing(32, "mine")).user("u")
    for call in (user.recall, user.log):
        with pytest.raises(EmbedderMismatch, match="64 numbers"):
            call("Anything")


@pytest.mark.parametrize("dimensions", [384, 50])
def test_another_embedder_is_refused_until_reindex(open_memory, target, dimensions):
    old = filled(open_memory(target))
    assert old.recall("oboe")
    memory = open_memory(target, embedder=Hashing(dimensions))
    for call in (memory.user("u").recall, memory.user("u").log):
        with pytest.raises(EmbedderMismatch, match="wellkept reindex"):
            call("oboe")
    assert memory.reindex() == len(FACTS)
    assert memory.user("u").recall("oboe")[0].text == FACTS[2]
    with pytest.raises(EmbedderMismatch):
        old.recall("oboe")


def test_reindex_carries_on_after_an_interruption(open_memory, target, monkeypatch):
    monkeypatch.setattr(indexing, "REINDEX_BATCH", 1)
    old, seen = filled(open_memory(target)), []

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        open_memory(target, embedder=Hashing(64)).reindex(interrupt)
    assert old.recall("any pets?")[0].text == FACTS[3]
    open_memory(target, embedder=Hashing(64)).reindex(lambda *step: seen.append(step))
    assert seen == [(1, 3), (2, 3), (3, 3)]


def test_writes_during_a_reindex_are_kept(open_memory, target):
    old = filled(open_memory(target))
    first = old.recall("Porto")[0].id
    writes = [lambda: None, lambda: (old.log("Bought a kayak"), old.update(first, text="In Braga"))]
    memory = open_memory(target, embedder=Hashing(64, before=lambda: writes and writes.pop(0)()))
    memory.reindex()
    for word in ("kayak", "Braga"):
        assert memory.user("u").recall(word)[0].signals["keywords"] > 0


def test_context_embeds_its_query_at_most_once(open_memory, path):
    calls = []
    user = filled(open_memory(path, embedder=Hashing(32, before=lambda: calls.append(1))))
    calls.clear()
    assert user.context("oboe", kinds=["fact"]).omitted == 0
    assert not calls
    assert user.context("oboe", budget=90).omitted > 0
    assert len(calls) == 1
