"""The server's settings. Each is a flag of `serve`, and a variable such as LOOKALIKE_READ_TOKEN."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from indexer.threads import usable_cores

LEAST_TOKEN_LENGTH = 8
_TILE_URL = re.compile(r"(?P<origin>https?://(\{s\}\.)?[\w.-]+(:\d+)?)/", re.ASCII)


def _usable_token(token: str) -> str:
    if len(token) < LEAST_TOKEN_LENGTH or not all("!" <= character <= "~" for character in token):
        raise ValueError(f"it needs at least {LEAST_TOKEN_LENGTH} ASCII characters, and no space")
    return token


def _tile_template(url: str) -> str:
    if not _TILE_URL.match(url) or not all(part in url for part in ("{z}", "{x}", "y}")):
        raise ValueError("it must look like https://tiles.example.org/{z}/{x}/{y}.png")
    return url


Token = Annotated[str, AfterValidator(_usable_token)]


class ServerSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LOOKALIKE_", env_ignore_empty=True, frozen=True)

    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=0, le=65535)
    token: Token | None = None
    read_token: Token | None = None
    public: Literal["none", "search", "read"] = "none"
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
        """As a Content-Security-Policy names it, or nothing."""
        found = _TILE_URL.match(self.tile_url or "")
        return found["origin"].replace("{s}", "*") if found else ""
