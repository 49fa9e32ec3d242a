import random
import subprocess

from servers import ROOT, program

PIECES = [
    "a",
    "é",
    " ",
    "\t",
    "#",
    ";",
    "=",
    "'",
    '"',
    "\\",
    "\\\\",
    "\\s",
    "\\n",
    '\\"',
    "$",
    "[",
    "x y",
]


def random_file(rng, included):
    lines = ["[client]"]
    for _ in range(rng.randrange(12)):
        value = "".join(rng.choices(PIECES, k=rng.randrange(6)))
        quote = rng.choice(["", "", "'", '"'])
        key = rng.choice(["user", "loose-host", "ssl_ca", "  pager"])
        option = (
            f"{key}{rng.choice(['=', ' = '])}{quote}{value}{quote}{rng.choice(['', ' ', ' # why'])}"
        )
        others = [
            "[Client]",
            "[mysqld]",
            "[client] # x",
            "# note",
            "; note",
            "",
            "compress",
            *included,
        ]
        lines.append(rng.choice([option] * 14 + others))
    return rng.choice(["\n", "\r\n"]).join(lines) + "\n"


def test_the_reader_agrees_with_the_mysql_client(tmp_path):
    rng = random.Random(1)
    file, inner = tmp_path / "my.cnf", tmp_path / "more" / "inner.cnf"
    inner.parent.mkdir()
    for _ in range(300):
        inner.write_bytes(random_file(rng, []).encode())
        file.write_bytes(
            random_file(rng, [f"!include {inner}", f"!includedir {inner.parent}"]).encode()
        )
        client = [
            program("mysql").with_name("mysql"),
            f"--defaults-file={file}",
            "--no-login-paths",
            "--print-defaults",
        ]
        theirs = subprocess.check_output(client).partition(b"arguments:\n")[2]
        ours = subprocess.check_output([ROOT / "build/tests/print_options", file])
        assert ours.replace(b"\0", b" ") + b"\n" == theirs, file.read_bytes()
