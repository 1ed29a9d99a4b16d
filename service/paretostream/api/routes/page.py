"""The status page: static files that poll the other routes."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Response

FOLDER = Path(__file__).parents[1] / "page"
MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
HEADERS = {
    "Cache-Control": "no-cache",
    # Trusted types make the browser refuse any text as markup, should a later change try that.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'; "
    "form-action 'none'; require-trusted-types-for 'script'",
}


def router() -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    files = {path.name: path for path in FOLDER.iterdir()}

    @routes.get("/page/{name}")
    async def asset(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        path = files[name]
        return Response(path.read_bytes(), headers=HEADERS, media_type=MEDIA_TYPES[path.suffix])

    @routes.get("/")
    async def page() -> Response:
        return await asset("index.html")

    return routes
