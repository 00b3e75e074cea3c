import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.annotations import Annotations, tidy_tags, tidy_text
from indexer.annotations.date_sources import DateSource, dated
from indexer.annotations.sidecars import read_sidecars
from indexer.annotations.xmp import from_xmp
from indexer.annotations.xmp_writer import to_xmp
from models.location import Location

TAKEOUT = {
    "description": "At the lake",
    "photoTakenTime": {"timestamp": "1563089400"},
    "geoData": {"latitude": 0.0, "longitude": 0.0},
    "geoDataExif": {"latitude": -33.5, "longitude": -70.25},
    "people": [{"name": "Anna"}],
}
EXIF_TIME = dated(DateSource.EXIF_DATE_TIME_ORIGINAL, "2019:07:14 09:30:00", "+02:00")


def packet(properties="", attributes=""):
    return f"""<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
    xmlns:e="http://ns.adobe.com/exif/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
    xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:digiKam="http://www.digikam.org/ns/1.0/"
    xmlns:rs="http://www.metadataworkinggroup.com/schemas/regions/"
    xmlns:MPReg="http://ns.microsoft.com/photo/1.2/t/Region#" {attributes}>{properties}
    </rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""


def bag(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{name}>"


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sidecars")

    def write_file(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write_file


@pytest.mark.parametrize(
    "attributes",
    [
        'e:GPSLatitude="33,30.0S" e:GPSLongitude="70,15,0W"',
        'e:GPSLatitude="-33.5" e:GPSLongitude="-70.25"',
        'e:GPSLatitude="33.5" e:GPSLatitudeRef="S" e:GPSLongitude="70/1 30/2 0/1" e:GPSLongitudeRef="West"',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_place_is_read_in_each_spelling(attributes, encoding):
    assert from_xmp(packet("", attributes).encode(encoding)).location == Location(-33.5, -70.25)


def test_keywords_hierarchies_and_people_are_tags():
    properties = (
        bag("dc:subject", "Paris", "nef", "a &amp; b")
        + bag("lr:hierarchicalSubject", "France|Paris", "darktable|format|nef")
        + bag("digiKam:TagsList", "Events/Easter")
        + bag("rs:RegionList", '<rdf:Description rs:Name="Anna"/>', "<rs:Name>Zoë</rs:Name>")
        + "<MPReg:PersonDisplayName>Ben</MPReg:PersonDisplayName>"
    )
    expected = ("Paris", "a & b", "France", "Events", "Easter", "Anna", "Zoë", "Ben")
    assert from_xmp(packet(properties).encode()).tags == expected


def test_xmp_wins_over_the_file_and_the_file_over_takeouts_time(write):
    takeout = write("a.json", json.dumps(TAKEOUT))
    alone = Annotations("2019-07-14T03:30:00-04:00", ("Anna",), "At the lake", None, Location(-33.5, -70.25))
    assert read_sidecars([takeout]) == alone
    own = Annotations(None, ("sea",), "Old", "X100", Location(1, 2)).with_dates(EXIF_TIME)
    assert read_sidecars([takeout], own) == Annotations(
        own.taken_at, ("Anna", "sea"), "At the lake", "X100", alone.location
    )
    xmp = write("a.XMP", packet(bag("dc:subject", "lake"), 'e:DateTimeOriginal="1987-06-01T12:00"'))
    assert read_sidecars([takeout, xmp], own) == Annotations(
        "1987-06-01T12:00:00", ("lake",), "At the lake", "X100", alone.location
    )


def test_a_sidecar_that_repeats_the_time_keeps_its_offset(write):
    xmp = write("a.xmp", packet("", 'e:DateTimeOriginal="2019-07-14T09:30:00"'))
    assert read_sidecars([xmp], Annotations().with_dates(EXIF_TIME)).taken_at.endswith("+02:00")


def test_a_bad_sidecar_is_reported_and_another_programs_json_says_nothing(write):
    bad = [write("b.xmp", ""), write("b.json", "[" * 100_000), write("c.xmp", "<a/>").with_name("gone.xmp")]
    reported = []
    other = write("c.json", '{"description": "a bounding box"}')
    own = Annotations(tags=("sea",))
    assert read_sidecars([*bad, other], own, lambda path, error: reported.append(path)) == own
    assert reported == bad


def test_entities_are_not_expanded(write):
    other = write("other.txt", "from another file")
    entities = f'<!DOCTYPE x [<!ENTITY a "ha"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "{other.as_uri()}">]>'
    sidecar = write("a.xmp", entities + packet(bag("dc:subject", "sea", "&b;", "&c;")))
    assert read_sidecars([sidecar]).tags == ("sea",)


leaves = st.none() | st.integers() | st.floats() | st.text(max_size=4)
keys = st.sampled_from(["timestamp", "latitude", "longitude", "name"])
values = leaves | st.dictionaries(keys, leaves) | st.lists(leaves | st.dictionaries(keys, leaves))


@given(st.dictionaries(st.sampled_from(sorted(TAKEOUT.keys() - {"description"})), values))
def test_a_bad_field_of_takeout_costs_only_itself(write, changes):
    assert read_sidecars([write("a.json", json.dumps(TAKEOUT | changes))]).caption == "At the lake"


@given(
    tags=st.lists(st.text()).map(tidy_tags),
    caption=st.text().map(tidy_text),
    lat=st.floats(-90, 90),
    lon=st.floats(0.001, 180) | st.floats(-180, -0.001),
)
def test_what_is_written_is_read_back(tags, caption, lat, lon):
    back = from_xmp(to_xmp(Annotations("2019-07-14T09:30:00-03:30", tags, caption, None, Location(lat, lon))))
    assert (back.taken_at, back.tags, back.caption) == ("2019-07-14T09:30:00-03:30", tags, caption)
    assert (back.location.lat, back.location.lon) == pytest.approx((lat, lon), abs=1e-8)


@pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")
def test_exiftool_reads_what_is_written(write):
    said = Annotations("2019-07-14T09:30:00+02:00", ("Łódź", "<a&b>"), "Café", None, Location(-33.5, -70.25))
    printed = subprocess.run(["exiftool", "-j", "-n", write("a.xmp", to_xmp(said))], capture_output=True)
    [read] = json.loads(printed.stdout)
    assert (read["Subject"], read["Description"]) == (["Łódź", "<a&b>"], "Café")
    assert (read["GPSLatitude"], read["GPSLongitude"]) == (-33.5, -70.25)
    assert read["DateTimeOriginal"] == "2019:07:14 09:30:00+02:00"


def test_no_heavy_library_is_loaded(pytestconfig):
    script = (
        "import sys, indexer.annotations.sidecars; assert not {'lxml', 'numpy', 'PIL'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=pytestconfig.rootpath, check=True)
