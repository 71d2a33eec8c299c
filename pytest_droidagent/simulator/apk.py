"""Reads the package's name out of an APK's binary manifest."""

import io
import struct
import zipfile

_STRINGS = 0x0001
_START_ELEMENT = 0x0102
_UTF8 = 0x100


def package_name(apk: bytes) -> str | None:
    """Return the APK's package, or ``None`` if it is no APK."""
    try:
        with zipfile.ZipFile(io.BytesIO(apk)) as archive:
            return _root_attributes(archive.read("AndroidManifest.xml"))["package"]
    except (zipfile.BadZipFile, LookupError, ValueError, struct.error):
        return None


def _root_attributes(xml: bytes) -> dict[str, str]:
    """Return the root element's attributes. The chunks are those of AOSP's ``ResourceTypes.h``."""
    at = 8
    strings = []
    while True:
        kind, header, size = struct.unpack_from("<HHI", xml, at)
        if kind == _STRINGS:
            count, _, flags, start = struct.unpack_from("<4I", xml, at + 8)
            offsets = struct.unpack_from(f"<{count}I", xml, at + header)
            strings = [_string(xml, at + start + offset, flags & _UTF8) for offset in offsets]
        elif kind == _START_ELEMENT:
            start, width, count = struct.unpack_from("<3H", xml, at + header + 8)
            first = at + header + start
            pairs = [struct.unpack_from("<4xii", xml, first + i * width) for i in range(count)]
            return {strings[name]: strings[value] for name, value in pairs if value >= 0}
        at += max(size, 8)


def _string(xml: bytes, at: int, utf8: int) -> str:
    if utf8:
        return xml[at + 2 : at + 2 + xml[at + 1]].decode(errors="replace")
    (length,) = struct.unpack_from("<H", xml, at)
    return xml[at + 2 : at + 2 + 2 * length].decode("utf-16-le", "replace")
