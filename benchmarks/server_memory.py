"""A server's resident memory as ever more users search, beside its --cache-mb. For Linux.

python -m benchmarks.server_memory postgresql://user@127.0.0.1/postgres
"""

import argparse
import re
import sys
from pathlib import Path

from benchmarks.load import SeedEmbedder, Tally, filled, over_http, served
from wellkept import Memory

CLIENTS = 8


def resident_mb(pid: int) -> float:
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("url", help="a PostgreSQL server on which databases may be created")
    parser.add_argument("--users", type=int, default=10_000)
    parser.add_argument("--items", type=int, default=20, help="for each user")
    parser.add_argument("--cache-mb", type=int, default=128)
    options = parser.parse_args()

    users, tally, sizes = [f"u{n}" for n in range(options.users)], Tally(), []
    tenth = len(users) // 10
    with (
        filled(options.url, users, options.items, SeedEmbedder()) as url,
        Memory(url) as memory,
        served(url, "--cache-mb", options.cache_mb) as server,
    ):
        _, secret = memory.keys.create()
        for end in range(tenth, len(users) + 1, tenth):
            asks = [(user, False, {"query": "a trip?"}) for user in users[end - tenth : end]]
            over_http(server.port, secret, [asks[n::CLIENTS] for n in range(CLIENTS)], tally)
            sizes.append(resident_mb(server.pid))
            print(f"{end:7,} users: {sizes[-1]:4.0f} MiB")
    growth = max(sizes) - sizes[0]
    print(f"Growth after the first tenth: {growth:.0f} MiB (target: at most {options.cache_mb})")
    return 0 if growth <= options.cache_mb and not (tally.errors or tally.strays) else 1


if __name__ == "__main__":
    sys.exit(main())
