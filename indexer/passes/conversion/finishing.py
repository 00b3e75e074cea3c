"""What a conversion leaves for any run of the indexer to finish. With nothing to do, it loads no numeric library."""

import shutil
import time
from contextlib import closing, suppress

from indexer.catalogue import conversion, thumbnail_fallbacks
from indexer.catalogue.catalogue import PAUSE_S, TURN_S
from indexer.catalogue.collection import Collection
from indexer.catalogue.originals import readable_file
from indexer.encoding.jobs import Failure, Job
from indexer.errors import Unavailable
from indexer.progress import Progress
from indexer.sync.update import Workforce


def replace_thumbnail_fallbacks(collection: Collection, workforce: Workforce, progress: Progress) -> None:
    """Encode again the contents that were converted from thumbnails, if their files can now be read.

    The caller holds the index lock.
    """
    catalogue = collection.catalogue
    sizes = thumbnail_fallbacks.marked(catalogue)
    files = {it: file for it, size in sizes.items() if (file := readable_file(collection, it, size))}
    if not files:
        return
    from indexer.catalogue import contents

    hashes, jobs = list(files), [Job(collection.model, file, it) for it, file in files.items()]
    with closing(workforce.encode_all(jobs, [sizes[it] for it in hashes])) as outcomes:
        for done, (index, outcome) in enumerate(outcomes, start=1):
            with catalogue.writing():
                if not isinstance(outcome, Failure):
                    contents.renew(catalogue, outcome)
                elif not outcome.transient:  # its thumbnail is the best that there will be
                    thumbnail_fallbacks.unmark(catalogue, hashes[index])
            progress("Encoding what was converted from thumbnails", done, len(jobs))


def drop_retired_model(collection: Collection, progress: Progress) -> None:
    """Delete the unused model with its encodings and indexes, after a conversion has ended or been given up."""
    catalogue = collection.catalogue
    if not conversion.has_retired_model(catalogue):
        return
    from indexer.catalogue.derived import leftovers
    from indexer.duplicates.pair_store import check_all_again

    progress("Dropping the unused encodings")
    with collection.lock("publish"):
        for directory in (*collection.unused_models(), *leftovers(collection)):
            shutil.rmtree(directory, ignore_errors=True)
    if conversion.was_retired_model_used(catalogue):
        with suppress(Unavailable):  # damaged findings are reported to whoever asks for them
            check_all_again(collection.root)  # its keys were made of the old keypoints
    while True:
        with catalogue.writing():
            ends_at = time.monotonic() + TURN_S
            while time.monotonic() < ends_at:
                if not conversion.drop_some_retired(catalogue):
                    return
        time.sleep(PAUSE_S)
