"""How every stored file is written and read: atomically, masked and versioned."""

import json
import secrets
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from .errors import UsageError
from .secrets import mask_data

T = TypeVar("T")


def write_bytes(path: Path, data: bytes) -> None:
    """A reader sees the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def to_json(data: Any, indent: int | None = None) -> bytes:
    text = json.dumps(mask_data(data), ensure_ascii=False, indent=indent)
    return text.encode(errors="backslashreplace") + b"\n"


def write_json(path: Path, kind: str, version: int, data: dict[str, Any]) -> None:
    write_bytes(path, to_json({"format": f"droidagent-{kind}", "version": version, **data}, 2))


def read_json(path: Path, kind: str, version: int) -> dict[str, Any]:
    """A file of this kind, at this version or an earlier one."""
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
    """The same, as a dataclass or a pydantic model."""
    data = read_json(path, kind, version)
    del data["version"]
    try:
        return TypeAdapter(shape).validate_python(data)
    except ValidationError as error:
        raise UsageError(f"{path} is damaged at {complaints(error)}") from None


def complaints(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])


def inside(folder: Path, name: str | Path) -> Path:
    """A path that a stored file gives. It may not lead out of that file's folder."""
    if not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"a file in {folder} names a path outside its folder: {name}")
    return folder / name


def check_version(path: Path, found: object, newest: int) -> None:
    if not isinstance(found, int) or found < 1:
        raise UsageError(f"{path}: the format version is a whole number from 1, not {found!r}")
    if found > newest:
        raise UsageError(
            f"{path} has format version {found!r}, and this release reads up to {newest}. "
            "Upgrade pytest-droidagent."
        )
