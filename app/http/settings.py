"""The server's settings. Each is a flag of `serve`, and a variable such as LOOKALIKE_READ_TOKEN."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from indexer.threads import usable_cores

LEAST_TOKEN_LENGTH = 8
_TILE_URL = re.compile(r"(?P<origin>https?://(\{s\}\.)?[\w.-]+(:\d+)?)/", re.ASCII)
_ORIGIN = re.compile(r"(?P<scheme>https?)://(?P<host>[\w.-]+|\[[\da-f:]+\])(?P<port>:\d+)?/?")
_ROOT_PATH = re.compile(r"(/\w[\w.~-]*)*", re.ASCII)


def _usable_token(token: str) -> str:
    if len(token) < LEAST_TOKEN_LENGTH or not all("!" <= character <= "~" for character in token):
        raise ValueError(f"it needs at least {LEAST_TOKEN_LENGTH} ASCII characters, and no space")
    return token


def _tile_template(url: str) -> str:
    if not _TILE_URL.match(url) or not all(part in url for part in ("{z}", "{x}", "y}")):
        raise ValueError("it must look like https://tiles.example.org/{z}/{x}/{y}.png")
    return url


def _origin(text: str) -> str:
    """An origin in the form that browsers send."""
    if not (found := _ORIGIN.fullmatch(text.strip().lower())):
        raise ValueError("it must look like https://shop.example.org, with no path")
    is_usual_port = (found["scheme"], found["port"]) in (("http", ":80"), ("https", ":443"))
    return f"{found['scheme']}://{found['host'].encode('idna').decode()}{'' if is_usual_port else found['port'] or ''}"


def _root_path(text: str) -> str:
    path = f"/{text.strip('/')}".rstrip("/")
    if not _ROOT_PATH.fullmatch(path) or path.split("/")[1:2] == ["api"]:
        raise ValueError("it must look like /visual, and not begin with /api")
    return path


def _between_commas(value: str | list[str]) -> list[str]:
    joined = value if isinstance(value, str) else ",".join(value)
    return [part.strip() for part in joined.split(",") if part.strip()]


Token = Annotated[str, AfterValidator(_usable_token)]


class ServerSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LOOKALIKE_", env_ignore_empty=True, frozen=True)

    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=0, le=65535)
    token: Token | None = None
    read_token: Token | None = None
    public: Literal["none", "search", "read"] = "none"
    public_metadata: Annotated[list[str], NoDecode, BeforeValidator(_between_commas)] = []
    cors_origin: Annotated[
        list[Annotated[str, AfterValidator(_origin)]], NoDecode, BeforeValidator(_between_commas)
    ] = []
    root_path: Annotated[str, AfterValidator(_root_path)] = ""
    tile_url: Annotated[str, AfterValidator(_tile_template)] | None = None
    tile_credit: str = ""
    threads: int = Field(default_factory=usable_cores, ge=1, le=1024)
    max_waiting: int = Field(64, ge=0)
    max_upload_mb: int = Field(2000, ge=1)
    max_megapixels: int = Field(400, ge=1)
    scheduler: str | None = None

    @model_validator(mode="after")
    def _tokens_differ(self) -> Self:
        if self.token and self.token == self.read_token:
            raise ValueError("the read-only token must differ from the token that writes")
        return self

    @property
    def tile_origin(self) -> str:
        """The tile server as a Content-Security-Policy names it, or an empty string."""
        found = _TILE_URL.match(self.tile_url or "")
        return found["origin"].replace("{s}", "*") if found else ""
