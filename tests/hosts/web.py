"""A web server on the loopback address, which can cut its answers short."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Web(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = {}
        self.starts = []
        """The offset that each request asked for."""
        self.bytes_per_answer = None
        self.resumes = True
        self.claimed_size = None
        self.stalls = False
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_bind(self):
        # HTTPServer's own looks its name up, which is slow on macOS.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def offer(self, name, data):
        self.files[f"/{name}"] = data
        return f"http://127.0.0.1:{self.server_address[1]}/{name}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        web = self.server
        data = web.files.get(self.path.partition("?")[0])
        if data is None:
            self.send_error(404)
            return
        if isinstance(data, str):
            self.send_response(302)
            self.send_header("Location", data)
            self.end_headers()
            return
        asked = int(self.headers.get("Range", "bytes=0-")[6:-1])
        web.starts.append(asked)
        start = asked if web.resumes else 0
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.send_header("Content-Length", str(web.claimed_size or len(data) - start))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(data[start:][: web.bytes_per_answer])
        if web.stalls:
            web.closing.wait()

    def log_message(self, *words):
        pass
