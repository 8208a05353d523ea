"""Senders that bench/sender cannot be: python -m bench.stream_peer tls|COUNT PORT FILE ROUNDS"""

import itertools
import resource
import socket
import ssl
import sys
from pathlib import Path

LINES_IN_PIECE = 10


def send_over_tls(port: int, load: bytes, rounds: int) -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with context.wrap_socket(socket.create_connection(("127.0.0.1", port))) as connection:
        for _ in range(rounds):
            connection.sendall(load)
        connection.shutdown(socket.SHUT_WR)
        while connection.recv(65536):  # closing with anything unread would reset the connection
            pass


def send_over_many(count: int, port: int, load: bytes, rounds: int) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    connections = [socket.create_connection(("127.0.0.1", port)) for _ in range(count)]
    lines = load.splitlines(keepends=True)
    pieces = [b"".join(lines[at:at + LINES_IN_PIECE])
              for at in range(0, len(lines), LINES_IN_PIECE)]
    for connection, piece in zip(itertools.cycle(connections), pieces * rounds):
        connection.sendall(piece)


if __name__ == "__main__":
    way, port, path, rounds = sys.argv[1:]
    if way == "tls":
        send_over_tls(int(port), Path(path).read_bytes(), int(rounds))
    else:
        send_over_many(int(way), int(port), Path(path).read_bytes(), int(rounds))
