"""The server's own bodies. A built package holds that file here, and needs none of the server."""

from app.schemas import *  # noqa: F403
