"""Serving the latest report, and whether it is up to date, to a browser on this machine."""

import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Literal

__all__ = ["Page", "served_page"]

_HOST = "127.0.0.1"
_TOKEN_BYTES = 8
_SHUTDOWN_POLL_S = 0.1

State = Literal["designing", "current", "unsaved", "error"]


@dataclass(frozen=True)
class _Content:
    html: str
    version: int = 0
    state: State = "designing"
    message: str = ""


class Page:
    """Its content is replaced whole, so that no run's page is paired with another's state."""

    def __init__(self, html: str) -> None:
        self.content = _Content(html)
        self.address = ""

    @property
    def next_version(self) -> int:
        return self.content.version + 1

    def show(self, html: str, state: State, message: str) -> None:
        """`html` was rendered for `next_version`."""
        self.content = _Content(html, self.next_version, state, message)

    def mark(self, state: State, message: str) -> None:
        self.content = replace(self.content, state=state, message=message)


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, page: Page, root: str, *arguments: Any) -> None:
        self._page, self._root = page, root
        with suppress(ConnectionError):  # a tab was closed or reloaded
            super().__init__(*arguments)

    def do_GET(self) -> None:
        content = self._page.content
        if self.path == self._root:
            self._send("text/html", content.html)
        elif self.path == f"{self._root}status":
            status = {
                "version": content.version,
                "state": content.state,
                "message": content.message,
            }
            self._send("application/json", json.dumps(status))
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, kind: str, text: str) -> None:
        body = text.encode(errors="replace")
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: Any) -> None:
        """The terminal is the report's."""


@contextmanager
def served_page(html: str) -> Iterator[Page]:
    """The address has a random part, so that other users and other sites cannot read the design."""
    page, root = Page(html), f"/{secrets.token_hex(_TOKEN_BYTES)}/"
    with ThreadingTCPServer((_HOST, 0), partial(_Handler, page, root)) as server:
        server.daemon_threads = True
        page.address = f"http://{_HOST}:{server.server_address[1]}{root}"
        threading.Thread(target=server.serve_forever, args=(_SHUTDOWN_POLL_S,), daemon=True).start()
        try:
            yield page
        finally:
            server.shutdown()
