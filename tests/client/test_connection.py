"""The client, when its connection breaks."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from lookalike_client import LookalikeError
from lookalike_client.connection import Connection


def test_a_read_is_sent_again_after_a_dropped_connection_and_a_write_is_not():
    def serve(listener):
        for answer in b"", b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\n{}", b"":
            with listener.accept()[0] as caller:
                caller.recv(4096)
                caller.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(30)
        pool.submit(serve, listener)
        connection = Connection(f"http://127.0.0.1:{listener.getsockname()[1]}", None, 30, retries=2)
        with connection.http:
            assert connection.request("GET", "api/info") == b"{}"
            with pytest.raises(LookalikeError, match="did not answer") as failure:
                connection.request("DELETE", "api/images/1")
        assert failure.value.status is None
