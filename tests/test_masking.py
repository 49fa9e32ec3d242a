"""A masked twin has none of the markers that production has, and still behaves like that."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from binary import on
from test_capture import capture, load, session, spread_over_ten_seconds, twin_of
from test_query_logs import recording

pytestmark = pytest.mark.sanitized

MARKERS = [
    "zebra",
    "жираф",
    "麒麟麒麟",
    "4111111111111111",
    "203.0.113.77",
    "decafbad",
    "122, 101",
    r"\n\t\b",
    "987654321",
    "acmecorp",
]
PEOPLE = 300
SCHEMA = [
    """CREATE TABLE person (
         id INT PRIMARY KEY, email VARCHAR(60) UNIQUE COMMENT 'zebra', code CHAR(2) UNIQUE,
         name VARCHAR(60) CHARSET latin1, card VARCHAR(19), ip VARCHAR(45), token BINARY(16) UNIQUE,
         story MEDIUMTEXT, photo BLOB, profile JSON, size ENUM('small', 'very large'),
         tags SET('red', 'blue'), state VARCHAR(20) DEFAULT 'newcomer', born DATE, ssn INT UNIQUE,
         site VARCHAR(60) CHECK (site LIKE 'http%'), home POINT,
         plan VARCHAR(20) AS (JSON_UNQUOTE(JSON_EXTRACT(profile, '$.tariff'))),
         KEY (name), FULLTEXT (story)) COMMENT 'zebra' CHARSET utf8mb4""",
    "CREATE TABLE sale (buyer TEXT, payer INT, FOREIGN KEY (payer) REFERENCES person (ssn))",
    "CREATE VIEW person_view AS SELECT id, ssn AS tax FROM acmecorp.person",
    """CREATE TABLE person_word (id INT, word VARCHAR(9) PRIMARY KEY, ip VARBINARY(16), j JSON,
         small TINYINT AS (JSON_EXTRACT(j, '$.n')) STORED) CHARSET utf8mb4
       PARTITION BY RANGE COLUMNS (word) (PARTITION a VALUES LESS THAN ('v'))""",
    "INSERT INTO person_word (id, word, ip, j) VALUES "
    + ",".join(
        f"({n}, '{word}', INET6_ATON('10.9.8.{n}'), JSON_OBJECT('n', {n}, 'tax', {987654321 + n}))"
        for n, word in enumerate(a + b for a in "éöñçb" for b in "abcdefghijklmnopqrstuvwxy")
    ),
    """CREATE PROCEDURE find(x INT) COMMENT 'zebra'
       SELECT /* zebra */ id FROM acmecorp.person WHERE ssn = x""",
]
# Each finds the same rows in the twin.
LOOKUPS = [
    "SELECT * FROM person WHERE email = 'ZEBRA7@example.com' -- zebra\n",
    "SELECT /*+ MAX_EXECUTION_TIME(9000) */ id FROM acmecorp.person /* zebra */ "
    "WHERE card = 4111111111111111",
    "SELECT /*+ zebra */ id /*!999999 zebra */ AS `of zebra` FROM person "
    "WHERE name LIKE 'Zeb%' # zebra\n",
    "SELECT id FROM person WHERE story LIKE '%needle%' AND id > '100'",
    "SELECT id FROM person WHERE MATCH (story) AGAINST ('+жираф' IN BOOLEAN MODE)",
    "SELECT id FROM person WHERE story REGEXP 'needle[a-z]{5}'",
    "SELECT id FROM person WHERE size = 'very large' AND state = 'newcomer' AND tags = 'red,blue'",
    "SELECT id FROM person WHERE born BETWEEN '1990-1-1' AND '1990-06-01' AND ip = '203.0.113.77'",
    "SELECT id FROM person WHERE DATE_FORMAT(born, '%Y-%m') = '1990-02'",
    "SELECT id FROM person WHERE JSON_UNQUOTE(JSON_EXTRACT(profile, '$.zebra')) = 'zebra \"é\"'",
    "SELECT id FROM person WHERE plan = 'zebra'",
    "SELECT id FROM person WHERE token IN (UNHEX('DECAFBAD000000000000000000000007'), "
    "0xdecafbad000000000000000000000008, X'decafbad000000000000000000000009')",
    "SELECT id FROM person WHERE ssn IN (987654321, '987654322') LIMIT 100",
    "SELECT id FROM person WHERE ST_X(home) = ST_X(ST_GeomFromText('POINT(1 2)'))",
    "SELECT id FROM person JOIN sale ON email = sale.buyer AND ssn = payer",
    "SELECT table_name FROM information_schema.tables "
    "WHERE table_schema = 'acmecorp' AND table_name = 'sale'",
    "SELECT id FROM person_view WHERE tax = 987654321",
    "SELECT id AS of_acmecorp FROM person_word WHERE ip = INET6_ATON('10.9.8.7')",
    "SELECT id FROM person_word WHERE JSON_EXTRACT(j, '$.tax') = 987654321 OR small = 120",
    "SELECT id FROM person_word WHERE word <> 'öz'",
    "SELECT id FROM person WHERE HEX(token) = 'DECAFBAD000000000000000000000007'",
    "SELECT id FROM person WHERE site LIKE CONCAT('%', 'ttp', '%')",
    "CALL find(987654321)",
]
OTHERS = [
    "SET NAMES 'utf8mb4', sql_mode = 'NO_ENGINE_SUBSTITUTION', @who = 'zebra', @ssn = 987654321",
    "USE acmecorp",
    "SET @`zebra` = CHAR(122, 101, 98, 114, 97)",
    "SET sql_mode = 'ANSI_QUOTES'",
    'DO (SELECT "zebra"."id" FROM "person" AS "zebra" LIMIT 1)',
    "SET sql_mode = ''",
    "SHOW TABLES FROM acmecorp",
    "INSERT INTO sale VALUES ('zebra', 987654321), (CONCAT('zebra', \"麒麟麒麟\"), NULL)",
    "UPDATE person SET photo = _binary'zebra', card = '4111111111111111' WHERE id = 1000",
    "PREPARE s FROM 'SELECT ''zebra'''",
    "SELECT * FROM zebra.t",
    "CREATE TABLE IF NOT EXISTS sale (zebra INT)",
]


def person(number):
    profile = {
        "tariff": "zebra",
        "zebra": 'zebra "é"',
        "card": [4111111111111111, 2.5, True, None],
    }
    return (
        number,
        f"zebra{number}@example.com",
        chr(97 + number // 26) + chr(97 + number % 26),
        ["Zebra Müller", "Zeb", None][number % 3],
        "4111111111111111" if number % 2 else "4111-1111",
        "203.0.113.77" if number % 2 else "2001:db8::7",
        bytes.fromhex(f"decafbad{number:024}"),
        f"A zebra, a zebra! 麒麟麒麟 😀 {'hayneedlestack жираф' * (number % 4 == 0)}",
        b"\xff\x00zebra" * number,
        json.dumps(profile),
        "very large" if number % 5 else "small",
        f"1990-{1 + number % 12}-01",
        987654321 + number,
    )


@dataclass
class Masked:
    twin: Path
    plain: Path
    out: str
    found: list
    shapes: list


SHAPES = """SELECT id, size, tags, state, born, JSON_LENGTH(profile),
  LENGTH(email), LENGTH(name), LENGTH(card), LENGTH(ip), LENGTH(story), CHAR_LENGTH(story),
  LENGTH(photo), LENGTH(profile), LENGTH(plan), INET6_ATON(ip) IS NULL FROM {}.person ORDER BY id"""


def rows_of(cursor, sql):
    cursor.execute(sql)
    return sorted(row[0] for row in cursor.fetchall())


@pytest.fixture
def masked(server, disk):
    server.sql("CREATE DATABASE zebra", "CREATE TABLE zebra.t (a INT)")
    server.sql("CREATE DATABASE acmecorp CHARSET utf8mb4", "USE acmecorp", *SCHEMA)
    with session(server, "acmecorp") as cursor:
        cursor.executemany(
            """INSERT INTO person SET id = %s, email = %s, code = %s, name = %s, card = %s, ip = %s,
               token = %s, story = %s, photo = %s, profile = %s, size = %s, born = %s, ssn = %s,
               tags = 'red,blue', site = 'http://zebra', home = POINT(1, 2)""",
            map(person, range(PEOPLE)),
        )
        cursor.execute("INSERT INTO sale SELECT email, ssn FROM person WHERE id % 3 = 0")
        cursor.execute("ANALYZE TABLE person, sale")
    with recording(server, disk / "slow.log"), session(server, "acmecorp") as cursor:
        found = [rows_of(cursor, sql) for sql in LOOKUPS]
        for sql in OTHERS:
            cursor.execute(sql)
    spread_over_ten_seconds(disk / "slow.log")
    flags = ["--schemas", "acmecorp", "--workload", disk / "slow.log", "--out"]
    capture(server, flags, disk / "plain")
    run = capture(server, "--mask --mask-columns Person.SSN", flags, disk / "twin")
    typo = capture(server, "--mask --mask-columns person.snn", flags, disk / "none", status=2)
    assert "has such a numeric column" in typo.err
    shapes = server.sql(SHAPES.format("acmecorp"))
    server.reset()
    return Masked(disk / "twin", disk / "plain", run.out + run.err, found, shapes)


def markers_in(folder):
    """As they are, or in hexadecimal."""
    text = " ".join(file.name + file.read_text() for file in folder.iterdir()).lower()
    return {each for each in MARKERS if each in text or each.encode().hex() in text}


def test_no_marker_is_left_and_all_lookups_find_their_rows(server, masked):
    assert markers_in(masked.plain) == set(MARKERS)
    assert markers_in(masked.twin) == set()
    assert not any(marker in masked.out for marker in MARKERS)
    assert "not anonymous" in masked.out
    assert twin_of(masked.twin)["is_masked"]

    load(server, masked.twin / "class-1.sql")
    assert server.sql(SHAPES.format("class_1")) == masked.shapes
    # Prose is random, and so tells nothing by its repetitions.
    assert server.value("SELECT COUNT(DISTINCT story) FROM class_1.person") > 0.9 * PEOPLE

    log = (masked.twin / "slow.log").read_text()
    assert "MAX_EXECUTION_TIME(9000)" in log
    statements = re.findall(r"(?m)^((?:SELECT|CALL) .*);$", log)
    with session(server, "class_1") as cursor:
        found = [
            rows_of(cursor, sql)
            for sql in statements
            if "person" in sql or "sale" in sql or "find(" in sql
        ]
    assert all(masked.found)
    assert found[-len(LOOKUPS) :] == masked.found

    flags = "--mode traffic --time 200ms --warmup 0 --rate 20"
    run = on(server, "--config", masked.twin / "twin.toml", flags)
    assert "left out: 1 (DDL)" in run.out
    assert "error" not in run.out
