"""From pairs of copies to groups, and the verdict on each file of a group.

Each member is itself a copy of its group's first, so a chain of small changes cannot join different pictures.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from indexer.duplicates.ranking import Member, losses
from indexer.duplicates.store import Choices
from indexer.names import readable
from models.duplicates.likeness import Change

Relation = Literal["original", "identical", "uncropped"] | Change

# A reason names so many of the files that stay, and so many of the things that one has.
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
    """The groups of two files or more, those with the largest files first. A file in the trash starts none."""
    free: dict[str, list[Member]] = defaultdict(list)
    for member in sorted(members, key=Member.rank):
        free[member.file.content].append(member)
    copies_of = defaultdict(list)
    for content, same in free.items():
        for other in same[0].copies:
            copies_of[other].append(content)
    groups = []
    for content in list(free):
        if (same := free.pop(content, [])) and not same[0].file.is_in_trash:
            groups.append(same + [it for copy in copies_of[content] for it in free.pop(copy, ())])
    return sorted(
        (it for it in groups if len(it) > 1), key=lambda it: min((-m.file.size, m.file.id) for m in it)
    )


def judge(members: Sequence[Member], choices: Choices) -> Group:
    """Put one of `gather`'s groups in order, and say which files could go without loss."""
    ranked = sorted(members, key=Member.rank)
    shown = [it for it in ranked if not it.file.is_in_trash]
    first = next(it for it in shown if all(other.is_copy_of(it) for other in shown))
    verdicts, staying = [Verdict(first, "original")], {first.file.id: first}
    for member in (it for it in ranked if it is not first):
        keeper = next((it for it in staying.values() if not _objection(member, it, choices)), None)
        because = None if keeper else _objection(member, staying[first.file.id], choices)
        verdicts.append(Verdict(member, _relation(member, first), keeper, because))
        if keeper:  # the next copy must also agree with what the keeper gains from this one
            staying[keeper.file.id] = replace(keeper, facts=keeper.facts.joined(member.facts))
        elif not member.file.is_in_trash:
            staying[member.file.id] = member
    return Group(verdicts, _reason(verdicts))


def _relation(member: Member, other: Member) -> Relation:
    if member.file.content == other.file.content:
        return "identical"
    if not (likeness := member.copies.get(other.file.content)):
        return "edited"
    return "uncropped" if likeness.change == "cropped" and likeness.wider > 0 else likeness.change


def _objection(member: Member, kept: Member, choices: Choices) -> str | None:
    """Why `kept` cannot take a file's place."""
    file, relation = member.file, _relation(member, kept)
    if file.folder is None:
        return "it is an upload"
    if member.is_linked:
        return "it is reached through a link"
    if kept.file.folder is None or kept.is_linked:
        return "it is the one in your folders"
    if member.is_chosen or (file.id in choices and choices[file.id] is None):
        return "you chose to keep it"
    if kept.is_chosen and choices.get(file.id) == kept.file.id and member.is_copy_of(kept):
        return None
    if relation == "edited":
        return "it is edited" if member.source_score <= kept.source_score else "the first is an edit of it"
    if relation == "cropped":
        return "it is a crop"
    if lost := losses(member, kept):
        return f"only it has {_listed(lost)}"
    if disputed := kept.facts.disagreements(member.facts):
        return f"their {_listed(disputed)} differ"
    return None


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
    elsewhere = {loss for other in others for loss in losses(other, first)}
    gains = [loss for other in others for loss in losses(first, other) if loss not in elsewhere]
    if gains := list(dict.fromkeys(gains)):
        return f"it has {_listed(gains)}"
    if any(first.source_score > other.source_score for other in others):
        return "it seems to be the source"
    if first.file.has_sidecar and not all(it.file.has_sidecar for it in others):
        return "it has a sidecar"
    return "its name and folder look least like a copy's"


def _listed(things: list[str]) -> str:
    if len(things) > MOST_NAMED + 1:
        things = [*things[:MOST_NAMED], f"{len(things) - MOST_NAMED} more things"]
    return " and ".join(filter(None, [", ".join(things[:-1]), things[-1]]))
