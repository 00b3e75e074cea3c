"""Making, listing and recognising shares. Only a token's hash is kept, so a link is shown just once."""

import hashlib
import secrets
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from app.parsing import BadOption, FilterOptions
from app.schemas import NewShare, Share, Shares
from indexer.catalogue.catalogue import Catalogue
from indexer.errors import NotFound
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from indexer.filters.patching import selects_everything
from indexer.shares import store
from indexer.shares.store import StoredShare, Terms

# It tells a dead share's token from a mistyped one of the server's, which may still get what `--public` opens.
TOKEN_PREFIX = "share-"
LONGEST_NAME = 200


@dataclass(frozen=True)
class Grant:
    """An open share, as its holder's requests are judged by it."""

    token: str
    terms: Terms
    filters: Filters


def make(
    catalogue: Catalogue,
    filters: FilterOptions,
    ids: list[int] | None = None,
    name: str = "",
    originals: bool = False,
    expires_at: datetime | None = None,
) -> NewShare:
    """A time without an offset is taken as UTC."""
    expiry = expires_at.replace(tzinfo=expires_at.tzinfo or UTC).timestamp() if expires_at else None
    typed = filters.model_dump(include=set(FilterOptions.model_fields), exclude_defaults=True)
    terms = Terms(name.strip(), typed, ids, originals, expiry)
    if selects_everything(_filters_of(terms)):
        raise BadOption("A share needs a filter, such as a tag. Without one it would open every image.")
    if expiry is not None and not time.time() < expiry < datetime(9999, 1, 1, tzinfo=UTC).timestamp():
        raise BadOption("A share's expiry must lie in the future, and before the year 9999.")
    if len(name) > LONGEST_NAME:
        raise BadOption(f"A share's name may have at most {LONGEST_NAME} characters.")
    if ids and not filtered.any_match(catalogue, Filters(ids=tuple(ids))):
        raise NotFound("None of the `ids` is an image's.")
    token = TOKEN_PREFIX + secrets.token_urlsafe(24)
    stored = store.add(catalogue, _hash(token), terms)
    return NewShare(**_body(catalogue, stored), token=token, url=f"/share.html#{token}")


def listed(catalogue: Catalogue) -> Shares:
    return Shares(shares=[Share(**_body(catalogue, it)) for it in store.all_open(catalogue)])


def grant_of(catalogue: Catalogue, token: str) -> Grant | None:
    """None if the token is unknown, expired or revoked."""
    stored = store.find(catalogue, _hash(token))
    return Grant(token, stored.terms, _filters_of(stored.terms)) if stored else None


def _filters_of(terms: Terms) -> Filters:
    # To ignore a filter that this version does not know would widen the share.
    filters = FilterOptions.model_validate(terms.filters, extra="forbid").parsed()
    return replace(filters, ids=None if terms.ids is None else tuple(terms.ids))


def _hash(token: str) -> str:
    """A token is random, so it needs neither a salt nor a slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _body(catalogue: Catalogue, stored: StoredShare) -> dict[str, Any]:
    terms = stored.terms
    return {
        "id": stored.id,
        "name": terms.name,
        "filters": terms.filters,
        "is_selection": terms.ids is not None,
        "images": filtered.count(catalogue, _filters_of(terms)),
        "originals": terms.originals,
        "created_at": datetime.fromtimestamp(stored.created_at, UTC),
        "expires_at": terms.expires_at and datetime.fromtimestamp(terms.expires_at, UTC),
    }
