"""Many clients on one PostgreSQL store: `wellkept serve` beside the same calls in-process.

    python benchmarks/load.py postgresql://user@127.0.0.1/postgres

It creates two databases on that server, one a tenth the size of the other, and drops them after.
It exits with 1 on any error, lost write or hit from another scope, and on a missed target.
"""

import argparse
import asyncio
import functools
import itertools
import json
import os
import random
import re
import statistics
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import psycopg

from wellkept import Memory
from wellkept.models.choice import choose_embedder
from wellkept.models.embedders import encode

VERBS = "Planned Cancelled Booked Discussed Postponed Enjoyed Reviewed Organised".split()
EVENTS = (
    "a dentist visit, the quarterly budget, a sailing lesson, the kitchen repairs, a book club, "
    "the database upgrade, a wedding speech, the tax return, a chess match, the team offsite, "
    "a cooking class, the visa interview, a marathon, the product launch, a piano recital"
).split(", ")
CITIES = "Porto Ghent Turin Oslo Kyoto Lima Accra Perth Quebec Tunis Hanoi Riga".split()
TEXTS = [f"{verb} {what} in {city}" for verb in VERBS for what in EVENTS for city in CITIES]
LEAST_THROUGHPUT, MOST_SLOWDOWN, MOST_FOR_JOINING = 0.8, 1.5, 2.1
CACHE_MB = 2048  # so that no run is measured reading its users in again
SERIAL = itertools.count()


@dataclass
class Tally:
    seconds: float = 0
    cpu: float = 0  # seconds, in the server or this process, and not in the database
    recalls: list[float] = field(default_factory=list)
    written: list[tuple[str, int, str]] = field(default_factory=list)
    errors: int = 0
    strays: int = 0

    @property
    def calls(self):
        return len(self.recalls) + len(self.written)

    @property
    def throughput(self):
        return self.calls / self.seconds

    @property
    def cpu_ms(self):
        return self.cpu / self.calls * 1e3

    def recalled(self, user, owners, started):
        self.recalls.append(time.perf_counter() - started)
        self.errors += not owners
        self.strays += sum(owner != user for owner in owners)


class SeedEmbedder:
    """The real model, asked once for each distinct text. Used only to fill the stores."""

    def __init__(self):
        real = choose_embedder(None)
        self.name, self.embed = real.name, real.embed
        self._encode = functools.cache(lambda text: next(encode(real, [text])))

    def embed_tokens(self, texts):
        return map(self._encode, texts)


@contextmanager
def filled(server_url, users, items, embedder):
    """The URL of a new database, in which each user has half facts and half log entries."""
    name = f"wellkept_load_{uuid.uuid4().hex}"
    url = urlsplit(server_url)._replace(path=f"/{name}").geturl()
    with psycopg.connect(server_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            with Memory(url, embedder=embedder) as memory:
                for user in users:
                    texts = random.Random(user).sample(TEXTS, items)
                    rows = [{"text": text, "metadata": {"owner": user}} for text in texts]
                    memory.user(user).remember_many(rows[::2])
                    memory.user(user).log_many(rows[1::2])
            with psycopg.connect(url, autocommit=True) as database:
                database.execute("VACUUM ANALYZE")
            yield url
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def served(url, *more):
    """A `wellkept serve` process, which has a `port`."""
    options = ["--db", url, "--port", "0", "--no-access-log", *map(str, more)]
    command = [sys.executable, "-m", "wellkept", "serve", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            server.port = int(re.search(r"http://127.0.0.1:(\d+)", server.stderr.readline())[1])
            threading.Thread(target=sys.stderr.writelines, args=[server.stderr]).start()
            yield server
        finally:
            server.terminate()
            server.wait()


def server_cpu(port, secret):
    """The processor time that a server's workers have used, where the system tells them."""
    request = Request(f"http://127.0.0.1:{port}/metrics", headers={"X-API-Key": secret})
    with urlopen(request) as answer:
        page = answer.read().decode()
    return sum(map(float, re.findall(r"^process_cpu_seconds_total\S* (\S+)", page, re.MULTILINE)))


def mix(users, seconds):
    """(user, is it a write, arguments), nine reads to one write, until the time is up."""
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        serial = next(SERIAL)
        dice = random.Random(serial)
        user = dice.choice(users)
        if serial % 10:
            yield user, False, {"query": f"{dice.choice(EVENTS)} near {dice.choice(CITIES)}?"}
        else:
            text = f"{dice.choice(TEXTS)}, note {serial}"
            yield user, True, {"text": text, "metadata": {"owner": user}}


def in_process(memory, plans, tally):
    def work(plan):
        for user, writes, arguments in plan:
            started = time.perf_counter()
            if writes:
                fact = memory.user(user).remember(**arguments)
                tally.written.append((user, fact.id, fact.text))
            else:
                hits = memory.user(user).recall(**arguments)
                tally.recalled(user, [hit.metadata["owner"] for hit in hits], started)

    with ThreadPoolExecutor(len(plans)) as pool:
        list(pool.map(work, plans))


def over_http(port, secret, plans, tally):
    # Bare keep-alive sockets: a full HTTP client would take a good share of the server's cores.
    async def work(plan):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for user, writes, arguments in plan:
            started, body = time.perf_counter(), json.dumps(arguments)
            writer.write(
                f"POST /v1/{'facts' if writes else 'recall'} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
                f"X-API-Key: {secret}\r\nX-End-User-ID: {user}\r\n"
                f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
                f"{body}".encode()
            )
            head = await reader.readuntil(b"\r\n\r\n")
            length = int(re.search(rb"content-length: (\d+)", head)[1])
            answer = json.loads(await reader.readexactly(length))
            if not head.startswith(b"HTTP/1.1 200"):
                tally.errors += 1
            elif writes:
                tally.written.append((user, answer["id"], arguments["text"]))
            else:
                tally.recalled(user, [hit["metadata"]["owner"] for hit in answer], started)
        writer.close()

    async def together():
        await asyncio.gather(*map(work, plans))

    asyncio.run(together())


@dataclass
class Run:
    """One way to send the mix, and what came of it."""

    memory: Memory
    users: list[str]
    clients: int
    send: functools.partial
    cpu: Callable[[], float] = time.process_time
    tally: Tally = field(default_factory=Tally)

    def warm_up(self):
        """Each client asks for every user, so that each worker has read them all."""
        plan = [(user, False, {"query": "warm"}) for user in self.users]
        self.send([plan] * min(self.clients, 6), Tally())

    def measure(self, seconds):
        used, started = self.cpu(), time.perf_counter()
        self.send([mix(self.users, seconds) for _ in range(self.clients)], self.tally)
        self.tally.seconds += time.perf_counter() - started
        self.tally.cpu += self.cpu() - used

    def lost(self):
        kept = functools.cache(lambda user: {f.id: f.text for f in self.memory.user(user).facts()})
        return sum(kept(user).get(id) != text for user, id, text in self.tally.written)


def joining(memory, users, items):
    """The median time of a read over a user's scope and a shared one, over the user's alone."""
    memory.shared("team").remember_many({"text": t} for t in random.Random(0).sample(TEXTS, items))
    ratios = {}
    for call in ("recall", "context"):
        times = {(): [], ("team",): []}
        for n, (user, query) in enumerate(zip(itertools.cycle(users), TEXTS[::3], strict=False)):
            for shared in sorted(times, reverse=bool(n % 2)):
                started = time.perf_counter()
                getattr(memory.user(user, shared=shared), call)(f"{query} {len(shared)}?")
                times[shared].append(time.perf_counter() - started)
        alone, joined = map(statistics.median, times.values())
        ratios[call] = joined / alone
        print(
            f"{call} with a shared scope: {joined * 1e3:.1f} ms, {ratios[call]:.2f} times without "
            f"(target: at most {MOST_FOR_JOINING})"
        )
    return max(ratios.values()) <= MOST_FOR_JOINING


def report(runs):
    print(
        f"{'':32}{'calls/s':>9}{'recall p50':>12}{'p95':>10}{'errors':>8}{'lost':>6}{'strays':>8}"
        f"{'CPU/call':>11}"
    )
    faults = 0
    for name, run in runs.items():
        tally, lost = run.tally, run.lost()
        cuts = statistics.quantiles(tally.recalls, n=20)
        faults += tally.errors + lost + tally.strays
        print(
            f"{name:32}{tally.throughput:9.0f}{cuts[9] * 1e3:9.1f} ms{cuts[18] * 1e3:7.1f} ms"
            f"{tally.errors:8}{lost:6}{tally.strays:8}{tally.cpu_ms:8.1f} ms"
        )
    full, several, tenth, *direct = (run.tally for run in runs.values())
    best = max(tally.throughput for tally in direct)
    share = several.throughput / best
    slowdown = statistics.median(full.recalls) / statistics.median(tenth.recalls)
    print(f"Throughput: {share:.2f} of the best in-process (target: at least {LEAST_THROUGHPUT})")
    print(f"With one worker: {full.throughput / best:.2f}")
    least = min(tally.cpu_ms for tally in direct)
    print(f"Processor time for a call: {full.cpu_ms / least:.2f} times the least in-process")
    print(f"Median recall: {slowdown:.2f} times the tenth's (target: at most {MOST_SLOWDOWN})")
    return not faults and share >= LEAST_THROUGHPUT and slowdown <= MOST_SLOWDOWN


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("url", help="a PostgreSQL server on which databases may be created")
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--items", type=int, default=200, help="for each user")
    parser.add_argument("--workers", type=int, default=max(2, os.cpu_count() or 1))
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=10, help="of each run in each round")
    parser.add_argument("--rounds", type=int, default=3, help="runs take turns, to share any noise")
    options = parser.parse_args()

    embedder, everyone, runs = SeedEmbedder(), [f"u{n}" for n in range(options.users)], {}
    with ExitStack() as stack:
        for users in (everyone, everyone[::10]):
            print(f"Filling a store with {len(users):,} users", file=sys.stderr)
            url = stack.enter_context(filled(options.url, users, options.items, embedder))
            memory = stack.enter_context(Memory(url, cache_mb=CACHE_MB))
            _, secret = memory.keys.create()
            for workers in (1, options.workers) if users is everyone else (1,):
                server = stack.enter_context(
                    served(url, "--workers", workers, "--cache-mb", CACHE_MB)
                )
                send = functools.partial(over_http, server.port, secret)
                name = f"HTTP, {len(users):,} users, workers: {workers}"
                cpu = functools.partial(server_cpu, server.port, secret)
                runs[name] = Run(memory, users, options.clients, send, cpu)
        memory = next(iter(runs.values())).memory
        for threads in sorted({1, 2, options.clients}):
            send = functools.partial(in_process, memory)
            runs[f"in-process, threads: {threads}"] = Run(memory, everyone, threads, send)
        for run in runs.values():
            run.warm_up()
        for _ in range(options.rounds):
            for run in runs.values():
                run.measure(options.seconds)
        met = [report(runs), joining(memory, everyone, options.items)]
        return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
