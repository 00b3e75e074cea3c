"""Shops' spreadsheets and data sets' metadata files, as they come."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.parsing import BadOption, FilterOptions
from indexer.catalogue import edits
from indexer.description import Description
from indexer.filters import store
from indexer.manifest import ManifestError, read_manifest
from indexer.manifest.amounts import number

CDN = "https://cdn.example.org/files"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("catalogue") / "manifest.csv"

    def write_and_read(text):
        path.write_text(text, encoding="utf-8")
        return read_manifest(path)

    return write_and_read


def cells(manifest, files, *headings):
    matched, _ = manifest.match(files.split())
    return {path: tuple(map(row.metadata.get, headings)) for path, row in matched.items()}


def prices(manifest):
    return [row.numbers.get("x", number(row.metadata["x"])) for row in manifest.rows]


def passing(library, **options):
    return {it.path for it in store.page(library.collection.catalogue, FilterOptions(**options).parsed(), -1)}


def test_a_row_may_have_several_pictures(read):
    manifest = read(
        "Photos\nexternal_id,Image 1,image2,price\nMUG,a.jpg,b.jpg,12\nCAP,c.jpg,,9\nHAT,d.jpg,b.jpg,7\nPEN,,,1"
    )
    assert {row.path: (row.external_id, row.metadata["price"]) for row in manifest.rows} == {
        "a.jpg": ("MUG", "12"),
        "b.jpg": (None, "12"),
        "c.jpg": ("CAP", "9"),
        "d.jpg": ("HAT", "7"),
    }
    assert [fault.line for fault in manifest.faults] == [5, 6]


def test_shopifys_further_rows_belong_to_their_product(read):
    manifest = read(
        "Handle,Title,Option1 Value,Variant Price,Variant Compare At Price,Image Src,Image Alt Text,Variant Image\n"
        f"mug,Mug,Red,12.00,15.00,{CDN}/red%20mug.jpg?v=1,Front,\n"
        f"mug,,Blue,14.00,,,,{CDN}/blue.jpg?v=2\n"
        "mug,,Green,16.00,,,,\n"
        f"mug,,,,,{CDN}/blue.jpg?v=2,,\n"
        f"mug,,,,,{CDN}/side.jpg,,\n"
    )
    matched, unmatched = manifest.match(["red mug.jpg", "mugs/blue.jpg", "side.jpg"])
    headings = "Title", "Variant Price", "Variant Compare At Price", "Image Alt Text"
    assert {path: tuple(map(row.metadata.get, headings)) for path, row in matched.items()} == {
        "red mug.jpg": ("Mug", "12.00", "15.00", "Front"),
        "mugs/blue.jpg": ("Mug", "14.00", None, None),
        "side.jpg": ("Mug", "12.00", "15.00", None),
    }
    assert (unmatched, manifest.faults) == ([], ())


def test_woocommerces_addresses_find_their_files_by_name_and_then_by_folder(read):
    manifest = read(
        "ID,SKU,Regular price,Images,Parent\n"
        f'1,MUG,12,"{CDN}/2023/a.jpg, {CDN}/w_200,h_200/b.jpg",\n2,CAP,9,{CDN}/2024/a.jpg,\n'
    )
    assert cells(manifest, "2023/a.jpg 2024/a.jpg b.jpg", "SKU") == {
        "2023/a.jpg": ("MUG",),
        "2024/a.jpg": ("CAP",),
        "b.jpg": ("MUG",),
    }
    assert cells(manifest, "a.jpg b.jpg", "SKU") == {"b.jpg": ("MUG",)}  # a.jpg could be either product's


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("09.99|.99|$15.00|12.50 €|1,299.00|-$5|15.00 USD", [9.99, 0.99, 15, 12.5, 1299, -5, 15]),
        ("1.299|12,50|1.299,00 €|1\u202f299,5|12,-", [1299, 12.5, 1299, 1299.5, 12]),
        ("1,299|12.50|1'299.50|₹1,00,000", [1299, 12.5, 1299.5, 100_000]),
        ("1,299|0,5", [1.299, 0.5]),
        ("$1,299|79|09", [1299, 79, 9]),
        ("1.250|3|1.25E+01|5e-05", [1.25, 3, 12.5, 0.00005]),
        ("1,299|3", [None, 3]),
        ("007|1.2.3|MUG 1|1-2|5 5|.", [None] * 6),
    ],
)
def test_a_column_settles_its_separators(column, expected, read):
    texts = column.split("|")
    manifest = read("path;x\n" + "".join(f"{at}.jpg;{text}\n" for at, text in enumerate(texts)))
    assert prices(manifest) == expected
    assert [row.metadata["x"] for row in manifest.rows] == texts


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.integers(0, 10**11), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €", "CHF {}"]),
)
def test_any_formatted_amounts_are_read_back(read, cents, marks, form):
    amounts = [it / 100 for it in (*cents, 50)]
    texts = [
        form.format(f"{it:,.2f}".removesuffix(".00").translate(str.maketrans(",.", marks))) for it in amounts
    ]
    assert prices(read("path;x\n" + "".join(f"{at}.jpg;{it}\n" for at, it in enumerate(texts)))) == amounts


def test_a_column_that_does_not_show_its_decimal_mark_takes_the_tables(read):
    assert (
        prices(read("path;x;weight\na.jpg;1.200;0,5"))
        == prices(read("path;x;weight\na.jpg;1,200;0.5"))
        == [1200]
    )


def test_an_amount_that_cannot_be_compared_is_reported(read):
    faults = read("path;price;weight\na.jpg;5;1,299\nb.jpg;ask us;3\nc.jpg;7;4").faults
    assert [(it.line, it.cause[:22]) for it in faults] == [
        (2, "'1,299' under 'weight'"),
        (3, "'ask us' under 'price'"),
    ]


def test_filters_compare_amounts_as_their_column_reads_them(library):
    library.put("manifest.csv", "path;price\na.jpg;1.299\nb.jpg;09,99 €\nc.jpg;15")
    library.fill("a.jpg", "b.jpg", "c.jpg")
    assert passing(library, filter='{"price": {"$lt": 10}}') == {"b.jpg"}
    assert (
        passing(library, filter='{"price": {"$gte": 1000}}')
        == passing(library, where=["price:1.299"])
        == {"a.jpg"}
    )


@pytest.mark.parametrize("text", ['{"a": {"$gt": 1}, "a": {"$lt": 5}}', '{"a": {"$ne": 1, "$ne": 2}}'])
def test_a_filter_that_repeats_a_key_is_refused(text):
    with pytest.raises(BadOption, match="repeats the key"):
        FilterOptions(filter=text).parsed()


def test_excels_serial_dates_are_dates(read):
    rows = read("path;taken_at\na.jpg;45352\nb.jpg;45352,75\nc.jpg;1987").rows
    assert [row.taken_at for row in rows] == [
        "2024-03-01T00:00:00",
        "2024-03-01T18:00:00",
        "1987-01-01T00:00:00",
    ]


@pytest.mark.parametrize("totals", ["Total,103,4,21", ",103,4,21", "2,,,21,in all"])
def test_a_totals_row_or_a_failed_formula_costs_only_itself(totals, read):
    manifest = read(f"path,lat,lon,price\na.jpg,51,2,#DIV/0!\nb.jpg,#REF!,#REF!,21\n{totals}")
    assert [(row.path, bool(row.location), row.metadata) for row in manifest.rows] == [
        ("a.jpg", True, {}),
        ("b.jpg", False, {"price": "21"}),
    ]
    assert {fault.line for fault in manifest.faults} == {2, 3, 4}


def test_a_cell_that_changes_wins_over_its_correction_and_no_other(library):
    def described():
        image = library.images()["a.jpg"]
        return image.label, image.metadata

    image_id = library.fill("a.jpg")["a.jpg"]
    edits.correct(
        library.collection, image_id, Description("mine"), ("label",), {"price": "79", "stock": "3"}
    )
    library.put("manifest.csv", "path,label,price,stock\na.jpg,mug,100,5")
    library.index()
    assert described() == ("mine", {"price": "79", "stock": "3"})
    library.put("manifest.csv", "path,label,price\na.jpg,mug,150")
    library.index()
    assert described() == ("mine", {"price": "150", "stock": "3"})
    library.put("manifest.csv", "path,label,price\na.jpg,cup,150")
    library.put("a.jpg", 1)
    library.index()
    assert described() == ("cup", {"price": "150", "stock": "3"})


def test_a_label_cell_wins_even_where_it_repeated_the_folders_name(library):
    library.put("manifest.csv", "path,label\ncat/a.jpg,cat")
    library.correct(library.fill("cat/a.jpg")["cat/a.jpg"], label="lynx")
    library.put("manifest.csv", "path,label\ncat/a.jpg,puma")
    library.index()
    assert library.images()["cat/a.jpg"].label == "puma"


def test_an_imagefolders_metadata_gives_labels_and_its_splits_are_none(library):
    library.put("train/metadata.csv", "file_name,label\n0.jpg,rooster\ngone.jpg,lamp")
    library.put("val/metadata.jsonl", json.dumps({"file_name": "0.jpg", "label": 7, "tags": ["a", "b"]}))
    library.put("test/metadata.csv", "another,program\n1,2")
    library.fill("train/0.jpg", "val/0.jpg", "test/0.jpg", "test/train/0.jpg", "x/bus/0.jpg", "x/train/0.jpg")
    assert {path: (it.label, it.metadata.get("split"), it.tags) for path, it in library.images().items()} == {
        "train/0.jpg": ("rooster", "train", []),
        "val/0.jpg": ("7", "val", ["a", "b"]),
        "test/0.jpg": (None, "test", []),
        "test/train/0.jpg": ("train", "test", []),
        "x/bus/0.jpg": ("bus", None, []),
        "x/train/0.jpg": ("train", None, []),
    }
    [row] = library.index().unmatched_rows
    assert (row.manifest, row.row) == (str(library.folder / "train" / "metadata.csv"), 3)
    library.put("val/metadata.jsonl", '{"file_name": "0.jpg"}\n[1]')
    with pytest.raises(ManifestError, match="row 2 is not a JSON object"):
        library.index()
