"""Writing a plan, and then each encoded file, into the catalogue."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.correction_transfer import transfer
from indexer.catalogue.file_rows import Known, id_at
from indexer.catalogue.file_writes import FileWriter, Sighting, key_in
from indexer.catalogue.folders import known_folders, retire
from indexer.encoding.encoder import Content
from indexer.encoding.jobs import Failure
from indexer.sync.annotating import Reading, Unread
from indexer.sync.identity import Arrival
from indexer.sync.plan import Plan
from indexer.sync.recognising import Departures, is_another_picture
from indexer.sync.store import drop_overridden_corrections


class PlanWriter:
    """Writes a plan in short transactions. If it is killed between any two, the next plan finishes the work."""

    def __init__(self, catalogue: Catalogue, plan: Plan) -> None:
        self._catalogue = catalogue
        self._plan = plan
        self._departures = Departures(
            catalogue, [it for it in plan.departures if it.id not in plan.stacked_under]
        )
        self._folders = {path: folder.id for path, folder in known_folders(catalogue).items()}
        self._writer = FileWriter(catalogue)
        self.keys_in_use = self._writer.keys_in_use

    def apply(self) -> list[Arrival]:
        """Write every change that needs no encoding. Returns the arrivals that do need it."""
        catalogue, writer, plan = self._catalogue, self._writer, self._plan
        taken = {arrival.place for arrival in plan.arrivals}
        catalogue.write_each(
            plan.departures, lambda row: writer.depart(row.id, keeps_path=row.place not in taken)
        )

        self._let_manifests_win()
        # Keys are unique, and files may have swapped them: free those that change before any is taken.
        described = plan.redescribed + [(it.row, it.given) for it in plan.arrivals if it.row]
        catalogue.write_each((row.id for row, given in described if _loses_key(row, given)), writer.free_key)
        catalogue.write_each(plan.redescribed, lambda pair: writer.describe(pair[0].id, pair[1]))

        unencoded: list[Arrival] = []
        catalogue.write_each(_in_moving_order(plan.arrivals), lambda it: self._place(it, unencoded))
        for old, new in {it.row.folder: it.source.folder for it in plan.arrivals if it.row}.items():
            if old != new and not old.exists():
                retire(catalogue, self._folders[old], self._folders[new])
        return unencoded

    def record(self, outcomes: Sequence[tuple[Arrival, Content | Failure]]) -> None:
        self._catalogue.write_each(outcomes, lambda pair: self._record(*pair))

    def record_readings(self, readings: Sequence[tuple[Unread, Reading]]) -> None:
        settled = [(unread.id, it.annotations, unread.stamp) for unread, it in readings if not it.transient]
        self._catalogue.write_each(settled, lambda each: self._writer.annotate(*each))

    def transfer_corrections(self, successors: Mapping[int, tuple[Path, str]]) -> None:
        """Pass each removed row's corrections to its successor. Call it once the successor's tags have been read."""
        catalogue, stacked = self._catalogue, self._plan.stacked_under
        pairs = [(row_id, kept) for row_id, place in successors.items() if (kept := id_at(catalogue, *place))]
        catalogue.write_each(pairs, lambda pair: transfer(catalogue, *pair, is_same_file=pair[0] in stacked))

    def _let_manifests_win(self) -> None:
        """Drop the corrections whose cells have changed. A file that has moved has another row, and keeps them."""
        sources = {it.folder: it for it in self._plan.sources}
        in_place = [(it.row, it.given) for it in self._plan.arrivals if it.row and it.row.place == it.place]
        changed = [
            (row, given, columns)
            for row, given in self._plan.redescribed + in_place
            if given != row.given and (columns := sources[row.folder].columns.get(row.path or ""))
        ]
        self._catalogue.write_each(changed, lambda each: drop_overridden_corrections(self._catalogue, *each))

    def _record(self, arrival: Arrival, outcome: Content | Failure) -> None:
        if isinstance(outcome, Failure):
            row, file = arrival.row, self._sighting(arrival)
            if row and row.state == "deleted" and arrival.hash and not outcome.transient:
                self._writer.attach(row.id, file, arrival.hash)  # so that it is not tried at every run
            elif not (outcome.transient and row and row.state != "failed"):  # an I/O error keeps the image
                self._writer.fail(self._row_id(arrival), file, outcome.reason, outcome.transient)
            return
        self._recognise(arrival, outcome)
        contents.store(self._catalogue, outcome)
        self._writer.attach(self._row_id(arrival), self._sighting(arrival), outcome.hash, outcome.annotations)
        if arrival.row:  # it may have been deleted meanwhile
            contents.release(self._catalogue, [outcome.hash])

    def _recognise(self, arrival: Arrival, content: Content) -> None:
        """Match a file to a row by its picture: it may be a removed image, or not the deleted one at its path."""
        row = arrival.row
        if row and row.state == "deleted" and is_another_picture(self._catalogue, row, content):
            self._writer.depart(row.id, keeps_path=False)
            arrival.row = None
        if arrival.row is None:
            arrival.row = self._departures.claim(content)

    def _place(self, arrival: Arrival, unencoded: list[Arrival]) -> None:
        """Record a file's path, and its content if that is stored already. Otherwise add it to `unencoded`."""
        row, file = arrival.row, self._sighting(arrival)
        if row and row.place != arrival.place:
            self._writer.vacate(file)  # the file that was here has moved too, and its turn comes next
        if arrival.hash and not self._must_be_encoded(row, arrival.hash):
            self._writer.attach(self._row_id(arrival), file, arrival.hash)
            return
        if row:
            self._writer.place(row.id, file)
        unencoded.append(arrival)

    def _must_be_encoded(self, row: Known | None, content: str) -> bool:
        if row and row.state == "deleted":
            if row.content != content:
                return True  # to see whether it is the same picture
            if row.path:
                return False  # though format 1 kept nothing of it
        return not contents.has(self._catalogue, content)

    def _row_id(self, arrival: Arrival) -> int:
        return arrival.row.id if arrival.row else self._writer.add(self._sighting(arrival))

    def _sighting(self, arrival: Arrival) -> Sighting:
        entry = arrival.entry
        return Sighting(
            self._folders[arrival.source.folder], entry.path, entry.size, entry.mtime_ns, arrival.given
        )


def _in_moving_order(arrivals: list[Arrival]) -> Iterable[Arrival]:
    """The arrivals, each followed by the one whose old path it takes. New files come last."""
    came_from = {it.row.place: it for it in arrivals if it.row and it.row.path}
    for place in list(came_from):
        while arrival := came_from.pop(place, None):
            yield arrival
            place = arrival.place
    yield from (it for it in arrivals if not (it.row and it.row.path))


def _loses_key(row: Known, given: str) -> bool:
    return given != row.given and key_in(row.given) not in (None, key_in(given))
