"""Tells SQLite's query planner what a store is like, so that every store gets the same plans.

With no statistics it assumes that a scope has about ten rows, and will scan one rather than use an
index. `ANALYZE` would only give it the average, and one scope may be far larger than the rest.
"""

from wellkept.storage.store import Transaction

ROWS = 1_000_000
ROWS_IN_A_SCOPE = 100_000
ROWS_WITH_ONE_VALUE = 10
FEW_VALUES = ("kind", "pinned", "embedder")  # columns that narrow a search very little

INDEXES = """
    SELECT tables.name, indexes.name, indexes."unique", indexes.partial
    FROM sqlite_schema tables, pragma_index_list(tables.name) indexes WHERE tables.type = 'table'
"""


def write_statistics(tx: Transaction) -> None:
    """Describe every index that starts with the scope. Call this after the schema has changed."""
    tx.run("ANALYZE sqlite_schema; DELETE FROM sqlite_stat1")  # the first makes that table
    for table, index, unique, partial in tx.tuples(INDEXES):
        first, *others = tx.column("SELECT name FROM pragma_index_info(:index)", index=index)
        if first == "scope":
            share = 4 if partial else 1
            rows = [ROWS // share, ROWS_IN_A_SCOPE // share]
            for column in others:
                narrowed = rows[-1] // 2 if column in FEW_VALUES else ROWS_WITH_ONE_VALUE
                rows.append(min(narrowed, rows[-1]))
            if unique:
                rows[-1] = 1
            sql = "INSERT INTO sqlite_stat1 VALUES (:table, :index, :rows)"
            tx.run(sql, table=table, index=index, rows=" ".join(map(str, rows)))
    tx.run("ANALYZE sqlite_schema")  # reads them
