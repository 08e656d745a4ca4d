"""What the loopback HTTP servers share. A handler finds its `Listener` as `self.server.owner`."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def self_signed(path):
    """A server's TLS context for 127.0.0.1. Its certificate is written to `path`."""
    key, now, pem = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC), serialization.Encoding.PEM
    name, day = x509.Name.from_rfc4514_string("CN=receiver"), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = builder.add_extension(host, critical=False).sign(key, hashes.SHA256())
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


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
