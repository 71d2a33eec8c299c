"""The stand-in emulator's gRPC port. It writes its few messages itself, so it needs only grpcio."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import grpc

from pytest_droidagent.simulator.ui import draw
from pytest_droidagent.simulator.ui.view import HEIGHT, WIDTH

SERVICE = "android.emulation.control.EmulatorController"
PNG, RGBA, RGB = range(3)
SCREENSHOT_SECONDS = 0.02


def varint(number):
    encoded = b""
    while number > 127:
        encoded += bytes([number & 127 | 128])
        number >>= 7
    return encoded + bytes([number])


def number_field(field, number):
    return varint(field << 3) + varint(number)


def bytes_field(field, data):
    return varint(field << 3 | 2) + varint(len(data)) + data


@lru_cache(maxsize=2)
def pixels(appearance, image_format):
    return draw.image(appearance).convert("RGBA" if image_format == RGBA else "RGB").tobytes()


class EmulatorController:
    """Serves screenshots of a phone. ``mark`` is written into the first pixels of the raw ones."""

    def __init__(self, phone, port=0, mark=""):
        self.phone = phone
        self.mark = mark.encode()
        methods = {
            "getStatus": lambda request, context: number_field(3, True),  # it has booted
            "sendTouch": lambda request, context: b"",
            "getScreenshot": self.get_screenshot,
        }
        handlers = {
            name: grpc.unary_unary_rpc_method_handler(method) for name, method in methods.items()
        }
        service = grpc.method_handlers_generic_handler(SERVICE, handlers)
        self.server = grpc.server(ThreadPoolExecutor(2), [service])
        self.port = self.server.add_insecure_port(f"127.0.0.1:{port}")
        self.server.start()

    def close(self):
        self.server.stop(None)

    def get_screenshot(self, request, context):
        image_format = request[1] if request.startswith(b"\x08") else PNG
        phone = self.phone
        with phone.taking(SCREENSHOT_SECONDS * phone.timing.second if phone.realistic else 0):
            with phone.lock:
                phone.counts["grpc_screenshots"] += 1
                frame = phone.windows.frame()
                appearance = draw.appearance(frame)
            if image_format == PNG:
                data = draw.screenshot(frame)
            else:
                data = self.marked(pixels(appearance, image_format), image_format)
        size = number_field(1, image_format) + number_field(3, WIDTH) + number_field(4, HEIGHT)
        return bytes_field(1, size) + bytes_field(4, data)

    def marked(self, data, image_format):
        if not self.mark:
            return data
        data = bytearray(data)
        for position, byte in zip(itertools.count(0, 4 if image_format == RGBA else 3), self.mark):
            data[position] = byte
        return bytes(data)
