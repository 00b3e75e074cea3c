"""The vectors of the built-in lists: everyday things, and the world's places."""

from functools import cached_property

from indexer.passes.siglip.model import TextModel, note_lists
from models.classification.zero_shot import Everyday
from models.geo.gazetteer import chief_towns
from models.geo.world_vote import World


class BuiltInLists:
    """Each list is encoded when a user first needs it, and then kept in the cache directory. Thread-safe."""

    def __init__(self, model: TextModel) -> None:
        self.model = model

    @cached_property
    def everyday(self) -> Everyday:
        return Everyday.of(self.model.remembered)

    @cached_property
    def world(self) -> World:
        world = World.of(chief_towns(), self.everyday, self.model.remembered)
        note_lists()
        return world
