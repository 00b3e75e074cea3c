"""A client for Lookalike's HTTP API. The classes of its answers are in `lookalike_client.bodies`."""

from lookalike_client.client import Client
from lookalike_client.connection import LookalikeError, NoAnswer
from lookalike_client.gallery import Gallery
from lookalike_client.pictures import Picture

__all__ = ["Client", "Gallery", "LookalikeError", "NoAnswer", "Picture"]
