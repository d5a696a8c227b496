import os

import pytest

from jitney import Error, files

TEXT = "define ; é\nvoid\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_encodings(encoding, line_end):
    assert files.decode_text(TEXT.replace("\n", line_end).encode(encoding)) == TEXT


def test_latin_1_keeps_its_bytes():
    assert files.encode_text(files.decode_text(TEXT.encode("latin-1"))) == TEXT.encode("latin-1")


def test_cut_utf_16():
    with pytest.raises(Error, match="UTF-16"):
        files.decode_text(TEXT.encode("utf-16")[:-1])


def test_output_keeps_links_and_modes(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o640)
    link.symlink_to(real)
    files.write_output(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o640)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError(28, "No space left on device")

    path = tmp_path / "out"
    path.write_text("old")
    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(Error, match="No space"):
        files.write_output(path, "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
