"""Who may talk to the service: the token, and the Host and Origin checks."""

import base64
import hmac
import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from http import HTTPStatus

from starlette.exceptions import HTTPException

from paretostream.errors import UserError

HEALTH_ROUTES = frozenset({"/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready"})
# A browser answers a Basic challenge with a prompt of its own, so no page has to store the token.
CHALLENGE = {"WWW-Authenticate": 'Basic realm="paretostream", charset="UTF-8"'}
OTHER_SITES = (b"cross-site", b"same-site")


def check_exposure(host: str, token: str | None, no_token: bool) -> None:
    """Refuse to listen beyond loopback unguarded, unless the user said so."""
    address = _ip_address(host)
    loopback = address.is_loopback if address else host.lower() == "localhost"
    if not (loopback or token or no_token):
        raise UserError(
            f"--host {host} can be reached from other machines: "
            "give --token, or --no-token to serve without one"
        )


@dataclass(frozen=True, slots=True)
class Access:
    token: str | None = field(default=None, repr=False)
    allowed_hosts: tuple[str, ...] = ()

    def check(self, path: str, headers: Mapping[bytes, bytes]) -> None:
        """Raise the refusal that this request has earned, if any."""
        host = headers.get(b"host", b"localhost")
        # A page that rebinds its own name to this address has no token, so a token suffices.
        if self.allowed_hosts or not self.token:
            _check_host(host, self.allowed_hosts)
        if _from_another_site(host, headers):
            raise HTTPException(
                HTTPStatus.FORBIDDEN, "requests from a page of another origin are refused"
            )
        if self.token and path not in HEALTH_ROUTES:
            given = _credential(headers.get(b"authorization", b""))
            if not hmac.compare_digest(given, self.token.encode()):
                message = "missing or wrong token: send the header 'Authorization: Bearer TOKEN'"
                raise HTTPException(HTTPStatus.UNAUTHORIZED, message, CHALLENGE)


@lru_cache(maxsize=16)
def _check_host(header: bytes, allowed: tuple[str, ...]) -> None:
    """DNS rebinding needs a name that the attacker owns, so addresses and localhost are safe."""
    name = _without_port(header.decode("latin-1"))
    if name == "localhost" or _ip_address(name):
        return
    if not any(fnmatchcase(name, _without_port(pattern)) for pattern in allowed):
        raise HTTPException(
            HTTPStatus.FORBIDDEN, f"the Host {name[:255]!r} is not among --allowed-hosts"
        )


def _without_port(authority: str) -> str:
    name, colon, port = authority.rpartition(":")
    return (name if colon and port.isdigit() else authority).strip("[]").lower()


def _ip_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _from_another_site(host: bytes, headers: Mapping[bytes, bytes]) -> bool:
    if (origin := headers.get(b"origin")) is not None:
        return origin.partition(b"://")[2].lower() != host.lower()
    # Script and image tags send no Origin. Following a link here is harmless.
    embedded = headers.get(b"sec-fetch-dest") != b"document"
    return embedded and headers.get(b"sec-fetch-site") in OTHER_SITES


def _credential(authorization: bytes) -> bytes:
    """A bearer token, or the password of Basic authentication under any user name."""
    scheme, _, value = authorization.partition(b" ")
    match scheme.lower():
        case b"bearer":
            return value.strip()
        case b"basic":
            try:
                return base64.b64decode(value).partition(b":")[2]
            except ValueError:
                return b""
    return b""
