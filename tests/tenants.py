"""What the real client makes of a script, and what a schema holds, found without mtbench."""

import re
import subprocess
from contextlib import contextmanager

import pymysql

from servers import ROOT, program

SHOP = ROOT / "bench/tenants/shop.sql"

# For each aspect of a schema: its view in information_schema, the column there that holds the
# schema's name, and what to compare. The name of the object comes first, and a body comes last.
ASPECTS = {
    "defaults": ("schemata", "schema_name", "default_collation_name"),
    "tables": (
        "tables",
        "table_schema",
        "table_name, table_type, engine, row_format, table_collation, "
        "IF(table_type = 'VIEW', '', table_comment)",
    ),
    "columns": (
        "columns",
        "table_schema",
        "table_name, ordinal_position, column_name, column_type, is_nullable, collation_name, "
        "REPLACE(column_default, CONCAT('`', DATABASE(), '`.'), ''), extra, "
        "generation_expression, column_comment",
    ),
    "indexes": (
        "statistics",
        "table_schema",
        "table_name, index_name, seq_in_index, column_name, non_unique, sub_part, index_type",
    ),
    "foreign keys": (
        "key_column_usage",
        "referenced_table_schema",
        "table_name, constraint_name, ordinal_position, column_name, referenced_table_name, "
        "referenced_column_name, table_schema = DATABASE()",
    ),
    "foreign key rules": (
        "referential_constraints",
        "constraint_schema",
        "table_name, constraint_name, update_rule, delete_rule",
    ),
    "checks": ("check_constraints", "constraint_schema", "constraint_name, check_clause"),
    "partitions": (
        "partitions",
        "table_schema",
        "table_name, partition_ordinal_position, partition_name, partition_method, "
        "partition_expression, partition_description",
    ),
    "views": ("views", "table_schema", "table_name, check_option, security_type, view_definition"),
    "triggers": (
        "triggers",
        "trigger_schema",
        "trigger_name, event_object_table, action_timing, event_manipulation, action_order, "
        "sql_mode, action_statement",
    ),
    "routines": (
        "routines",
        "routine_schema",
        "routine_name, routine_type, dtd_identifier, is_deterministic, sql_data_access, "
        "security_type, sql_mode, routine_definition",
    ),
    "events": (
        "events",
        "event_schema",
        "event_name, interval_value, interval_field, starts, on_completion, event_definition",
    ),
}
WITH_BODIES = ["views", "triggers", "routines", "events"]


def example(name):
    return ROOT / "tests/tenants" / f"{name}.sql"


def script(folder, *lines):
    file = folder / "script.sql"
    file.write_text("\n".join(lines) + "\n")
    return file


def names_line(message, number):
    """As in "line 7", or in "lines 3, 7 and 9"."""
    return bool(re.search(rf"\blines? (\d+(, | and ))*{number}\b", message))


def quoted(name):
    return "`" + name.replace("`", "``") + "`"


@contextmanager
def inside(server, schema):
    """Gives a function that runs a statement in the schema."""
    login = {"unix_socket": str(server.socket), "user": "root", "autocommit": True}
    with pymysql.connect(**login, database=schema) as connection, connection.cursor() as cursor:

        def sql(statement):
            cursor.execute(statement)
            return list(cursor.fetchall())

        yield sql


def _listing(sql, aspect):
    view, owner, fields = ASPECTS[aspect]
    return sql(f"SELECT {fields} FROM information_schema.{view} WHERE {owner} = DATABASE()")


def _objects(sql):
    return {row[0] for aspect in ["tables", *WITH_BODIES] for row in _listing(sql, aspect)}


def _rows(sql):
    """Without the columns that default to the time of day."""
    columns = {table: [] for table, kind, *_ in _listing(sql, "tables") if kind != "VIEW"}
    for table, _, column, _, _, _, default, *_ in sorted(_listing(sql, "columns")):
        if table in columns and "current_timestamp" not in str(default).lower():
            columns[table].append(quoted(column))
    return {
        table: sorted(sql(f"SELECT {', '.join(names)} FROM {quoted(table)}"), key=repr)
        for table, names in columns.items()
    }


def objects(server, schema):
    """The names of its tables, sequences, views, triggers, routines and events."""
    with inside(server, schema) as sql:
        return _objects(sql)


def rows(server, schema):
    with inside(server, schema) as sql:
        return _rows(sql)


def row_counts(server, schema):
    with inside(server, schema) as sql:
        return {
            table: sql(f"SELECT COUNT(*) FROM {quoted(table)}")[0][0]
            for table, kind, *_ in _listing(sql, "tables")
            if kind == "BASE TABLE"
        }


def describe(server, schema):
    """All that a schema holds, but for its own name, definers, and whether events are enabled."""
    with inside(server, schema) as sql:
        found = {aspect: sorted(_listing(sql, aspect), key=repr) for aspect in ASPECTS}
        own = "|".join(map(re.escape, _objects(sql)))
        qualifier = re.compile(rf"(?<![.\w`])`?{re.escape(schema)}`?\.(?=`?({own})\b)")
        for aspect in WITH_BODIES:
            found[aspect] = [
                (*row, qualifier.sub("", body).strip()) for *row, body in found[aspect]
            ]
        # A server may be unable to work out the columns of a view whose definer does not exist.
        views = {name for name, *_ in found["views"]}
        found["columns"] = [column for column in found["columns"] if column[0] not in views]
        return {**found, "rows": _rows(sql)}


def load(server, *files):
    """Pipes the files into the server's own client. Gives the schema that they filled."""
    client = "mariadb" if server.flavor == "mariadb" else program("mysql").with_name("mysql")
    before = server.schemas()
    server.sql("CREATE DATABASE loaded")
    done = subprocess.run(
        [client, *server.flags, "--default-character-set=utf8mb4", "loaded"],
        input=b"".join(file.read_bytes() for file in files),
        capture_output=True,
    )
    # What install.sql does to the server at large.
    server.sql("DROP USER IF EXISTS helpdesk@localhost", "SET GLOBAL max_connect_errors = DEFAULT")
    assert done.returncode == 0, done.stderr
    if chosen := server.schemas() - before - {"loaded"}:
        server.sql("DROP DATABASE loaded")
    return chosen.pop() if chosen else "loaded"


def as_the_client_makes(server, *files):
    """The description of what the files come to. Leaves nothing of it on the server."""
    schema = load(server, *files)
    description = describe(server, schema)
    server.sql(f"DROP DATABASE {quoted(schema)}")
    return description


def orphans(server, schema):
    """For each foreign key that has any, the number of rows whose parent is missing."""
    with inside(server, schema) as sql:
        keys = {}
        for child, name, _, column, parent, target, _ in _listing(sql, "foreign keys"):
            keys.setdefault((name, child, parent), []).append((quoted(column), quoted(target)))
        counts = {}
        for (name, child, parent), pairs in keys.items():
            is_set = " AND ".join(f"c.{column} IS NOT NULL" for column, _ in pairs)
            matches = " AND ".join(f"c.{column} = p.{target}" for column, target in pairs)
            [(counts[name],)] = sql(
                f"""SELECT COUNT(*) FROM {quoted(child)} c WHERE {is_set}
                    AND NOT EXISTS (SELECT 1 FROM {quoted(parent)} p WHERE {matches})"""
            )
        return {name: count for name, count in counts.items() if count}


def tenants(count):
    return [f"mtbench_{n}" for n in range(count)]
