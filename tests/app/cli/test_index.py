import os
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest

from app.cli import progress
from indexer.catalogue.collection import Collection
from indexer.encoding.weights import find_weights
from tests import kills
from tests.library import picture
from tests.running import COMMAND, environment, lookalike


def test_the_summary_accounts_for_every_file(library, cli):
    library.fill("cats/a.jpg", "b.jpg", "c.jpg", "d.jpg")
    library.move("cats", "pets"), library.put("b.jpg", 5), (library.folder / "c.jpg").unlink()
    library.put("new.jpg", 6), library.put("bad.jpg", b""), library.put("notes.txt", "")
    library.put("manifest.csv", "path\nnone.jpg\n")
    before = library.images()

    dry = cli("index", "--dry-run", "--json")
    assert [dry[it] for it in ("added", "changed", "moved", "removed", "unchanged")] == [2, 1, 1, 1, 1]
    assert library.images() == before

    done = cli("index", "--workers", 1)
    assert done.out.splitlines() == [
        f"Skipped {library.folder}/bad.jpg: The file is empty.",
        f"Row 2 of {library.folder}/manifest.csv matches no file: none.jpg",
        "Passed over: .txt files (1)",
        "1 added, 1 changed, 1 moved, 1 removed, 1 unchanged; 2 encoded, 1 skipped.",
    ]
    assert "Encoding: 3 of 3" in done.err
    assert "\r" not in done.err


def test_a_dry_run_makes_no_collection(library, cli):
    library.put("a.jpg", 0)
    assert (
        cli("index", library.folder, "--dry-run", "--json", "--collection", library.home / "new")["added"]
        == 1
    )
    assert not (library.home / "new").exists()


def test_an_empty_folder_makes_an_empty_collection(library, cli):
    assert cli("index", library.folder, "--json")["added"] == 0
    assert "Nothing was found" in cli("search", library.put("a.jpg", 0)).err


def test_held_back_removals_say_how_to_confirm_them(library, cli):
    library.fill("a.jpg")
    (library.folder / "a.jpg").unlink()
    assert "--allow-removal" in cli("index").out
    assert cli("index", "--allow-removal", "--json")["removed"] == 1


def test_an_offline_folder_is_a_failure_that_removes_nothing(library, cli):
    ids = library.fill("a.jpg")
    library.folder.rename(library.home / "away")
    assert "Nothing there was removed" in cli("index", fails=True).out
    assert library.ids() == ids


def test_options_are_set_and_cleared(library, cli, monkeypatch):
    library.fill("cats/a.jpg", "b.jpg")
    monkeypatch.chdir(library.home)
    (library.home / "list.csv").write_text("path,label\ncats/a.jpg,lion\n")
    cli("index", "--manifest", "list.csv", "--exclude", "b.*")
    monkeypatch.chdir("/")
    assert cli("index", "--json")["unchanged"] == 1
    assert {path: it.label for path, it in library.images().items()} == {"cats/a.jpg": "lion"}
    assert cli("index", "--manifest", "none", "--exclude", "", "--dry-run", "--json")["added"] == 1
    cli("index", "--manifest", "none", "--labels", "none")
    assert library.images()["cats/a.jpg"].label is None


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("index nowhere", "is not a folder"),
        ("index --manifest nowhere.csv", "does not exist"),
        ("index --manifest photos/a.jpg", "Manifest"),
        ("serve --features sift --port 0", "has hybrid features"),
        ("index --codebook photos/a.jpg", "is not a codebook"),
        ("index --codebook nowhere.npz", "No such file"),
        ("index --collection new", "Name a folder"),
        ("index photos --collection photos/inside", "never written to"),
        ("index photos --collection .", "holds other files"),
        ("index photos --collection new --model-folder photos", "holds no model.safetensors"),
        ("info --collection new", "There is no collection"),
        ("search nowhere.jpg", "nowhere.jpg: No such file"),
        ("search collection/lookalike.sqlite", "not an image or video"),
        ("search photos/a.jpg --region 1,2", "x,y,w,h"),
        ("search photos/a.jpg --region 900,900,5,5", "region"),
        ("search photos/a.jpg --near 1,2", "go together"),
        ("search photos/a.jpg --where colour", "key:value"),
        ("classify photos/a.jpg", "label"),
        ("geocode photos/a.jpg", "location"),
        ("forget nowhere", "not one of the collection's folders"),
        ("relink photos nowhere", "is not a folder"),
        ("export --codebook photos/a.jpg", "exists already"),
    ],
)
def test_a_fault_is_one_line_that_names_its_cause(line, cause, library, cli, monkeypatch):
    library.fill("a.jpg")
    monkeypatch.chdir(library.home)
    done = cli(*line.split(), fails=True)
    assert done.out == ""
    assert done.err.splitlines()[-1].startswith("Error: ")
    assert cause in done.err.splitlines()[-1]


def test_progress_gives_the_rate_and_the_time_left(capsys, monkeypatch):
    with progress.showing_progress() as report:
        for second in range(12):
            monkeypatch.setattr(progress.time, "monotonic", lambda second=second: second)
            report("Encoding", 20 * second, 2000)
    assert capsys.readouterr().err.splitlines() == [
        "Encoding: 0 of 2,000",
        "Encoding: 200 of 2,000, 20.0 a second, 0:01:30 left",
    ]


def test_without_network_or_weights_the_error_says_what_to_do(library):
    library.put("a.jpg", 0)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(library.home / "empty")}
    line = "index", library.folder, "--collection", library.home / "new"
    refused = lookalike(*line, env=offline, check=False)
    assert refused.returncode == 1
    assert "--model-folder" in refused.stderr and "--features sift" in refused.stderr
    assert "Traceback" not in refused.stderr

    hook = "import sys; sys.addaudithook(lambda event, _: event in NETWORK and print('NETWORK', file=sys.stderr))"
    (library.home / "sitecustomize.py").write_text(
        f"NETWORK = 'socket.connect', 'socket.getaddrinfo'; {hook}"
    )
    watched = {"PYTHONPATH": str(library.home), "HF_HOME": offline["HF_HOME"]}
    made = lookalike(*line, env=watched | {"LOOKALIKE_MODEL_FOLDER": str(find_weights(None).parent)})
    asked = lookalike("search", library.folder / "a.jpg", *line[2:], env=watched)
    assert "a.jpg" in asked.stdout
    assert "NETWORK" not in made.stderr + asked.stderr


@pytest.mark.parametrize("moment", ["Encoding: 0 of", "a second"])
def test_ctrl_c_in_a_terminal_is_clean(moment, library):
    pty = pytest.importorskip("pty")
    for number in range(400):
        library.put(f"{number}.jpg", picture(0) + bytes(number))
    ours, theirs = pty.openpty()
    line = [*COMMAND, "index", library.folder, "--collection", library.root, "--workers", "1"]
    # Tests that a shell runs in the background ignore Ctrl-C, and the command would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(line, stdout=theirs, stderr=theirs, env=environment(), start_new_session=True)
    signal.signal(signal.SIGINT, before)
    os.close(theirs)
    shown = ""
    while moment not in shown:
        shown += os.read(ours, 4096).decode()
    os.killpg(process.pid, signal.SIGINT)
    with suppress(OSError):  # once every process has left the terminal
        while chunk := os.read(ours, 4096):
            shown += chunk.decode()
    os.close(ours)
    assert process.wait() == 130
    assert shown.endswith("\rInterrupted. What was stored so far is safe.\r\n")
    assert len(library.images()) < 400
    library.assert_sound()


@pytest.mark.parametrize("spare", [0, 100_000, 250_000])
def test_a_full_disk_loses_nothing_and_the_next_run_resumes(spare, library, small_disk, cli):
    ids = library.fill("cats/a.jpg", "dogs/b.jpg")
    library.collection.catalogue.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    root = shutil.copytree(
        library.root, small_disk / "collection", ignore=shutil.ignore_patterns("*-wal", "*-shm")
    )
    ballast = small_disk / "ballast"
    with ballast.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(small_disk).free - spare)
    library.put("cats/c.jpg", 2), library.put("dogs/d.jpg", 3)

    assert "full" in cli("index", "--workers", 1, "--collection", root, fails=True).err.splitlines()[-1]
    found = cli("search", library.folder / "cats/a.jpg", "--collection", root, "--json")["results"]
    assert ids.items() <= {it["path"]: it["id"] for it in found}.items()
    ballast.unlink()
    library.root, library.collection = root, Collection(root)
    library.index()
    assert len(library.images()) == 4
    library.assert_sound()


def test_killed_indexers_and_servers_lose_nothing(tmp_path):
    tally = kills.run(tmp_path, 8)
    victims = "indexers", "servers", "backups", "restores", "migrations"
    assert ([tally[f"{it} killed"] for it in victims], tally["runs resumed"]) == ([3, 2, 1, 1, 1], 1)
