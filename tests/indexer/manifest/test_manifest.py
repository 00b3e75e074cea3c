import csv
import datetime
import io
import re
import unicodedata
import zipfile
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.manifest import Manifest, ManifestError, Row, read_manifest
from models.location import Location

CLEAN = "path,label,lat,lon,external_id,note\ncats/é.jpg,café,51.5,-0.25,007,Größe\nb.jpg,,,,,\n"
ROWS = [
    Row(0, "cats/é.jpg", "café", Location(51.5, -0.25), "007", {"note": "Größe"}),
    Row(0, "b.jpg", None, None, None, {}),
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("manifest") / "manifest.csv"

    def write_and_read(content, encoding="utf-8"):
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return read_manifest(path)

    return write_and_read


def unnumbered(manifest):
    return [replace(row, line=0) for row in manifest.rows]


def saved(workbook):
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace(",,,,,", ""),
        CLEAN.replace("cats/", ".\\cats\\"),
        CLEAN.replace("path,label,lat,lon,external_id", "File Name,LABEL,Latitude (°),lng,External ID"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("51.5;-0.25", "51,5;-0,25"),
        "Spring stock,,\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
        CLEAN + CLEAN,
    ],
)
def test_a_file_as_spreadsheets_save_it_reads_like_the_clean_one(text, encoding, read):
    assert unnumbered(read(text, encoding)) == ROWS


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1252", "München|Köln|Straße am Fluss|Brücke|Geburtstag|Düsseldorf"),
        ("cp1252", "São João|Praça do Comércio|Aniversário|Lisboa|Estação"),
        ("cp1250", "Łódź|Kraków|Gdańsk|Wrocław|Święta|Warszawa"),
        ("cp1250", "Plzeň|České Budějovice|Karlův most|Třeboň|Praha"),
        ("cp1251", "Київ|Львів|Одеса|День народження|Харків"),
        ("cp932", "東京タワー|京都の寺|誕生日|富士山|ねこ"),
    ],
)
def test_a_code_page_is_detected_and_named(encoding, labels, read):
    labels = labels.split("|") * 10
    text = "path,label\r\n" + "".join(f"IMG_{n:04}.jpg,{label}\r\n" for n, label in enumerate(labels))
    manifest = read(text, encoding)
    assert [row.label for row in manifest.rows] == labels
    assert text.encode(manifest.legacy_encoding) == text.encode(encoding)
    assert read(text).legacy_encoding is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("label", ["Москва река", "東京タワー"])
def test_any_script_is_read_from_unicode(label, encoding, read):
    assert read(f"path,label\na.jpg,{label}\n", encoding).rows[0].label == label


texts = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(' ,;\t"\n'), min_size=1)


@given(
    notes=st.lists(texts.map(str.strip).filter(bool), min_size=1, max_size=5),
    lat=st.floats(-90, 90).filter(bool),
    lon=st.floats(-180, 180),
    delimiter=st.sampled_from(",;\t"),
    point=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_a_csv_writer_wrote_is_read_back(notes, lat, lon, delimiter, point, encoding, read):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(["note", "path", "lat", "lon"])
    for number, note in enumerate(notes):
        writer.writerow([note, f"{number}.jpg", *(str(angle).replace(".", point) for angle in (lat, lon))])
    found = [(row.metadata["note"], row.location) for row in read(file.getvalue(), encoding).rows]
    assert found == [(note, Location(lat, lon)) for note in notes]


@given(st.binary(max_size=60), st.sampled_from([b"", b"path,lat,lon\n", b"PK\x03\x04"]))
def test_any_bytes_give_a_manifest_or_a_message(read, junk, start):
    try:
        assert isinstance(read(start + junk), Manifest)
    except ManifestError as error:
        assert "manifest.csv" in str(error)


def test_a_workbook_is_read_as_its_author_sees_it(read):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on this workbook"])
    sheet = workbook.create_sheet()
    for cells in (
        ["Spring stock"],
        [],
        ["path", "label", "lat", "lon", "external_id", "taken"],
        ["a.jpg", 7.0, 51.5, -0.25, 42, datetime.date(2024, 3, 1)],
        ["b.jpg", None, None, None, 4006381333931],
    ):
        sheet.append(cells)
    sheet["E4"].number_format = "00000"
    assert read(saved(workbook)).rows == [
        Row(4, "a.jpg", "7", Location(51.5, -0.25), "00042", {"taken": "2024-03-01"}, "2024-03-01T00:00:00"),
        Row(5, "b.jpg", None, None, "4006381333931", {}),
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("0;0", None),
        ("NaN;nan", None),
        ("\uff15\uff11\uff0e\uff15;\uff0d2", Location(51.5, -2)),
        ("51.5;0", Location(51.5, 0)),
        ("−22.5;+43", Location(-22.5, 43)),
        ("22.5° S;W 43", Location(-22.5, -43)),
        ("22°30'S;43° 15' 0\" E", Location(-22.5, 43.25)),
    ],
)
def test_coordinates_are_read_as_people_type_them(cells, expected, read):
    assert read(f"path;lat;lon\na.jpg;{cells}").rows[0].location == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,label\na.jpg,b", "heading 'path'"),
        ("", "heading 'path'"),
        ("title\npath,lat\na.jpg,1", "row 2: .* only one of 'lat' and 'lon'"),
        ("path,label,Label\na.jpg,b,c", "row 1: two columns"),
        ("path,lat,lon\n\na.jpg,151.2,-33.8", "row 3: the latitude '151.2'"),
        ("path,lat,lon\na.jpg,1,north", "row 2: the longitude 'north'"),
        ("path,lat,lon\na.jpg,10 E,20 N", "row 2: .* compass letter"),
        ("path,lat,lon\na.jpg,51,5,0,25", "row 2: the cell '0' is under no heading"),
        ("path,label\na.jpg,cat\n./a.jpg,dog", "row 3: it disagrees with row 2"),
        ("path,external_id\na.jpg,1\nb.jpg,1", "row 3: the external_id '1' is already that of row 2"),
        ("path,external_id\na.jpg,4.00638E+12", "row 2: a spreadsheet has rounded"),
        ('path,label\na.jpg,"cat\nb.jpg,dog', "row 2 .* quotation mark"),
        ("path,taken_at\na.jpg,01/02/2024", "row 2: the date '01/02/2024' is ambiguous"),
        ("path,taken_at\na.jpg,2023-02-30", "row 2: .* does not exist"),
        (("path,note\na.jpg," + "x" * 200_000).encode(), "row 2 has a cell longer than the limit"),
        (b"\xd0\xcf\x11\xe0", "Save it as XLSX or CSV"),
        (saved(openpyxl.Workbook())[:900], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "workbook",
)
def test_an_ambiguous_file_gets_a_message_with_the_row_and_cause(content, message, read):
    with pytest.raises(ManifestError, match=message):
        read(content)


def test_a_missing_file_gets_a_message(tmp_path):
    with pytest.raises(ManifestError, match="No such file"):
        read_manifest(tmp_path / "gone.csv")


def test_only_a_label_column_overrides_folder_names(read):
    assert read("path,label\na.jpg,").has_labels
    assert not read("path,colour\na.jpg,red").has_labels


def test_rows_find_their_files_in_any_unambiguous_spelling(read):
    decomposed = unicodedata.normalize("NFD", "Café/é.jpg")
    manifest = read("path\nCafé\\é.jpg\nimg_1.jpg\na.jpg\nA.jpg\nb.JPG\ngone.jpg\nmy shot.png")
    files = [decomposed, "IMG_1.JPG", "a.jpg", "A.jpg", "b.jpg", "B.jpg", "my\u202fshot.png"]
    matched, unmatched = manifest.match(files)
    lines = {path: row.line for path, row in matched.items()}
    assert lines == {decomposed: 2, "IMG_1.JPG": 3, "a.jpg": 4, "A.jpg": 5, "my\u202fshot.png": 8}
    assert [row.path for row in unmatched] == ["b.JPG", "gone.jpg"]


@given(*[st.sets(st.text("aAé/", min_size=1, max_size=3))] * 2)
def test_each_row_is_matched_once_or_reported(named, files):
    rows = [Row(line, path, None, None, None, {}) for line, path in enumerate(sorted(named))]
    matched, unmatched = Manifest(rows, False).match(files)
    assert sorted([*matched.values(), *unmatched], key=lambda row: row.line) == rows
    assert all(matched[path].path == path for path in named & files)


def workbook_of(*rows):
    workbook = openpyxl.Workbook()
    for cells in rows:
        workbook.active.append(cells)
    return saved(workbook)


def test_half_a_coordinate_is_reported_and_the_rest_is_read(read):
    manifest = read("path,label,lat,lon\na.jpg,café,,2.2945\nb.jpg,,48.8,NaN")
    assert [(row.label, row.location) for row in manifest.rows] == [("café", None), (None, None)]
    assert [(fault.line, fault.cause.partition(",")[0]) for fault in manifest.faults] == [
        (2, "it has a longitude and no latitude"),
        (3, "it has a latitude and no longitude"),
    ]


def test_dates_and_tags_are_read_and_stay_metadata(read):
    [row] = read('path,Date Taken,Keywords\na.jpg,3 March 2019 2:05 PM,"sea; Smith, Anna;SEA"').rows
    assert (row.taken_at, row.tags) == ("2019-03-03T14:05:00", ("sea", "Smith, Anna"))
    assert row.metadata == {"Date Taken": "3 March 2019 2:05 PM", "Keywords": "sea; Smith, Anna;SEA"}


@pytest.mark.parametrize(("other", "expected"), [("31/03/2024", "2024-02-01"), ("3/31/2024", "2024-01-02")])
def test_a_column_shows_the_order_of_its_days_and_months(other, expected, read):
    assert read(f"path,taken_at\na,01/02/2024\nb,{other}").rows[0].taken_at == f"{expected}T00:00:00"


def test_a_date_of_another_kind_is_reported_and_kept_as_metadata(read):
    manifest = read("path,date\na.jpg,c. 1850")
    assert (manifest.rows[0].taken_at, manifest.rows[0].metadata) == (None, {"date": "c. 1850"})
    assert "'c. 1850' is not in a known form" in manifest.faults[0].cause


@pytest.mark.parametrize("lead", ["./", "Pictures/", "{folder}/"])
def test_exiftools_table_is_read(lead, read, tmp_path):
    folder = tmp_path / "Pictures"
    manifest = read(
        "SourceFile,FileName,DateTimeOriginal,Subject,GPSLatitude,GPSLatitudeRef,GPSLongitude\n"
        f'{lead.format(folder=folder)}trip/a.jpg,a.jpg,2019:07:14 09:30:00,"sea, Anna",'
        '"33 deg 30\' 0.00""",South,"70 deg 15\' 0.00"" W"\n/elsewhere/trip/b.jpg,b.jpg'
    )
    matched, unmatched = manifest.match(["a.jpg", "trip/a.jpg", "trip/b.jpg"], folder)
    [(path, row)] = matched.items()
    assert (path, row.taken_at, row.tags) == ("trip/a.jpg", "2019-07-14T09:30:00", ("sea", "Anna"))
    assert (row.location, [row.line for row in unmatched]) == (Location(-33.5, -70.25), [3])


def test_line_breaks_are_taken_out_of_labels(read):
    [row] = read(workbook_of(["path", "label", "note"], ["a", "old_x000D_\ntown_x000D_", "a_x000D_\nb"])).rows
    assert (row.label, row.metadata) == ("old town", {"note": "a\nb"})
    assert read('path,label\na,"old \r\n town"').rows[0].label == "old town"


def test_a_formula_with_no_stored_value_is_named(read):
    with pytest.raises(
        ManifestError, match="row 2: the cell under 'label' is a formula with no stored value"
    ):
        read(workbook_of(["path", "label"], ["a.jpg", "=UPPER(A2)"]))
    manifest = read(workbook_of(["path", "price"], ["a.jpg", "=1+1"]))
    assert (manifest.rows[0].metadata, [fault.line for fault in manifest.faults]) == ({}, [2])


@pytest.mark.parametrize(("result", "label"), [(b"cat", "cat"), (b"", None)])
def test_a_formula_is_read_by_its_stored_value(result, label, read):
    source, calculated = (
        zipfile.ZipFile(io.BytesIO(workbook_of(["path", "label"], ["a", "=C2"]))),
        io.BytesIO(),
    )
    with zipfile.ZipFile(calculated, "w") as target:
        for name in source.namelist():
            cell = b'<c r="B2" t="str"><f>C2</f><v>%s</v></c>' % result
            target.writestr(name, re.sub(rb'<c r="B2".*?</c>', cell, source.read(name)))
    assert read(calculated.getvalue()).rows[0].label == label


def test_the_summary_names_a_guessed_encoding_and_faulty_rows(library):
    label = "День народження в Києві"
    library.put("a.jpg", 0)
    library.put("manifest.csv", f"path,label,lat,lon\na.jpg,{label},,30.5".encode("cp1251"))
    summary = library.index(library.folder)
    assert library.images()["a.jpg"].label == label
    assert summary.manifest_encodings == {str(library.folder / "manifest.csv"): "WINDOWS-1251"}
    text = "\n".join(summary.lines())
    assert "read as WINDOWS-1251" in text
    assert "row 2: it has a longitude and no latitude" in text
