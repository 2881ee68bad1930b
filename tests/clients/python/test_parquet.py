"""Arrow and Parquet. They run in conda-forge's Python, which has pyarrow and DuckDB."""

import re
import shutil
from pathlib import Path

import pytest

from support import ROOT
from support.languages import checkout_environment, need, python_program, run

COMPARE = """
import sys, collide, duckdb
with collide.start(files="season") as client:
    written = client.write_parquet("all", tables=sys.argv[1:], label_words={"players": "eve"})
    assert 0 < len(written) < 50
    for table in sys.argv[1:]:
        asked = client.sql(f"SELECT * FROM {table}", label_words={"players": "eve"})
        read = duckdb.sql(f"SELECT * FROM 'all/{table}/*.parquet'")
        assert read.columns == asked.columns, table
        assert sorted(read.fetchall(), key=repr) == sorted(
            (tuple(row.values()) for row in asked.to_arrow().to_pylist()), key=repr
        ), table
        print(len(asked))
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs a program beside the folder `season`."""
    need("weed", "Parquet, whose Python comes from conda-forge with it,")
    folder = tmp_path_factory.mktemp("parquet")
    run(*python_program("clients/examples/season.py"), folder / "season")
    program = Path(shutil.which("weed")).with_name("python")
    return lambda source, *words: run(
        program, "-", *words, input=source, cwd=folder, env=checkout_environment()
    )


def test_duckdb_reads_what_sql_gives(python):
    tables = ["ticks", "positions", "intents", "contacts", "hits", "marks", "latest_bodies"]
    assert all(int(count) > 0 for count in python(COMPARE, *tables).split())


def test_the_history_page_prints_what_it_says(python):
    page = (ROOT / "docs/history.md").read_text()
    source, output = re.search(r"(?s)```python\n(.*?)```\s*```text\n(.*?)```", page).groups()
    assert python(source) == output
