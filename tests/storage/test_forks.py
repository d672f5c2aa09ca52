"""A `Memory` that is open and in use works on both sides of a fork."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
from standin import StandIn

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")

# Each script has a process of its own, so that pytest's threads are not forked.
START = """
import os, signal, sys, threading, traceback, warnings
from wellkept import Memory
warnings.simplefilter("ignore", DeprecationWarning)  # about forking a process that has threads
memory = Memory(sys.argv[1], encryption_key=sys.argv[2] or None)
memory.user("parent").remember("Owns a canoe")
memory.user("parent").recall("boat")

def fork(work, *arguments):
    if child := os.fork():
        return child
    signal.alarm(90)
    try:
        work(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)

def join(*children):
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * len(children)
"""

SIDE_BY_SIDE = """
def work(name):
    user = memory.user(name)
    for n in range(8):
        fact = user.remember(f"The locker of {name} is number {n}", key="locker")
        assert [hit.text for hit in user.recall("locker")] == [fact.text]
    user.forget(user.log("A slip").id)
    if name == "ada":
        join(fork(work, "grandchild"))
    memory.close()

children = [fork(work, name) for name in ("ada", "bram", "chen")]
for _ in range(30):
    assert [fact.text for fact in memory.user("parent").facts()] == ["Owns a canoe"]
join(*children)
memory.user("parent").log("The children have closed their side")
"""

PARENT_CLOSES = """
def work():
    memory.user("child").log("Before")
    os.write(started, b".")
    os.read(closed, 1)
    for n in range(20):
        memory.user("child").log(f"After {n}")

(has_started, started), (closed, close) = os.pipe(), os.pipe()
child = fork(work)
os.read(has_started, 1)
memory.close()
os.write(close, b".")
join(child)
"""

WHILE_THREADS_ARE_BUSY = """
def keep_busy(call):
    while not done:
        call()

def work(n):
    user = memory.user("parent")
    user.log_many([{"text": f"Child {n} was here"}, {"text": "Twice"}])
    assert user.recall("boat", kinds=["fact"])[0].text == "Owns a canoe"

user, done = memory.user("parent"), False
calls = lambda: user.recall("boat"), lambda: memory.user("busy").log("Busy"), user.review
threads = [threading.Thread(target=keep_busy, args=[call]) for call in calls]
for thread in threads:
    thread.start()
export = user.records()  # a snapshot that stays open across the forks
first = next(export)
try:
    for n in range(8):
        join(fork(work, n))
finally:
    done = True
assert [record["type"] for record in export].count("fact") == 1
for thread in threads:
    thread.join()
"""

ORDINARY_EXIT = """
if not (child := os.fork()):
    sys.exit()
join(child)
memory.user("parent").log("Still open")
"""

MODEL_CLIENTS = """
from wellkept.models.language_anthropic import AnthropicModel
from wellkept.models.language_openai import OpenAIModel

def work(model, parents):
    model.complete("Be brief.", "Hello", None)
    assert model.client is model.client is not parents

for model in AnthropicModel("claude-haiku-4-5"), OpenAIModel("gpt-5-mini"):
    model.complete("Be brief.", "Hello", None)
    join(fork(work, model, model.client))
    model.complete("Be brief.", "Hello", None)
"""

PYTORCH = """
def work():
    assert memory.user("parent").recall("boat")[0].text == "Owns a canoe"

join(fork(work))
"""


def run(script, target, key="", env=None):
    command = [sys.executable, "-c", START + script, str(target), key]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
    assert not done.returncode and "Traceback" not in done.stderr, done.stderr


def test_children_and_their_parent_each_get_their_own_answers(target, open_memory):
    run(SIDE_BY_SIDE, target)
    memory = open_memory(target)
    for name in ("ada", "bram", "chen", "grandchild"):
        assert len(memory.user(name).history(memory.user(name).facts()[0].id)) == 8
    assert all(check.ok for check in memory.doctor())


def test_a_childs_writes_outlive_its_parents_close(target, open_memory):
    run(PARENT_CLOSES, target)
    assert len(open_memory(target).user("child").logs()) == 21


def test_an_encrypted_store_can_be_forked(path, open_memory):
    run(PARENT_CLOSES, path, "a key")
    assert len(open_memory(path, encryption_key="a key").user("child").logs()) == 21


def test_a_fork_amid_searches_writes_and_an_export(target, open_memory):
    run(WHILE_THREADS_ARE_BUSY, target)
    memory = open_memory(target)
    assert len(memory.user("parent").logs()) == 16
    assert all(check.ok for check in memory.doctor())


def test_a_child_that_just_exits_leaves_the_parent_alone(target, open_memory):
    run(ORDINARY_EXIT, target)
    assert len(open_memory(target).user("parent").logs()) == 1


def test_a_child_has_its_own_connection_to_a_model(path):
    with StandIn() as standin:
        run(MODEL_CLIENTS, path, env=standin.env)
        assert len(standin.requests) == 6


@pytest.mark.skipif(not find_spec("sentence_transformers"), reason="no sentence-transformers")
def test_a_child_can_embed_with_pytorch(path):
    model = "sentence-transformers:paraphrase-multilingual-MiniLM-L12-v2"
    run(PYTORCH, path, env={"WELLKEPT_EMBEDDER": model, "OMP_NUM_THREADS": "2"})
