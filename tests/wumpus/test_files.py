import errno
import os
import tempfile
from pathlib import Path

import pytest

from wumpus.support.files import atomic_write, check_writable, decode_text
from wumpus.support.text import command_line


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_folder_that_cannot_be_written_fails_at_the_first_try(tmp_path, monkeypatch):
    """On Windows os.access calls any folder writable, and so tempfile takes a refusal for a name in use."""
    tries = []

    def refuse(path, *_, **__):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Access is denied", str(path))

    monkeypatch.setattr(Path, "open", refuse)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: pytest.fail("it would try for ever"))
    with pytest.raises(ValueError, match=r"cannot write .*r\.csv: Access is denied"):
        check_writable(tmp_path / "r.csv")
    with pytest.raises(PermissionError) as refusal, atomic_write(tmp_path / "r.csv"):
        pass
    assert refusal.value.filename == str(tmp_path / "r.csv")
    assert len(tries) == 2


@pytest.mark.parametrize("text", ["韩梅梅,12\n", "_ _ P _ \n_ W _ _ \n", "Zoë\n", "A"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_comes_back_as_it_was_written(text, encoding):
    assert decode_text(text.encode(encoding)) == text


def test_an_empty_file_is_empty_text():
    assert decode_text(b"") == decode_text(b"\xef\xbb\xbf") == ""


def test_what_is_not_utf_8_is_windows_1252():
    assert decode_text("“Zoë” €".encode("cp1252")) == "“Zoë” €"


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\results\r.csv", r"C:\results\r.csv"),
        (r"C:\My runs\r.csv", r'"C:\My runs\r.csv"'),
        ("start=(1,2)", '"start=(1,2)"'),
        ("a&b.py", '"a&b.py"'),
        ("My agents\\", r'"My agents\\"'),
        ('say "hi"', r'"say \"hi\""'),
        ("", '""'),
    ],
)
def test_a_command_is_quoted_as_windows_reads_it(word, quoted, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "name", "nt")
        line = command_line(["wumpus", word])
    assert line == f"wumpus {quoted}"
