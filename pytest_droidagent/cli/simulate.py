"""Serve simulated phones on loopback, as an adb server, until interrupted."""

import argparse
import contextlib

from ..core.errors import UsageError
from . import YES

MAX_DEVICES = 64


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument(
        "--port", type=int, default=0, help="the port on 127.0.0.1; default: a free one"
    )
    parser.add_argument(
        "--devices", type=int, default=1, metavar="N", help="how many phones to serve; default: 1"
    )
    parser.add_argument(
        "--realistic",
        action="store_true",
        help="give the phones a real emulator's costs and habits",
    )
    parser.add_argument(
        "--transition",
        type=float,
        default=0,
        metavar="SECONDS",
        help="how long the screen takes to show the effect of an input; default: 0",
    )
    parser.add_argument(
        "--faults",
        type=float,
        default=0,
        metavar="SHARE",
        help="the share of commands that lose their connection or garble a capture; default: 0",
    )


def run(arguments: argparse.Namespace) -> int:
    """Serve the phones, and say how to use them."""
    from ..simulator.server import Simulator

    if not 1 <= arguments.devices <= MAX_DEVICES:
        raise UsageError(f"--devices is from 1 to {MAX_DEVICES}")
    if not 0 <= arguments.transition <= 60:
        raise UsageError("--transition is from 0 to 60 seconds")
    if arguments.realistic and arguments.transition:
        raise UsageError("--realistic has transitions of its own; leave out --transition")
    if not 0 <= arguments.faults <= 1:
        raise UsageError("--faults is from 0 to 1")
    try:
        simulator = Simulator(
            arguments.devices, arguments.port, arguments.transition, realistic=arguments.realistic
        )
    except (OSError, OverflowError) as error:
        raise UsageError(f"cannot listen on port {arguments.port}: {error}") from None
    share = arguments.faults / 3  # for each of the three kinds below
    for seed, faults in enumerate(simulator.faults.values()):
        faults.at_random(seed, drop=share, idle=share, warning=share)
    address = f"127.0.0.1:{simulator.port}"
    serials = ",".join(simulator.phones)
    print(f"Serving {serials} at {address}. Use them with:")
    print(f"  adb -P {simulator.port} devices")
    print(f"  pytest --droid-adb-server {address} --droid-device {serials}", flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        simulator.serve_forever()
    simulator.server_close()
    return YES
