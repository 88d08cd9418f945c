"""Replies that are sent piece by piece, and those that a browser saves as a file."""

from collections.abc import Callable, Iterator
from itertools import chain
from urllib.parse import quote

from flask import Response, request
from werkzeug.utils import secure_filename

_WHOLE_BYTES = 2**18


def download(pieces: Iterator[bytes], name: str, *, size: int) -> Response:
    """Should the pieces fail midway, the reply falls short of its length, which clients notice."""
    response = Response(pieces, mimetype="application/octet-stream")
    response.content_length = size
    return as_attachment(response, name)


def written(write: Callable[[], Iterator[bytes]], media_type: str) -> Response:
    """Bytes of unknown size. Over HTTP/1.1, a failure midway leaves out the last chunk.

    HTTP/1.0, which proxies may speak, has no chunks. There a first writing finds the length.
    """
    pieces, beginning = write(), b""
    for piece in pieces:
        if len(beginning := beginning + piece) > _WHOLE_BYTES:
            break
    else:
        return Response(beginning, mimetype=media_type)
    if request.environ["SERVER_PROTOCOL"] != "HTTP/1.0":
        return Response(chain([beginning], pieces), mimetype=media_type)
    size = len(beginning) + sum(map(len, pieces))
    return Response(write(), mimetype=media_type, headers={"Content-Length": str(size)})


def as_attachment(response: Response, name: str) -> Response:
    plain, exact = secure_filename(name) or "download", quote(name, safe="")
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{exact}"
    response.headers["Content-Disposition"] = disposition
    return response
