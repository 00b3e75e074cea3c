"""From pairs to groups. Each member is itself a copy of its group's best, so no chain can join strangers."""

from collections import defaultdict
from collections.abc import Sequence

from indexer.store.copy_search import Link

Shares = dict[str, float]
"""A group's contents, best first, each with the share of the best one that it shows."""


def gather(best_first: Sequence[str], links: Sequence[Link]) -> list[Shares]:
    """Every content of `best_first` in one group, which may be its own alone. Links to others are ignored."""
    place = {content: index for index, content in enumerate(best_first)}
    copies: dict[str, Shares] = defaultdict(dict)
    crops = set()
    for link in links:
        if link.better in place and link.lesser in place:
            copies[link.better][link.lesser] = link.share
            if link.share < 1:
                crops.add(link.lesser)

    groups, free = [], set(best_first)
    for best in sorted(best_first, key=lambda content: content in crops):
        members = [(content, share) for content, share in copies[best].items() if content in free]
        if best in free and members:
            # Shares are estimates, so those of one crop at two sizes differ a little.
            members.sort(key=lambda member: (member[1] < 1, -round(member[1], 2), place[member[0]]))
            groups.append({best: 1.0} | dict(members))
            free -= groups[-1].keys()
    return groups + [{content: 1.0} for content in best_first if content in free]
