"""Takes screenshots through the emulator's gRPC port, which is far quicker than ``screencap``.

The two messages are those of ``emulator_controller.proto``. They are small enough to write and read
here, which spares a dependency on protobuf, whose version android_world pins.
"""

import io

from PIL import Image

from ..core.errors import DeviceError

_METHOD = "/android.emulation.control.EmulatorController/getScreenshot"
#: An ``ImageFormat`` whose field 1 asks for RGB888.
_REQUEST = b"\x08\x02"
# The numbers of the fields of ``Image``, and of its ``ImageFormat``.
_FORMAT = 1
_PIXELS = 4
_WIDTH = 3
_HEIGHT = 4
_OPTIONS = [
    ("grpc.max_receive_message_length", -1),  # a frame is larger than the default of 4 MB
    ("grpc.enable_http_proxy", 0),
]


class GrpcScreenshots:
    """A channel to an emulator on this machine. Without grpcio it raises ``ImportError``."""

    def __init__(self, port: int, timeout: float) -> None:
        import grpc

        self._port = port
        self._timeout = timeout
        self._channel = grpc.insecure_channel(f"127.0.0.1:{port}", _OPTIONS)
        self._get_screenshot = self._channel.unary_unary(_METHOD)

    def grab(self) -> Image.Image:
        """Return the frame on the display."""
        import grpc

        try:
            return decode_image(self._get_screenshot(_REQUEST, timeout=self._timeout))
        except grpc.RpcError as error:
            raise DeviceError(f"gRPC port {self._port}: {error.details()}") from None
        except ValueError as error:
            raise DeviceError(f"gRPC port {self._port}: {error}") from None

    def close(self) -> None:
        self._channel.close()


def decode_image(message: bytes) -> Image.Image:
    """Return the picture in an ``Image`` message, or raise ``ValueError``."""
    _, parts = _fields(message)
    numbers, _ = _fields(parts.get(_FORMAT, b""))
    width = numbers.get(_WIDTH, 0)
    height = numbers.get(_HEIGHT, 0)
    pixels = parts.get(_PIXELS, b"")
    if not pixels or len(pixels) != width * height * 3:
        raise ValueError(f"a frame of {width}x{height} came with {len(pixels)} bytes")
    return Image.frombytes("RGB", (width, height), pixels)


def _fields(message: bytes) -> tuple[dict[int, int], dict[int, bytes]]:
    """Return a protobuf message's integer fields and its other fields, each by number."""
    numbers: dict[int, int] = {}
    parts: dict[int, bytes] = {}
    stream = io.BytesIO(message)
    while stream.tell() < len(message):
        field, wire_type = divmod(_varint(stream), 8)
        if wire_type == 0:
            numbers[field] = _varint(stream)
        elif wire_type == 2:
            parts[field] = stream.read(min(_varint(stream), len(message)))
        else:  # a number of 64 or 32 bits
            parts[field] = stream.read(8 if wire_type == 1 else 4)
    return numbers, parts


def _varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)
        if not byte:
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise ValueError("the reply is not a whole message")
