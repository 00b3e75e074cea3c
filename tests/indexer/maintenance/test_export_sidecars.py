"""Exported sidecars are copied over the photos, as the manual says. exiftool is the judge of what they hold."""

import io
import json
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from indexer.annotations import Annotations
from indexer.annotations.xmp import MOST_NODES, from_xmp
from indexer.annotations.xmp_writer import Sidecar, to_xmp
from indexer.maintenance.export_sidecars import export_sidecars
from models.location import Location
from tests.library import Library, picture

PARIS, SANTIAGO = Location(48.85, 2.35), Location(-33.45, -70.65)


def packet(attributes, properties):
    return f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="XMP Core 4.4.0-Exiv2">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
  xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:exif="http://ns.adobe.com/exif/1.0/"
  xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/"
  xmlns:digiKam="http://www.digikam.org/ns/1.0/" xmlns:darktable="http://darktable.sf.net/"
  xmlns:mwg-rs="http://www.metadataworkinggroup.com/schemas/regions/"
  xmlns:stArea="http://ns.adobe.com/xmp/sType/Area#" {attributes}>{properties}
 </rdf:Description></rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>"""


def listed(name, kind, *items):
    return f"<{name}><rdf:{kind}>{''.join(f'<rdf:li>{it}</rdf:li>' for it in items)}</rdf:{kind}></{name}>"


DIGIKAM = packet(
    'xmp:Rating="4" digiKam:PickLabel="3" exif:GPSLatitude="48,51.0N" exif:GPSLongitude="2,21.0E"',
    listed("digiKam:TagsList", "Seq", "People/Anna", "Places/France/Paris")
    + listed("lr:hierarchicalSubject", "Bag", "People|Anna", "Places|France|Paris")
    + listed("dc:subject", "Bag", "Anna", "Paris")
    + """<mwg-rs:Regions rdf:parseType="Resource"><mwg-rs:RegionList><rdf:Bag><rdf:li>
      <rdf:Description mwg-rs:Name="Anna" mwg-rs:Type="Face">
       <mwg-rs:Area stArea:x="0.5" stArea:y="0.4" stArea:w="0.1" stArea:h="0.2" stArea:unit="normalized"/>
      </rdf:Description></rdf:li></rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>
      <dc:description><rdf:Alt><rdf:li xml:lang="x-default">Tower</rdf:li><rdf:li xml:lang="de">Turm</rdf:li>
      </rdf:Alt></dc:description>""",
)
DARKTABLE = packet(
    'exif:DateTimeOriginal="2019:07:14 09:30:05.000" xmp:Rating="2" darktable:history_end="1"',
    """<darktable:history><rdf:Seq><rdf:li darktable:num="0" darktable:operation="exposure"
      darktable:params="000000000000803f"/></rdf:Seq></darktable:history>"""
    + listed("dc:subject", "Bag", "darktable", "format", "jpg", "sea")
    + listed("lr:hierarchicalSubject", "Bag", "darktable|format|jpg", "sea"),
)


def exiftool(file):
    if not shutil.which("exiftool"):
        pytest.skip("exiftool is not installed")
    [read] = json.loads(
        subprocess.check_output(["exiftool", "-j", "-n", "-struct", "-XMP:all", "-Warning", file])
    )
    return read


def changes(before, after):
    return {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}


def copy_over(library):
    """Returns the export's report, having checked that a new collection of the photos says the same as this."""
    report = export_sidecars(library.collection, library.home / "xmp")
    shutil.copytree(library.home / "xmp", library.folder, dirs_exist_ok=True)
    (library.home / "second").mkdir()
    second = Library(library.home / "second", library.blank)
    second.index(library.folder)
    ours, theirs = (
        {path: (set(it.tags), it.location, it.taken_at, it.metadata) for path, it in each.images().items()}
        for each in (library, second)
    )
    assert theirs == ours
    return report


def test_only_what_was_corrected_changes_in_digikams_and_darktables_sidecars(library):
    files = library.put("a.jpg.xmp", DIGIKAM), library.put("b.XMP", DARKTABLE), library.put("c.xmp", DIGIKAM)
    ids, before = library.fill("a.jpg", "b.jpg", "c.jpg"), [exiftool(it) for it in files]
    metadata = library.images()["a.jpg"].metadata | {"caption": "Eiffel"}
    tags = "People", "Places", "Paris", "AC|DC", "AC/DC"
    library.correct(ids["a.jpg"], tags=tags, location=None, metadata=metadata)
    library.correct(ids["b.jpg"], tags=("sea", "boat"), location=SANTIAGO)

    assert copy_over(library).written == 3
    assert len(list(library.folder.iterdir())) == 6
    assert changes(before[0], exiftool(files[0])) == {
        "GPSLatitude": None,
        "GPSLongitude": None,
        "Description": "Eiffel",
        "Subject": ["Paris", "AC|DC", "AC/DC"],
        "TagsList": ["People", "Places/Paris", "AC|DC"],
        "HierarchicalSubject": ["People", "Places|Paris", "AC/DC"],
        "Cleared": ["location"],
        "RemovedTags": ["Anna"],
    }
    assert changes(before[1], exiftool(files[1])) == {
        "GPSLatitude": -33.45,
        "GPSLongitude": -70.65,
        "Subject": ["darktable", "format", "jpg", "sea", "boat"],
        "HierarchicalSubject": ["darktable|format|jpg", "sea", "boat"],
    }
    assert files[2].read_text(encoding="utf-8") == DIGIKAM


def test_what_was_cleared_stays_cleared_though_the_photo_itself_has_it(library):
    file, said = io.BytesIO(), Annotations("2019-07-14T09:30:05", ("sea",), "Low tide", location=PARIS)
    Image.open(io.BytesIO(picture(0))).save(file, "JPEG", xmp=to_xmp(said))
    library.put("a.jpg", file.getvalue())
    library.index(library.folder)
    assert library.images()["a.jpg"].location == PARIS
    library.correct(library.ids()["a.jpg"], tags=(), location=None, taken_at=None, metadata={})
    assert copy_over(library).written == 1


def test_a_correction_does_not_spread_through_a_shared_sidecar(library):
    shared = library.put("a.xmp", DARKTABLE)
    library.correct(library.fill("a.jpg", "a.jpeg")["a.jpg"], tags=("boat",))
    copy_over(library)
    assert shared.read_text(encoding="utf-8") == DARKTABLE
    assert "exposure" in (library.folder / "a.jpg.xmp").read_text(encoding="utf-8")


def test_no_sidecar_is_written_in_place_of_one_that_cannot_be_read(library):
    broken = library.put("a.jpg.xmp", DIGIKAM[:-300])
    for image_id in library.fill("a.jpg", "offline/b.jpg").values():
        library.correct(image_id, tags=("new",))
    shutil.rmtree(library.folder / "offline")
    report = export_sidecars(library.collection, library.home / "xmp")
    assert (report.written, set(report.skipped)) == (0, {broken, library.folder / "offline" / "b.jpg"})


@settings(derandomize=True, max_examples=60)
@given(
    source=st.sampled_from([DIGIKAM, DARKTABLE]),
    edits=st.lists(
        st.sets(st.sampled_from(["Anna", "France", "Paris", "sea", "a|b", "c/d", "<&>"])), max_size=3
    ),
)
def test_any_tags_come_back_as_they_were_set(source, edits):
    data = source.encode()
    for tags in edits:
        sidecar = Sidecar(data)
        sidecar.change_tags(from_xmp(data).tags, sorted(tags))
        data = sidecar.to_bytes()
        assert set(from_xmp(data).tags) == tags


def test_a_sidecar_of_too_many_elements_is_refused_by_name_but_photoshops_history_is_passed_over():
    items = ["x"] * MOST_NODES
    with pytest.raises(ValueError, match="limit of 500,000"):
        from_xmp(packet("", listed("dc:subject", "Bag", *items)).encode())
    history = listed("photoshop:DocumentAncestors", "Bag", *items)
    assert from_xmp(packet("", history + listed("dc:subject", "Bag", "sea")).encode()).tags == ("sea",)
