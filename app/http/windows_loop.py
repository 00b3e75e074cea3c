"""uvicorn's options on Windows, whose default event loop stops listening for good if one caller hangs up early.

The other loop uses `select`, which there fails beyond 512 sockets.
"""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MOST_CONNECTIONS = 500


class _WithinLimit(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > MOST_CONNECTIONS:
            transport.close()  # before the loop has begun to watch it


OPTIONS: dict[str, Any] = {"loop": "asyncio:SelectorEventLoop", "http": _WithinLimit}
