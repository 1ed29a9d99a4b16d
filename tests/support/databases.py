"""The three engines that exported SQL must run in. Each takes an Arrow table and queries."""

import os
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import psycopg

from tests.support.tools import require_tool

TYPES = {"double": "DOUBLE PRECISION", "int64": "BIGINT", "bool": "BOOLEAN"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _create(table, name):
    columns = (f"{quoted(f.name)} {TYPES.get(str(f.type), 'TEXT')}" for f in table.schema)
    return f"CREATE TEMPORARY TABLE {quoted(name)} ({', '.join(columns)})"


def _rows(table):
    for batch in table.to_batches(10_000):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


@contextmanager
def in_duckdb(table, name="records"):
    with duckdb.connect() as connection:
        connection.register("given", table)
        connection.execute(f"CREATE TABLE {quoted(name)} AS FROM given")
        yield lambda query: connection.execute(query).fetchall()


@contextmanager
def in_sqlite(table, name="records"):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(_create(table, name))
        marks = ", ".join("?" * table.num_columns)
        connection.executemany(f"INSERT INTO {quoted(name)} VALUES ({marks})", _rows(table))
        yield lambda query: connection.execute(query).fetchall()


@contextmanager
def postgresql():
    """A throw-away server on a socket in its own folder. Yields a function like the two above."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    programs = Path(require_tool("initdb", *map(str, installed))).resolve().parent
    with tempfile.TemporaryDirectory() as folder:
        # PostgreSQL refuses to run as root.
        user = "nobody" if os.getuid() == 0 else None
        Path(folder).chmod(0o777 if user else 0o700)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        @contextmanager
        def in_postgresql(table, name="records"):
            with psycopg.connect(host=folder, port=5432, user="test", dbname="postgres") as session:
                session.execute(_create(table, name))
                with session.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
                    for row in _rows(table):
                        copy.write_row(row)
                yield lambda query: session.execute(query).fetchall()

        run("initdb", "-U", "test", "-E", "UTF8", "--locale=C", "--no-sync", "--auth=trust")
        options = f"-k {folder} -p 5432 -c listen_addresses='' -c fsync=off"
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", options)
        try:
            yield in_postgresql
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
