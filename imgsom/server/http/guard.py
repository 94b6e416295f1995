"""Who may ask: the Host allow-list, the token, and no requests made by other sites' pages."""

import hmac
import ipaddress
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from imgsom.server.http.replies import problem

_LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})
_READS = ("GET", "HEAD")
_POSTS_THAT_ONLY_READ = ("/api/search", "/api/search/sketch", "/api/preview")
_WRONG_TOKEN = "that is not this server's token: use the address that `imgsom serve` printed last"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self';"
    # Leaflet cancels a tile by pointing it at an empty data: picture.
    " img-src 'self' blob: data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    token: str
    hosts: frozenset[str] = frozenset()
    """Names besides loopback's under which the server is reached, such as a proxy's."""
    any_address: bool = False
    """Also answer to a numeric address, which DNS rebinding cannot produce."""

    def knows_host(self, host: str) -> bool:
        name = host_name(host)
        return name in _LOOPBACK or name in self.hosts or (self.any_address and _is_address(name))

    def is_token(self, given: str) -> bool:
        return _same(given.strip(), self.token)

    def is_bearer(self, given: str) -> bool:
        """A header holds bytes, so a token with other letters comes as UTF-8 or percent-encoded."""
        raw = given.encode("latin-1")
        spellings = (one.decode(errors="replace") for one in (raw, unquote_to_bytes(raw)))
        return any(map(self.is_token, [given, *spellings]))

    def digest(self, purpose: str) -> str:
        return hmac.new(_bytes(self.token), purpose.encode(), "sha256").hexdigest()


def is_loopback(name: str) -> bool:
    """Of a name from `host_name`."""
    return name == "localhost" or (_is_address(name) and ipaddress.ip_address(name).is_loopback)


def host_name(text: str) -> str:
    """The bare lower-case name in `Host:8080`, `[::1]` or `https://host/`; empty if malformed."""
    if _is_address(text):
        return text.lower()
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
    except ValueError:
        return ""
    return "" if "@" in parts.netloc else parts.hostname or ""


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app = app
        self.access = access
        self._session = access.digest("session")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope)
        # Browsers share cookies among a host's ports, so each server needs a name of its own.
        cookie = f"imgsom-{(scope.get('server') or ('', 0))[1]}"
        link = request.query_params.get("token", "")
        has_link = request.method in _READS and self.access.is_token(link)
        refusal = self._refusal(request, cookie, has_link)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if has_link and not refusal:
                    secure = "; Secure" if scope["scheme"] == "https" else ""
                    flags = f"Path=/; HttpOnly; SameSite=Lax{secure}"
                    headers.append("Set-Cookie", f"{cookie}={self._session}; {flags}")
            await send(message)

        app = problem(request, *refusal) if refusal else self.app
        return await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request, cookie: str, has_link: bool) -> tuple[int, str] | None:
        path = request.scope["path"]
        if not self.access.knows_host(request.headers.get("host", "")):
            return 400, "unknown Host header; behind a proxy, start imgsom with --allow-host NAME"
        if request.method in _READS and (path == "/api/health" or path.startswith("/static/")):
            return None
        if self._is_from_another_site(request):
            return 403, "requests made by another site's page are refused"
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return None if self.access.is_bearer(bearer) else (401, _WRONG_TOKEN)
        has_cookie = _same(request.cookies.get(cookie, ""), self._session)
        if has_link or (has_cookie and _only_shows_photos(request)):
            return None
        if "token" in request.query_params and request.method in _READS:
            return 401, _WRONG_TOKEN
        return 401, "this needs the token: open the address that `imgsom serve` printed"

    def _is_from_another_site(self, request: Request) -> bool:
        """A page on another port of this host counts as another site: it gets our cookie too."""
        headers = request.headers
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            follows_a_link = (
                request.method in _READS and headers.get("sec-fetch-dest") == "document"
            )
            return not follows_a_link or request.scope["path"].startswith("/api/")
        origin = headers.get("origin")
        if origin is None or origin.partition("://")[2].lower() == headers["host"].lower():
            return False
        # A proxy may rewrite Host, and then only the browser can vouch for the origin.
        vouched = headers.get("sec-fetch-site") == "same-origin"
        return not (vouched and host_name(origin) in self.access.hosts)


def _only_shows_photos(request: Request) -> bool:
    """What the cookie allows. Every other server on this host name receives it from the browser."""
    path = request.scope["path"]
    if request.method in _READS:
        return not path.startswith("/api/folders")
    return request.method == "POST" and path in _POSTS_THAT_ONLY_READ


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(_bytes(given), _bytes(secret))
