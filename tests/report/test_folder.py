"""A report touches its own files, and no others."""

import os
import re
from base64 import b64decode
from xml.etree import ElementTree

import pytest
from analysis.made_up import drawn, evidence

from fsbench import FsbenchError
from fsbench.report.folder import LISTING, write_report

needs_links = pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")


def write_tables(folder, held_out=True):
    write_report(evidence(drawn(runs=2, held_out=held_out)), folder, tex=False, html=False)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"mine")
    return dict.fromkeys(names, b"mine")


def test_the_last_reports_files_go_and_the_users_stay(tmp_path):
    own = put(tmp_path / "used", "figures/photo.pdf", "figures/logo.svg", "tables/notes.md")
    write_tables(tmp_path / "used")
    first = contents(tmp_path / "used")
    for name in ("used", "new"):
        write_tables(tmp_path / name, held_out=False)
    assert first.keys() - contents(tmp_path / "used").keys()
    assert contents(tmp_path / "used") == contents(tmp_path / "new") | own


@needs_links
@pytest.mark.parametrize("name", ["report", "report/tables"])
def test_a_linked_folder_is_refused_before_anything_is_written(tmp_path, name):
    own = put(tmp_path / "paper", "figures/photo.pdf", "datasets.md")
    (link := tmp_path / "out" / name).parent.mkdir(parents=True)
    link.symlink_to(tmp_path / "paper")
    with pytest.raises(FsbenchError, match=f"{name} is a link"):
        write_tables(tmp_path / "out/report")
    assert contents(tmp_path / "paper") == own and list(link.parent.iterdir()) == [link]


@needs_links
def test_neither_a_linked_file_nor_the_listing_leads_outside(tmp_path):
    own = put(tmp_path / "paper", "a.pdf", "b.pdf", "c.pdf", "d.csv", "e.csv")
    (report := tmp_path / "report").mkdir()
    (report / "figures").symlink_to(tmp_path / "paper")
    (report / "comparisons.csv").symlink_to(tmp_path / "paper/d.csv")
    (report / f".comparisons.csv.{os.getpid()}.draft").symlink_to(tmp_path / "paper/e.csv")
    listed = ["figures/a.pdf", "../paper/b.pdf", f"{tmp_path}/paper/c.pdf", "", "..", "tables"]
    (report / LISTING).write_text("\n".join(listed))
    write_tables(report)
    assert contents(tmp_path / "paper") == own and not (report / "comparisons.csv").is_symlink()


def test_control_characters_reach_neither_the_page_nor_its_figures(tmp_path):
    names = [f"n{number}\x00\x07\x1b[31m\x85\u202ez" for number in range(6)]
    study = drawn(names[:1], names[1:3], 2, names=names, name=names[3])
    write_report(evidence(study), tmp_path, tex=False)
    page = (tmp_path / "index.html").read_text("utf-8")
    assert "n3   [31m  z" in page
    figures = [b64decode(image).decode() for image in re.findall('base64,(.*?)"', page)]
    assert figures and all(len(ElementTree.fromstring(figure)) for figure in figures)
    assert not re.search("[\x00\x07\x1b\x85\u202e]", "".join([page, *figures]))
