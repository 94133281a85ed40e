"""Loaded into each eval under test: notes and refuses any use of the network."""

import faulthandler
import os
import signal
import socket
import sys
from typing import Any


def refuse(event: str, args: tuple[Any, ...]) -> None:
    is_connection = event == "socket.connect" and args[0].family != socket.AF_UNIX
    if is_connection or event == "socket.getaddrinfo":
        with open(os.environ["NETWORK_ATTEMPTS"], "a") as attempts:
            print(event, args, file=attempts)
        raise OSError("The tests allow no network.")


sys.addaudithook(refuse)
# An eval that is ended for being overdue shows where it was.
faulthandler.register(signal.SIGTERM, chain=True)
