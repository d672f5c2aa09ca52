import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

WRITER = """
import sys
from wellkept import Memory
print(flush=True)
sys.stdin.read()
with Memory(sys.argv[1]) as memory:
    user = memory.user("a")
    user.remember("Owns a canoe")
    for n in range(10):
        user.log(f"Writer {sys.argv[2]} did step {n}")
        user.remember(f"Last seen: {sys.argv[2]} at {n}", key="last")
    user.forget(user.log(f"A slip of writer {sys.argv[2]}").id)
"""

ENDLESS = """
import itertools, sys
from wellkept import Memory
user = Memory(sys.argv[1]).user("a")
for n in itertools.count():
    print(user.log(f"Step {n}").id, flush=True)
"""


def start(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_eight_processes_create_and_write_one_store(open_memory, target):
    writers = [start(WRITER, target, n) for n in range(8)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 8
    user = open_memory(target).user("a")
    canoe, last = user.facts()
    assert canoe.text == "Owns a canoe"
    assert len(user.history(last.id)) == len(user.logs()) == 80


def test_an_acknowledged_write_survives_kill_9(open_memory, target):
    writer = start(ENDLESS, target)
    acknowledged = {int(writer.stdout.readline()) for _ in range(30)}
    writer.kill()
    writer.wait()
    memory = open_memory(target)
    assert acknowledged <= {hit.id for hit in memory.user("a").recall("step", k=1000)}
    assert all(check.ok for check in memory.doctor())


def test_a_reader_always_sees_exactly_one_version(user):
    user.remember("Version 0", key="v")

    def replace():
        for n in range(1, 30):
            user.remember(f"Version {n}", key="v")

    with ThreadPoolExecutor(4) as pool:
        writing = pool.submit(replace)
        counts = list(pool.map(lambda _: len(user.recall("version")), range(100)))
        writing.result()
    assert set(counts) == {1}


def test_a_read_does_not_wait_for_a_writer(open_memory, target, clock):
    memory = open_memory(target)
    user = memory.user("a")
    fact = user.remember("Owns a canoe")
    clock.advance(days=2)
    with memory._engine.store.write(user.scope):
        assert open_memory(target).user("a").recall("boat")[0].item == fact
