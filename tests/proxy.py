"""A proxy between mtbench and a test's server, for faults and known delays."""

import socket
import threading
from contextlib import suppress


def error_packet(code):
    body = b"\xff" + code.to_bytes(2, "little") + b"#HY000planted"
    return len(body).to_bytes(3, "little") + b"\x01" + body


class Proxy:
    """Calls `on_query` with each statement. It may sleep, give bytes to answer with, or give text
    to send in its place. New connections go to `server`, which may be changed."""

    def __init__(
        self, server, on_query=lambda sql: None, on_reply=lambda data: data, host="127.0.0.1"
    ):
        self.server, self._on_query, self._on_reply = server, on_query, on_reply
        self._listener = socket.create_server(
            (host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
        self.port = self._listener.getsockname()[1]
        self.flavor = server.flavor
        self.flags = [
            "--no-defaults",
            "-h",
            host,
            "-P",
            self.port,
            "-u",
            "root",
            "--ssl-mode",
            "DISABLED",
        ]
        _in_background(self._accept)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        while True:
            client, _ = self._listener.accept()
            _in_background(self._serve, client)

    def _serve(self, client):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self.flavor == "mysql":  # At its socket it would expect a password in the clear.
            upstream = socket.create_connection(("127.0.0.1", self.server.port))
            upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        else:
            upstream = socket.socket(socket.AF_UNIX)
            upstream.connect(str(self.server.socket))
        _in_background(self._replies, client, upstream)
        self._requests(client, upstream)

    def _requests(self, client, upstream):
        with client, upstream, client.makefile("rb") as stream:
            while header := stream.read(4):
                body = stream.read(int.from_bytes(header[:3], "little"))
                is_query = header[3] == 0 and body[0] == 3
                # Oracle's connector puts a count of attributes before the text.
                sql = body[1:].lstrip(b"\x00\x01").decode() if is_query else None
                answer = is_query and self._on_query(sql)
                if isinstance(answer, str):
                    body = body[: len(body) - len(sql.encode())] + answer.encode()
                    upstream.sendall(len(body).to_bytes(3, "little") + header[3:] + body)
                elif answer:
                    client.sendall(answer)
                else:
                    upstream.sendall(header + body)
            upstream.shutdown(socket.SHUT_RDWR)

    def _replies(self, client, upstream):
        while data := upstream.recv(1 << 16):
            client.sendall(self._on_reply(data))
        client.shutdown(socket.SHUT_RDWR)


def as_if_remote(server):
    """A proxy under which the server gives another host name, so that nothing of it is visible."""
    host = server.value("SELECT @@hostname").encode()
    row = b"hostname" + bytes([len(host)])
    return Proxy(server, on_reply=lambda data: data.replace(row + host, row + b"?" * len(host)))


def _in_background(function, *arguments):
    def until_closed():
        with suppress(OSError):
            function(*arguments)

    threading.Thread(target=until_closed, daemon=True).start()
