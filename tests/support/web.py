"""For the tests of the two HTTP servers."""

import contextlib
import http.client
import socket

from .daemon import PATIENCE_S


def fetch_past_idle_connections(port: int, path: str) -> bytes:
    """Fetches a page while hundreds of connections say nothing, or stop half way."""
    with contextlib.ExitStack() as stack:
        for number in range(300):
            idle = stack.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE_S))
            idle.sendall(b"GET / HTTP/1.1\r\nHost: loc" * (number % 2))
        # Too soon for the server to have timed them out.
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S / 2)
        stack.callback(connection.close)
        connection.request("GET", path)
        response = connection.getresponse()
        assert response.status == 200
        return response.read()
