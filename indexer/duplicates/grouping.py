"""From pairs to groups. Each member is itself a copy of its group's first, so no chain can join strangers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from indexer.duplicates.choice_store import Choices
from indexer.duplicates.worth import Member, losses
from indexer.names import readable
from models.duplicates.likeness import Change

Relation = Literal["original", "identical", "uncropped"] | Change

# A reason names so many of the files that stay.
MOST_NAMED = 3


@dataclass(frozen=True)
class Verdict:
    """A file is spare if it has a `keeper`, which then stays. Otherwise it `stays_because` of something."""

    member: Member
    relation: Relation
    keeper: Member | None = None
    stays_because: str | None = None


@dataclass(frozen=True)
class Group:
    verdicts: list[Verdict]
    reason: str


def gather(members: Sequence[Member]) -> list[list[Member]]:
    """The groups of two files or more, those with the largest files first."""
    free: dict[str, list[Member]] = defaultdict(list)
    for member in sorted(members, key=Member.rank):
        free[member.file.content].append(member)
    groups = []
    for content in list(free):
        if same := free.pop(content, None):
            groups.append(same + [it for copy in same[0].copies for it in free.pop(copy, ())])
    return sorted(
        (it for it in groups if len(it) > 1), key=lambda it: min((-m.file.size, m.file.id) for m in it)
    )


def judge(members: Sequence[Member], choices: Choices) -> Group:
    """Put one of `gather`'s groups in order, and say which files could go without loss."""
    ranked = sorted(members, key=Member.rank)
    first = next(it for it in ranked if all(other.is_copy_of(it) for other in ranked))
    verdicts, staying = [Verdict(first, "original")], [first]
    for member in ranked:
        if member is not first:
            relation = _relation(member, first)
            keeper = next((it for it in staying if not _objection(member, it, relation, choices)), None)
            because = None if keeper else _objection(member, first, relation, choices)
            verdicts.append(Verdict(member, relation, keeper, because))
            if not keeper:
                staying.append(member)
    return Group(verdicts, _reason(verdicts))


def _relation(member: Member, first: Member) -> Relation:
    if member.file.content == first.file.content:
        return "identical"
    likeness = member.copies[first.file.content]
    return "uncropped" if likeness.change == "cropped" and likeness.wider > 0 else likeness.change


def _objection(member: Member, kept: Member, relation: Relation, choices: Choices) -> str | None:
    """Why `kept` cannot stand for a file."""
    file = member.file
    if file.folder is None:
        return "it is an upload"
    if kept.file.folder is None or not member.is_copy_of(kept):
        return "it is the one in your folders"
    if file.id in choices and choices[file.id] is None:
        return "you said that it is not a copy"
    if member.is_chosen:
        return "you chose it"
    if kept.is_chosen and choices.get(file.id) == kept.file.id:
        return None
    if file.content != kept.file.content and "edited" in (relation, member.copies[kept.file.content].change):
        return "it is edited" if member.lead <= kept.lead else "the first is an edit of it"
    lost = losses(member, kept)
    return f"only it has {_listed(lost)}" if lost else None


def _reason(verdicts: list[Verdict]) -> str:
    staying = [
        f"{readable(it.member.file.path)} stays too: {it.stays_because}."
        for it in verdicts
        if it.stays_because
    ]
    more = [f"So do {len(staying) - MOST_NAMED} more."] if len(staying) > MOST_NAMED else []
    first, *others = (verdict.member for verdict in verdicts)
    return " ".join(
        [f"Keep {readable(first.file.path)}: {_merit(first, others)}.", *staying[:MOST_NAMED], *more]
    )


def _merit(first: Member, others: list[Member]) -> str:
    if first.is_chosen:
        return "you chose it"
    if first.is_preferred and not all(it.is_preferred for it in others):
        return "it matches --prefer"
    rivals = {loss for other in others for loss in losses(other, first)}
    gains = [loss for other in others for loss in losses(first, other) if loss not in rivals]
    if gains := list(dict.fromkeys(gains)):
        return f"it has {_listed(gains)}"
    if any(first.lead > other.lead for other in others):
        return "it seems to be the source"
    if first.file.has_sidecar and not all(it.file.has_sidecar for it in others):
        return "it has a sidecar"
    return "its name and folder are the likeliest home"


def _listed(things: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(things[:-1]), things[-1]]))
