"""Headers on every reply: what browsers may do with it, and which other sites may read it."""

from flask import Flask, Response, request

from entempo_service.api.context import service

# A route that sets one of these itself keeps its own value.
_DEFAULTS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_CROSS_ORIGIN = {
    "Access-Control-Allow-Methods": "GET, POST, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Idempotency-Key, If-None-Match",
    "Access-Control-Expose-Headers": (
        "Content-Disposition, ETag, Link, Location, Retry-After, X-Request-Id, "
        "Entempo-Age-Seconds, Entempo-Dataset-Version, Entempo-Newer-Run"
    ),
    "Access-Control-Max-Age": "600",
}


def install(app: Flask) -> None:
    app.after_request(_add_headers)


def _add_headers(response: Response) -> Response:
    for name, value in _DEFAULTS.items():
        response.headers.setdefault(name, value)
    if allowed := service.settings.cors_origins:
        response.vary.add("Origin")
        if request.origin and (request.origin in allowed or "*" in allowed):
            response.headers.update(_CROSS_ORIGIN)
            response.access_control_allow_origin = request.origin
    return response
