"""Files that appear whole or not at all."""

import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from caselink.schemas.errors import CaselinkError


def check_output(path: Path, *inputs: Path | None) -> None:
    """Refuses, before any long work, an output that is a folder or would replace one of the inputs."""
    if path.is_dir():
        raise CaselinkError(f"{path} is a folder. Name a file to write.")
    if path.is_file() and any(source and source.exists() and path.samefile(source) for source in inputs):
        raise CaselinkError(f"{path} is also an input, and writing would destroy it. Name another file.")


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe or a device such as /dev/stdout, which is written to and never replaced."""
    return path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd")))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` when the block ends well. Missing folders are made."""
    check_output(path)
    if is_stream(path):
        with path.open("ab") as stream:
            yield stream
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".caselink-{secrets.token_hex(8)}.part")
    try:
        file = draft.open("xb", buffering=1 << 16)
    except OSError as error:
        raise CaselinkError(f"{path} can't be written: {error.strerror}.") from None
    try:
        with file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_lines(path: Path, lines: Iterable[bytes]) -> int:
    """Writes JSON Lines from values that have no line end, and returns how many."""
    count = 0
    with replacing(path) as file:
        for line in lines:
            file.writelines((line, b"\n"))
            count += 1
    return count
