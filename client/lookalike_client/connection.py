"""Requests to the server: its token, its refusals, and waiting when it is busy."""

import io
import json
import os
import time
from collections.abc import Mapping
from datetime import date
from typing import Any, BinaryIO

import httpx


class LookalikeError(Exception):
    """The server's refusal, with its HTTP `status`, or None if there was no answer."""

    def __init__(self, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.status = status


class NoAnswer(LookalikeError, httpx.TransportError):
    """The server could not be reached, or the connection broke. A change may or may not have been made."""


_DROPPED = (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError)


class Connection:
    def __init__(self, url: str, token: str | None, timeout_s: float, retries: int) -> None:
        token = token or os.environ.get("LOOKALIKE_TOKEN")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=timeout_s)
        self._retries = retries

    def request(self, method: str, path: str, options: Mapping[str, Any] | None = None, **body: Any) -> bytes:
        """The answer's body."""
        answer = io.BytesIO()
        self.receive(answer, method, path, options, **body)
        return answer.getvalue()

    def receive(
        self, file: BinaryIO, method: str, path: str, options: Mapping[str, Any] | None = None, **body: Any
    ) -> None:
        """Write the answer's body as it comes. A refusal with Retry-After has changed nothing, and is sent again."""
        parameters = {name: _parameter(name, it) for name, it in (options or {}).items() if it is not None}
        for tries_left in range(self._retries, -1, -1):
            try:
                with self.http.stream(method, path, params=parameters or None, **body) as response:
                    if response.is_success:
                        file.seek(0)
                        file.truncate()
                        return file.writelines(response.iter_bytes())
                    response.read()
            except httpx.TransportError as error:
                # A server closes a connection after a 500, perhaps just as the next request is sent on it.
                if tries_left and method == "GET" and isinstance(error, _DROPPED):
                    continue
                cause = str(error).rstrip(".") or type(error).__name__
                raise NoAnswer(f"The server at {self.http.base_url} did not answer ({cause}).") from error
            wait_s = response.headers.get("retry-after", "")
            if not (tries_left and response.status_code in (429, 503) and wait_s.isdecimal()):
                break
            time.sleep(int(wait_s))
        is_ours = response.headers.get("content-type") == "application/json"
        detail = response.json().get("detail") if is_ours else None
        raise LookalikeError(detail or f"The server answered {response.status_code}.", response.status_code)


def _parameter(name: str, value: Any) -> Any:
    """Python's own forms, as the server reads them."""
    if name == "where" and isinstance(value, Mapping):
        return [f"{key}:{wanted}" for key, wanted in value.items()]
    if name in ("region", "near", "area", "bbox") and not isinstance(value, str):
        return ",".join(map(str, value))
    if isinstance(value, Mapping):
        return json.dumps(value)
    return value.isoformat() if isinstance(value, date) else value
