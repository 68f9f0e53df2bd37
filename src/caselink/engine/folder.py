"""A model folder: a manifest beside the files that it vouches for. Nothing in one is a pickle."""

import hashlib
import json
import tempfile
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from caselink.schemas.errors import CaselinkError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
CARD = "model-card.md"

Kind = Literal["linkage", "risk"]


class Manifest(BaseModel):
    """What a model is, what it was trained on and how well it did."""

    kind: Kind
    format_version: int = FORMAT_VERSION
    model_version: str = ""
    data_fingerprint: str
    settings: dict[str, Any]
    metrics: dict[str, Any]
    vocabulary: list[str]
    fitted: dict[str, Any] = {}
    """Small learned values, such as a threshold."""
    files: dict[str, str] = {}
    """The SHA-256 of each file that scoring reads."""


def seal(manifest: Manifest, files: dict[str, bytes]) -> Manifest:
    """The manifest with its files' digests, and a version that changes when, and only when, the model does."""
    sealed = manifest.model_copy(update={"files": {name: _digest(files[name]) for name in sorted(files)}})
    identity = sealed.model_dump_json(exclude={"model_version", "metrics"}).encode()
    return sealed.model_copy(update={"model_version": f"{manifest.kind}-{_digest(identity)[:12]}"})


def check_writable(folder: Path, kind: Kind) -> None:
    """Refuses a folder whose content a new model of this kind must not replace."""
    if folder.is_file():
        raise CaselinkError(f"{folder} is a file. Name a folder for the model.")
    if (folder / MANIFEST).exists():
        read_manifest(folder, kind)


def write_folder(folder: Path, manifest: Manifest, files: dict[str, bytes], card: str) -> None:
    """Writes a sealed model. The manifest goes last, so a half-written folder is refused rather than misread."""
    check_writable(folder, manifest.kind)
    folder.mkdir(parents=True, exist_ok=True)
    contents = {**files, CARD: card.encode(), MANIFEST: manifest.model_dump_json(indent=1).encode()}
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        for name, content in contents.items():
            (Path(staging) / name).write_bytes(content)
        for name in contents:
            (Path(staging) / name).replace(folder / name)


def read_manifest(folder: Path, kind: Kind) -> Manifest:
    """The manifest of a model of this kind."""
    path = folder / MANIFEST
    if not path.is_file():
        raise CaselinkError(f"{folder} holds no model. Name another folder, or make one with `caselink train {kind}`.")
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise CaselinkError(f"{folder} is in model format {fields['format_version']}. Upgrade caselink to read it.")
        manifest = Manifest.model_validate(fields)
    except (ValidationError, ValueError, KeyError, TypeError):
        raise CaselinkError(f"{path} is not a caselink manifest. Restore the folder, or name another.") from None
    if manifest.kind != kind:
        raise CaselinkError(f"{folder} holds a {manifest.kind} model, not a {kind} model. Name another folder.")
    return manifest


def read_folder(folder: Path, kind: Kind) -> tuple[Manifest, dict[str, bytes]]:
    """A model's manifest and files, checked against each other."""
    manifest = read_manifest(folder, kind)
    files = {}
    for name, digest in manifest.files.items():
        path = folder / Path(name).name
        files[name] = path.read_bytes() if path.is_file() else b""
        if _digest(files[name]) != digest:
            raise CaselinkError(f"{path} is missing or damaged. Restore the folder, or train the model again.")
    return manifest, files


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
