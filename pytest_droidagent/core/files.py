"""Writes and reads stored files: atomically, with secrets masked, and with a format version."""

import json
import secrets
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from .errors import UsageError
from .secrets import mask_data

T = TypeVar("T")


def write_bytes(path: Path, data: bytes) -> None:
    """Write a file and its folders, so that a reader sees the old file or the whole new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def to_json(data: Any, indent: int | None = None) -> bytes:
    """Return data as JSON with its secrets masked, and a line break at the end."""
    text = json.dumps(mask_data(data), ensure_ascii=False, indent=indent)
    return text.encode(errors="backslashreplace") + b"\n"


def write_json(path: Path, kind: str, version: int, data: dict[str, Any]) -> None:
    """Write a JSON file that names its kind and its format version."""
    content = {"format": f"droidagent-{kind}", "version": version, **data}
    write_bytes(path, to_json(content, indent=2))


def read_json(path: Path, kind: str, version: int) -> dict[str, Any]:
    """Read a file of this kind, at this version or an earlier one, or raise ``UsageError``."""
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(data, dict) or data.pop("format", None) != f"droidagent-{kind}":
        raise UsageError(f"{path} is not a droidagent {kind} file")
    check_version(path, data.get("version"), version)
    return data


def read_as(shape: type[T], path: Path, kind: str, version: int) -> T:
    """Read a file as ``read_json`` does, into a dataclass or a pydantic model."""
    data = read_json(path, kind, version)
    del data["version"]
    try:
        return cast(T, _adapter(cast(type, shape)).validate_python(data))
    except ValidationError as error:
        raise UsageError(f"{path} is damaged at {complaints(error)}") from None


@cache
def _adapter(shape: type) -> TypeAdapter[Any]:
    """Return the validator of a shape. Building one takes far longer than reading a file."""
    return TypeAdapter(shape)


def complaints(error: ValidationError) -> str:
    """Return the first few faults that pydantic found, each after its place, on one line."""
    faults = []
    for fault in error.errors()[:3]:
        place = ".".join(str(part) for part in fault["loc"])
        faults.append(f"{place}: {fault['msg']}")
    return "; ".join(faults)


def inside(folder: Path, name: str | Path) -> Path:
    """Return a path that a stored file names, and refuse one that leads out of its folder."""
    if not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"a file in {folder} names a path outside its folder: {name}")
    return folder / name


def check_version(path: Path, found: object, newest: int) -> None:
    """Raise ``UsageError`` unless this release can read the format version that was found."""
    if not isinstance(found, int) or found < 1:
        raise UsageError(f"{path}: the format version is a whole number from 1, not {found!r}")
    if found > newest:
        raise UsageError(
            f"{path} has format version {found!r}, and this release reads up to {newest}. "
            "Upgrade pytest-droidagent."
        )
