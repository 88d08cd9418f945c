"""Replies that a browser saves as a file."""

from collections.abc import Callable, Iterator
from urllib.parse import quote

from flask import Response, request
from werkzeug.utils import secure_filename


def download(pieces: Iterator[bytes], name: str, *, size: int) -> Response:
    """Should the pieces fail midway, the reply falls short of its length, which clients notice."""
    return _attachment(pieces, name, "application/octet-stream", size)


def download_written(write: Callable[[], Iterator[bytes]], name: str, media_type: str) -> Response:
    """The same for bytes of unknown size. Over HTTP/1.1, a failure leaves out the last chunk.

    HTTP/1.0, which proxies may speak, has no chunks. There a first writing finds the length.
    """
    has_chunks = request.environ["SERVER_PROTOCOL"] != "HTTP/1.0"
    size = None if has_chunks else sum(map(len, write()))
    return _attachment(write(), name, media_type, size)


def _attachment(pieces: Iterator[bytes], name: str, media_type: str, size: int | None) -> Response:
    response = Response(pieces, mimetype=media_type)
    if size is not None:
        response.content_length = size
    plain, exact = secure_filename(name) or "download", quote(name, safe="")
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{exact}"
    response.headers["Content-Disposition"] = disposition
    return response
