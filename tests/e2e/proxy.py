"""A proxy on loopback in front of a daemon, which fails the requests that a test picks."""
import http.client
import http.server
import threading

BAD_GATEWAY = b"<html><body><h1>502 Bad Gateway</h1></body></html>"


class Relay(http.server.BaseHTTPRequestHandler):
    def relay(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        connection = http.client.HTTPConnection(proxy.daemon.host, proxy.daemon.port, timeout=60)
        try:
            connection.request(self.command, self.path, body, {
                name: value for name, value in self.headers.items() if name != "Accept-Encoding"})
            reply = connection.getresponse()
            status, headers, body = reply.status, reply.getheaders(), reply.read()
        finally:
            connection.close()
        body = proxy.edit(body)
        if proxy.loses(f"{self.command} {self.path}"):
            status, headers, body = 502, [("Content-Type", "text/html")], BAD_GATEWAY
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_DELETE = relay


class Proxy(http.server.ThreadingHTTPServer):
    """The daemon gets every request. If `loses("METHOD PATH")`, the client gets a 502."""

    request_queue_size = 64

    def __init__(self, test, daemon):
        super().__init__(("127.0.0.1", 0), Relay)
        self.daemon = daemon
        self.host, self.port = self.server_address
        self.loses = lambda request: False
        self.edit = lambda body: body  # it keeps the length
        threading.Thread(target=self.serve_forever, args=(0.05,)).start()
        test.addCleanup(self.server_close)
        test.addCleanup(self.shutdown)

    def handle_error(self, request, client_address):
        """A browser that leaves the page drops its connections."""
