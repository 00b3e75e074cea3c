"""Who may do what: tokens, the page's cookie, and the trust that this machine's own user gets."""

import hmac
import ipaddress
import secrets
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from starlette.exceptions import HTTPException
from starlette.requests import Request

from app.http.settings import ServerSettings
from app.shares.links import Grant

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip", "cf-connecting-ip", "true-client-ip")


class Access(IntEnum):
    """What a caller may do. Each level includes those before it."""

    NONE = 0
    SEARCH = 1
    """Results and thumbnails, without originals, paths, locations or metadata."""
    READ = 2
    WRITE = 3


@dataclass(frozen=True)
class Caller:
    """Who sent a request. `refusal` is the status and reason to give if they ask for more than their access."""

    access: Access
    refusal: tuple[int, str]
    credential: Literal["token", "cookie"] | None = None
    public_keys: frozenset[str] = frozenset()
    """The metadata that even a searcher may see."""
    is_public: bool = False
    """They have their access from --public, and not from a token or from being on this machine."""
    private_labels: frozenset[str] = frozenset()
    share: Grant | None = None
    """The share that they hold. They may then do just what `share_rules` opens."""

    @property
    def sees_folder_labels(self) -> bool:
        return self.access >= Access.READ or "label" in self.public_keys

    def require_keys(self, keys: set[str], what: str) -> None:
        if not keys <= self.public_keys:
            self.require(Access.READ, what)

    def require(self, needed: Access, what: str = "This request") -> None:
        if self.access < needed:
            raise self._refused(what)

    def require_known(self, what: str) -> None:
        if self.is_public:
            raise self._refused(what)

    def require_token(self) -> None:
        if self.credential != "token":
            raise self._refused("This request")

    def _refused(self, what: str) -> HTTPException:
        status, reason = self.refusal
        return HTTPException(status, f"{what} {reason}.", {"WWW-Authenticate": "Bearer"})


class Gate:
    """Identifies callers."""

    def __init__(self, settings: ServerSettings, address: str, port: int) -> None:
        """`address` and `port` are those that the server's socket is bound to."""
        self.token = settings.token or secrets.token_urlsafe(24)
        # A root path means a proxy, whose requests may look like this machine's own.
        is_shared = settings.token or settings.read_token or settings.root_path
        self.trusts_this_machine = _is_loopback(address) and not is_shared
        # Browsers share cookies among all the ports of a host.
        self.cookie_name = f"lookalike_{port}"
        self._read_token = settings.read_token
        self._public = Access[settings.public.upper()]
        self._public_keys = frozenset(settings.public_metadata)
        self._other_sites = settings.cors_origin
        secret = f"{self.token} {settings.read_token}".encode()
        self.cookie = hmac.new(secret, b"session", "sha256").hexdigest()

    def identify(self, request: Request) -> Caller:
        token = bearer_token(request)
        if _matches(token, self.token):
            return Caller(Access.WRITE, (403, "is not allowed"), "token")
        if _matches(token, self._read_token):
            return Caller(Access.READ, (403, "needs the token that writes, and this one only reads"), "token")
        if _from_another_site(request) or request.headers.get("origin") in self._other_sites:
            refusal = 403, "came from another site's page, and has no token"
            return Caller(self._public, refusal, public_keys=self._public_keys, is_public=True)

        is_known = _matches(request.cookies.get(self.cookie_name, ""), self.cookie)
        is_local = self.trusts_this_machine and _came_directly(request)
        reason = (
            "needs a token, and the one sent is not this server's"
            if token
            else "needs a token: send `Authorization: Bearer TOKEN`"
        )
        return Caller(
            Access.READ if is_known or is_local else self._public,
            (401, reason),
            "cookie" if is_known else None,
            public_keys=self._public_keys,
            is_public=not (is_known or is_local),
        )

    def holder_of(self, share: Grant) -> Caller:
        """They get no more for being on this machine, or from `--public`."""
        refusal = 403, "is not open to a share"
        return Caller(Access.SEARCH, refusal, public_keys=self._public_keys, is_public=True, share=share)


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _matches(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _from_another_site(request: Request) -> bool:
    """Whether another site's page sent it, or another port's. Sec-Fetch-Site wins: a proxy may rewrite Host."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _came_directly(request: Request) -> bool:
    """Whether it came without a proxy, and under a loopback name, which rules out DNS rebinding."""
    host = request.headers.get("host", "").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return (
        (name == "localhost" or _is_loopback(name))
        and not any(header.startswith(_PROXY_HEADERS) for header in request.headers)
        and request.scope["http_version"] != "1.0"  # all that gives away a bare nginx proxy_pass
    )


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False
