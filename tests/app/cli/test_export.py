"""`export --files`, and the filters and SigLIP's vectors of every export."""

import numpy as np
import pandas as pd

from indexer.passes.siglip import SIGLIP
from indexer.passes.siglip import store as siglip_store
from tests.indexer.catalogue.test_edits import upload
from tests.indexer.scanning.test_stacks import jpeg, raw
from tests.samples.copies import keywords, sidecar


def files_in(folder):
    return {it.relative_to(folder).as_posix(): it.read_bytes() for it in folder.rglob("*") if it.is_file()}


def test_files_are_copied_with_their_sidecars_and_stacked_files(library, cli):
    shot = {"trip/JPG/b.jpg": jpeg("coffee"), "trip/RAW/b.DNG": raw("coffee"), "trip/RAW/b.DNG.pp3": b"edits"}
    for path, content in shot.items():
        library.put(path, content)
    library.put("trip/a.xmp", sidecar(keywords("sea")))
    library.fill("trip/a.jpg", "trip/a.png", "trip/gone.jpg", "letters/c.jpg")
    (library.folder / "trip/gone.jpg").unlink()
    upload(library, 5)

    out = library.home / "out"
    printed = cli("export", "--files", out, "--folder", "trip", fails=True)
    assert "Copied 3 images and 3 attached files" in printed.out
    assert "gone.jpg: No such file" in printed.err and "1 file could not be copied" in printed.err
    assert files_in(out / "trip") == files_in(library.folder / "trip") and len(files_in(out)) == 6
    assert (out / "trip/a.jpg").stat().st_mtime == (library.folder / "trip/a.jpg").stat().st_mtime

    assert "not empty" in cli("export", "--files", out, fails=True).err
    assert "is indexed" in cli("export", "--files", library.folder / "out", fails=True).err
    assert "No image passes" in cli("export", "--files", library.home / "none", "--tag", "x", fails=True).err
    cli("export", "--files", library.home / "all", fails=True)
    assert len(list((library.home / "all/uploads").iterdir())) == 1


def test_the_table_and_sidecars_hold_only_what_passes_and_siglips_vectors_keep_their_rows(library, cli):
    ids, catalogue = library.fill("a.jpg", "b.jpg", "c.jpg"), library.collection.catalogue
    library.correct(ids["a.jpg"], tags=("home",), metadata={"diagnosis": "x"})
    for path in "b.jpg", "c.jpg":
        library.correct(ids[path], tags=("sea",))
    with catalogue.writing():
        catalogue.put(SIGLIP.option, True)
        siglip_store.store(catalogue, library.images()["c.jpg"].frame_id, np.eye(768)[3])

    out = library.home / "out"
    assert "yet to reach 1 row" in cli("export", out, "--xmp", library.home / "xmp", "--tag", "sea").err
    table, siglip = pd.read_csv(out / "images.csv"), np.load(out / "siglip.npy")
    assert list(table.path) == ["b.jpg", "c.jpg"] and "metadata.diagnosis" not in table
    assert len(np.load(out / "vectors.npy")) == 2
    assert np.isnan(siglip[0]).all() and (siglip[1] == np.eye(768)[3]).all()
    assert sorted(files_in(library.home / "xmp")) == ["b.jpg.xmp", "c.jpg.xmp"]
