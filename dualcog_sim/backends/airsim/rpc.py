"""A MessagePack-RPC client that makes one call at a time."""

import socket
from typing import Any

import msgpack

from dualcog_sim.backends.address import Address
from dualcog_sim.errors import SceneError

_REQUEST, _RESPONSE = 0, 1
_LARGEST_REPLY = 1 << 29  # three pictures of 4096x3072 take a quarter of this


class Refused(SceneError):
    """The server answered a call with an error."""


class Connection:
    """A TCP connection to AirSim."""

    def __init__(self, address: Address) -> None:
        self._address, self._calls = address, 0
        self._open()

    def _open(self) -> None:
        address, self._is_waiting = self._address, False
        # Raw, so that pixels arrive as bytes whether the server packs them as binary or as a string.
        self._replies = msgpack.Unpacker(raw=True, object_pairs_hook=_record, max_buffer_size=_LARGEST_REPLY)
        try:
            self._socket = socket.create_connection((address.host, address.port), address.timeout_s)
        except (OSError, UnicodeError) as error:
            raise SceneError(
                f"{address.text}: cannot connect ({error}); start the level, wait until it has loaded, "
                "and check ApiServerPort in its settings"
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @property
    def is_open(self) -> bool:
        return self._socket.fileno() >= 0

    def close(self) -> None:
        self._socket.close()

    def call(self, method: str, *arguments: object) -> Any:
        """Call a method and return its result. Raise `Refused` for AirSim's own error, and `SceneError` for others."""
        if self._is_waiting:  # Ctrl-C interrupted the last call, and may have lost a part of its reply
            self.close()
            self._open()
        self._calls += 1
        self._is_waiting = True
        try:
            self._socket.sendall(msgpack.packb([_REQUEST, self._calls, method, arguments]))
            refusal, result = self._reply()
        except TimeoutError:
            wait = f"no answer to {method} in {self._address.timeout_s:g} s"
            raise self._broken(f"{wait}; if the level is only slow, add ?timeout=SECONDS to the address") from None
        except OSError:
            raise self._broken(f"the connection was cut during {method}; see whether the level has crashed") from None
        except (ValueError, TypeError, msgpack.UnpackException):
            raise self._broken("what answers there does not speak AirSim's protocol; check the port") from None
        self._is_waiting = False
        if refusal is not None:
            raise Refused(
                f"{self._address.text}: {method} failed ({text_of(refusal)}); check the level's AirSim version, "
                "and that ?vehicle=NAME&camera=NAME in the address match its settings"
            )
        return result

    def _reply(self) -> tuple[object, object]:
        """Wait for the reply to the last call, and return its error and its result."""
        while True:
            for kind, number, refusal, result in self._replies:
                if (kind, number) != (_RESPONSE, self._calls):
                    raise ValueError
                return refusal, result
            received = self._socket.recv(1 << 20)
            if not received:
                raise ConnectionResetError
            self._replies.feed(received)

    def _broken(self, cause: str) -> SceneError:
        """Close the connection, and return the error to raise."""
        self.close()
        self._is_waiting = False
        return SceneError(f"{self._address.text}: {cause}")


def text_of(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _record(pairs: list[tuple[object, object]]) -> dict[str, object]:
    return {text_of(key): value for key, value in pairs}
