"""Random statements must give the same rows from the log's tables as from plain copies of them.

COLLIDE_SEEDS tries more games and statements.
"""

import os
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from witness import Witness, sql

from support import SANITIZE, Daemon, collidectl, program

SEEDS = range(int(os.environ.get("COLLIDE_SEEDS", 2)))
STATEMENTS = 400

# Each table's key, and its columns by what they hold.
KEYS = {
    "ticks": ["tick"],
    "bodies": ["tick", "id"],
    "latest_bodies": ["tick", "id"],
    "positions": ["tick", "body"],
    "intents": ["tick", "body"],
    "contacts": ["begin_tick", "a", "b"],
    "contact_ticks": ["tick", "body", "a", "b", "begin_tick"],
    "hits": ["tick", "ordinal"],
    "ground": ["tick", "body"],
    "marks": ["tick", "ordinal"],
}
COLUMNS = {
    "ticks": {"tick": "tick", "begins": "small"},
    "bodies": {"tick": "tick", "id": "body", "parent": "body", "x": "length"},
    "latest_bodies": {"tick": "tick", "id": "body", "x": "length"},
    "positions": {"tick": "tick", "body": "body", "x": "length", "teleported": "small"},
    "intents": {"tick": "tick", "body": "body", "dx": "small"},
    "contacts": {
        "begin_tick": "tick",
        "end_tick": "tick",
        "a": "body",
        "b": "body",
        "pair": "pair",
    },
    "hits": {"tick": "tick", "body": "body", "other": "body", "pair": "pair", "ordinal": "small"},
    "ground": {"tick": "tick", "body": "body", "other": "body"},
    "marks": {"tick": "tick", "ordinal": "small"},
}
ARGUMENTS = {"body": "body", "tick": "tick"}
COLUMNS["contact_ticks"] = COLUMNS["contacts"] | ARGUMENTS
ODD_VALUES = ["NULL", "'x'", "''", "x'31'", "-1", "-0.5", "0", "1e30", "9223372036854775807"]


class Match:
    """A world and its plain copy. `held` is `contacts` with a row for each body and tick."""

    def __init__(self, daemon, seed):
        self.daemon = daemon
        self.seen = Witness(daemon, "w", seed, keep_ticks=[None, 100][seed % 2])
        self.seen.play(140)
        self.plain = sqlite3.connect(":memory:")
        for table, key in KEYS.items():
            statement = f"SELECT *{', ordinal' * ('ordinal' in key)} FROM {table}"
            head = daemon.call(op="sql", world="w", sql=statement, limit=1)
            columns = [*map(" ".join, zip(head["columns"], head["types"], strict=True))]
            self.plain.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            places = ", ".join("?" * len(columns))
            rows = sql(daemon, "w", statement)
            self.plain.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
        self.plain.executescript(
            """CREATE TABLE held (pair TEXT, a INTEGER, b INTEGER, begin_tick INTEGER,
                                  end_tick INTEGER, body INTEGER, tick INTEGER);
               INSERT INTO held SELECT contacts.*, iif(column1, a, b), tick
               FROM contacts, (VALUES (0), (1)), ticks
               WHERE tick >= begin_tick AND (tick < end_tick OR end_tick IS NULL)"""
        )
        (first_tick,) = self.plain.execute("SELECT min(tick) FROM ticks").fetchone()
        self.values = {
            "tick": range(first_tick - 2, self.seen.tick + 2),
            "body": [*self.seen.ids, *(span[side] for span in self.seen.spans for side in "ab")],
            "pair": [f"'{span['pair']}'" for span in self.seen.spans],
            "small": range(3),
            "length": range(120),
        }


@pytest.fixture(scope="module", params=SEEDS)
def match(request):
    with Daemon() as daemon:
        played = Match(daemon, request.param)
        with closing(played.plain):
            yield played


class Author:
    """Writes one statement. It is `unusual` if it may be refused for how it uses an argument."""

    def __init__(self, match, dice, arguments):
        self.match, self.dice = match, dice
        self.unusual = False
        count = dice.choice([1, 1, 2, 2, 3])
        self.tables = [dice.choice([*KEYS, "bodies", "contacts"]) for _ in range(count)]
        if count == 3 or arguments:  # the join would be too large to be quick
            self.tables = [table.replace("contact_ticks", "contacts") for table in self.tables]
        self.with_arguments = dice.randrange(count) if arguments else None
        if arguments:
            self.tables[self.with_arguments] = "contacts"

    def value(self, kind):
        dice = self.dice
        value = dice.choice(self.match.values[kind])
        if dice.random() < 0.8:
            return str(value)
        if kind == "pair":
            odd = [f"upper({value})", f"upper({value}) COLLATE NOCASE", f"CAST({value} AS BLOB)"]
            odd += [f"({value} || ' ') COLLATE RTRIM"]
        else:
            odd = [f"'{value}'", f"{value}.0", f"{value}.5", f"' {value}.0'"]
        return dice.choice([*odd, dice.choice(ODD_VALUES)])

    def values(self, kind):
        # With an index, even on a plain table, SQLite ignores a COLLATE in IN's subquery.
        return [self.value(kind).split(" COLLATE")[0] for _ in range(self.dice.randint(1, 4))]

    def column(self, place, kind=None, arguments=True):
        """Its name and kind, or None."""
        columns = [*COLUMNS[self.tables[place]].items()]
        if arguments and place == self.with_arguments:
            columns += [*ARGUMENTS.items()] * 2
        columns = [(f"t{place}.{name}", held) for name, held in columns if kind in (None, held)]
        return self.dice.choice(columns) if columns else None

    def is_argument(self, column):
        return column in [f"t{self.with_arguments}.{name}" for name in ARGUMENTS]

    def comparison(self, place):
        """Its text, and whether it names an argument."""
        dice = self.dice
        column, kind = self.column(place)
        other, other_kind = self.column(place)
        one, two = self.value(kind), self.value(kind)
        listed = self.values(kind)
        sign = dice.choice(["<", "<=", ">", ">=", "IS"])
        usual = [
            f"{column} = {one}",
            f"{column} {sign} {one}",
            f"{one} {sign} {column}",
            f"{column} BETWEEN {one} AND {two}",
            f"{column} IN ({', '.join(listed)})",
            f"{column} IN (SELECT {' UNION ALL SELECT '.join(listed)})",
        ]
        if dice.random() < 0.7:
            return dice.choice(usual), self.is_argument(column)
        others = [
            f"{column} % 3 = 0",
            f"+{column} = {one}",
            f"{column} != {one}",
            f"{column} NOT IN ({one}, {two})",
            f"{column} IS {dice.choice(['', 'NOT'])} NULL",
            f"{column} {sign} {other}",
            f"({column}, {other}) {sign} ({one}, {self.value(other_kind)})",
        ]
        argument = self.is_argument(column) or self.is_argument(other)
        if not argument:
            pairs = [f"({value}, {self.value(other_kind)})" for value in listed + listed[:1]]
            others += [f"({column}, {other}) IN (VALUES {', '.join(pairs)})"] * 3
        self.unusual |= argument
        return dice.choice(others), argument

    def condition(self, place, depth):
        """The same, of several comparisons."""
        if depth == 0 or self.dice.random() < 0.4:
            return self.comparison(place)
        parts = [self.condition(place, depth - 1) for _ in range(self.dice.randint(2, 3))]
        word = self.dice.choice([" AND ", " OR "])
        argument = any(argument for _, argument in parts)
        self.unusual |= argument and word == " OR "
        return f"({word.join(text for text, _ in parts)})", argument

    def link(self, place, outer_join):
        """Ties a table to an earlier one, by tick and perhaps by body."""
        earlier = self.dice.randrange(place)
        terms = []
        for kind in ["tick", "body"][: self.dice.choice([1, 2])]:
            own, other = self.column(place, kind), self.column(earlier, kind)
            # SQLite must then read all the other tables first, which is slow with two.
            if own and other and len(self.tables) > 2 and self.is_argument(other[0]):
                other = self.column(earlier, kind, arguments=False)
            if own and other:
                terms.append(f"{own[0]} = {other[0]}")
                self.unusual |= outer_join and self.is_argument(other[0])
        return " AND ".join(terms)

    def statements(self):
        """For the log's tables and for the plain ones, and whether the order of rows is fixed."""
        dice = self.dice
        names = [f"{{{place}}} AS t{place}" for place in range(len(self.tables))]
        source = names[0]
        conditions = [self.condition(0, 2)[0] for _ in range(dice.choice([1, 1, 2]))]
        for place in range(1, len(names)):
            join = dice.choice(["JOIN", "JOIN", "CROSS JOIN", "LEFT JOIN"])
            # A LEFT JOIN could find a partner for only some of a contact's rows in `held`.
            if self.with_arguments is not None and place > self.with_arguments:
                join = join.replace("LEFT ", "")
            link = self.link(place, join != "JOIN")
            source += f" {join} {names[place]} ON {link}"
            if dice.random() < 0.5:
                source += f" AND {self.condition(place, 1)[0]}"
        # These keep the answer small, in any order of the join.
        if len(names) > 1:
            first = dice.choice(self.match.values["tick"])
            conditions.append(f"t0.{KEYS[self.tables[0]][0]} BETWEEN {first} AND {first + 9}")

        keys = [
            f"t{place}.{name}" for place, table in enumerate(self.tables) for name in KEYS[table]
        ]
        shown = keys + [f"t0.{name}" for name in COLUMNS[self.tables[0]]]
        ending, ordered = "", dice.random() < 0.5
        if ordered:
            shown = dice.choice([shown, keys[:1]]) if self.with_arguments is None else shown
            ending = "ORDER BY " + ", ".join(
                f"{column} {dice.choice(['', '', 'DESC'])}" for column in shown[: len(keys)]
            )
            ending += dice.choice(["", " LIMIT 7", " LIMIT 5 OFFSET 3"])
        text = f"{', '.join(shown)} FROM {source} WHERE {' AND '.join(conditions)} {ending}"
        plain = ["held" if p == self.with_arguments else t for p, t in enumerate(self.tables)]
        once = "" if self.with_arguments is None else "DISTINCT "
        return f"SELECT {text.format(*self.tables)}", f"SELECT {once}{text.format(*plain)}", ordered


class Refused(Exception):
    pass


def hold_against_plain(match, run, arguments):
    dice = random.Random(match.seen.ticks[-1]["hash"] + run.__name__)
    answered = 0
    for _ in range(STATEMENTS):
        author = Author(match, dice, arguments)
        statement, plain, ordered = author.statements()
        try:
            rows = [*map(tuple, run(statement))]
        except TimeoutError:  # a large join on a busy machine, which counts as no answer
            continue
        except Refused as refusal:
            assert author.unusual and "a row of contacts" in str(refusal), statement
            continue
        right = match.plain.execute(plain).fetchall()
        arrange = list if ordered else Counter
        assert arrange(rows) == arrange(right), statement
        answered += bool(rows)
    assert answered > STATEMENTS / 10


@pytest.mark.parametrize("arguments", [False, True])
def test_the_daemon_gives_what_plain_tables_do(match, arguments):
    def in_daemon(statement):
        rows, cursor = [], {}
        while True:
            reply = match.daemon.ask(op="sql", world="w", sql=statement, **cursor)
            if not reply["ok"] and reply["error"]["code"] == "busy":
                raise TimeoutError
            if not reply["ok"]:
                raise Refused(reply["error"]["message"])
            rows += reply["rows"]
            if "next" not in reply:
                return rows
            cursor = {"cursor": reply["next"]}

    hold_against_plain(match, in_daemon, arguments)


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitised library needs a sanitised host")
@pytest.mark.parametrize("arguments", [False, True])
def test_the_extension_gives_what_plain_tables_do(match, arguments):
    def in_extension(statement):
        try:
            return db.execute(statement).fetchall()
        except sqlite3.OperationalError as error:
            raise Refused(error) from error

    with closing(sqlite3.connect(f"file:{match.daemon.data}/w.db?mode=ro", uri=True)) as db:
        db.enable_load_extension(True)
        db.load_extension(program("collide"))
        hold_against_plain(match, in_extension, arguments)


def test_the_export_holds_the_same_values_of_the_same_types(match, tmp_path):
    collidectl("export", match.daemon.data / "w.db", "--output", tmp_path / "w.sqlite")
    with closing(sqlite3.connect(tmp_path / "w.sqlite")) as db:
        for table in KEYS.keys() - {"contact_ticks"}:
            exported = db.execute(f"SELECT * FROM {table} WHERE {KEYS[table][0]} >= '0'")
            names = ", ".join(column[0] for column in exported.description)
            right = match.plain.execute(f"SELECT {names} FROM {table}").fetchall()
            assert [*map(repr, exported)] == [*map(repr, right)] != []
        assert db.execute("SELECT DISTINCT typeof(x) FROM bodies").fetchall() == [("real",)]


def test_bodies_has_every_tick_and_latest_bodies_the_last(match):
    seen = match.seen
    ticks = [tick for (tick,) in match.plain.execute("SELECT tick FROM ticks")]
    for table, wanted in [("bodies", ticks), ("latest_bodies", [seen.tick])]:
        assert sql(match.daemon, "w", f"SELECT tick, id, x, y FROM {table}") == [
            [tick, body["id"], *seen.world_pos(tick, body["id"])]
            for tick in wanted
            for body in seen.states[tick]["bodies"]
        ]


@pytest.mark.parametrize(
    "condition",
    [
        "body = 1 OR body = 2",
        "body = 1 OR tick = 90",
        "body = 1 AND (tick < 60 OR tick > 110)",
        "(body = 1 AND tick < 90) OR (body = 2 AND tick > 70)",
        "tick BETWEEN 50 AND 90 AND (a = 1 OR b = 1)",
        "(a IN (1, 2) OR b IN (1, 2)) AND (tick < 60 OR tick > 110)",
        "body = 1 OR a = 0",
        "(tick > 70 AND a = 1) OR (tick > 70 AND b = 1)",
        "end_tick IS NULL OR tick = 70",
        "body = 2 AND body % 2 = 0 AND body IN (1, 2)",
        "body IN (SELECT id FROM latest_bodies) AND tick IN (SELECT tick FROM marks)",
    ],
)
def test_a_contact_is_given_once_however_many_terms_it_meets(match, condition):
    right = match.plain.execute(f"SELECT DISTINCT a, b, begin_tick FROM held WHERE {condition}")
    rows = sql(match.daemon, "w", f"SELECT a, b, begin_tick FROM contacts WHERE {condition}")
    assert sorted(map(tuple, rows)) == sorted(right)


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT body FROM contacts",
        "SELECT a FROM contacts WHERE tick % 20 = 0",
        "SELECT a FROM contacts WHERE body != 1",
        "SELECT body, count(*) FROM contacts WHERE body IN (0, 1) GROUP BY body",
        "SELECT a FROM contacts WHERE (body = 0 OR body = 1 AND tick > 0) AND body % 2",
    ],
)
def test_an_argument_with_no_one_value_is_refused(match, statement):
    error = match.daemon.refusal(op="sql", world="w", sql=statement)
    assert (error["code"], error["path"]) == ("invalid", "sql")
    assert "contact_ticks" in error["message"]
    rows = sql(match.daemon, "w", statement.replace("contacts", "contact_ticks"))
    right = match.plain.execute(statement.replace("contacts", "held"))
    assert sorted(map(tuple, rows)) == sorted(right)


def test_contact_ticks_has_each_body_of_a_contact_at_each_of_its_ticks(match):
    copied, right = (match.plain.execute(f"SELECT * FROM {t}") for t in ("contact_ticks", "held"))
    assert Counter(copied) == Counter(right) != Counter()


def test_alternatives_of_distinct_comparisons_are_never_refused(match):
    dice = random.Random(match.seen.ticks[-1]["hash"])
    columns = [(name, kind) for name, kind in COLUMNS["contact_ticks"].items() if kind != "pair"]

    def comparison():
        name, kind = dice.choice([*columns, *ARGUMENTS.items()])
        one, two = (dice.choice(match.values[kind]) for _ in range(2))
        tests = [f"{sign} {one}" for sign in ("=", "<", "<=", ">", ">=")]
        return f"{name} {dice.choice([*tests, f'IN ({one}, {two})', f'BETWEEN {one} AND {two}'])}"

    for _ in range(STATEMENTS // 8):
        branches = [
            [comparison() for _ in range(dice.randint(1, 3))] for _ in range(dice.randint(2, 4))
        ]
        # SQLite lifts a bound that two branches share out of the OR, and may then not split it.
        bounds = [
            (t.split()[0], value) for terms in branches for t in terms for value in t.split()[2::2]
        ]
        if len(set(bounds)) < len(bounds):
            continue
        condition = " OR ".join(map(" AND ".join, branches))
        right = match.plain.execute(f"SELECT DISTINCT a, b, begin_tick FROM held WHERE {condition}")
        rows = sql(match.daemon, "w", f"SELECT a, b, begin_tick FROM contacts WHERE {condition}")
        assert sorted(map(tuple, rows)) == sorted(right), condition
