import os
import stat

import pytest

from caselink.files.writing import check_output, write_lines
from caselink.schemas.errors import CaselinkError


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def lines():
        yield b"new"
        raise CaselinkError("failed")

    write_lines(path := tmp_path / "folder" / "out.jsonl", [b"old"])
    with pytest.raises(CaselinkError):
        write_lines(path, lines())
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"old\n", [path])


def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path):
    (target := tmp_path / "private.jsonl").touch(0o600)
    (link := tmp_path / "latest.jsonl").symlink_to(target)
    assert write_lines(link, [b"1", b"2"]) == 2
    assert (link.is_symlink(), target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (True, b"1\n2\n", 0o600)


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_lines(pipe, [b"1"])
        assert reader.read() == b"1\n"


def test_an_input_or_a_folder_is_never_the_output(tmp_path):
    (source := tmp_path / "in.jsonl").touch()
    with pytest.raises(CaselinkError, match="also an input"):
        check_output(tmp_path / "." / "in.jsonl", None, source)
    with pytest.raises(CaselinkError, match="is a folder"):
        check_output(tmp_path)
