"""What the loopback HTTP servers share. A handler finds its `Listener` as `self.server.owner`."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


class Handler(BaseHTTPRequestHandler):
    def read_body(self):
        return self.rfile.read(int(self.headers.get("content-length", 0)))

    def log_message(self, *_):
        pass


class Listener:
    def __init__(self, handler, tls=None):
        self.handler, self.port, self._tls, self._server = handler, 0, tls, None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"

    def start(self):
        """After `stop`, it comes back on the same port."""
        self._server = server = ThreadingHTTPServer(("127.0.0.1", self.port), self.handler)
        server.owner, server.stopped, self.port = self, Event(), server.server_port
        if self._tls:
            server.socket = self._tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        if server := self._server:
            server.stopped.set()
            server.shutdown()
            server.server_close()
        self._server = None
