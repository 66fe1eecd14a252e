"""Dynamixel X-series servos and Protocol 2.0, as the maker's manual describes them."""

import struct
from collections.abc import Iterator, Mapping

from studio.devices import dynamixel as dx

HEADER = b"\xff\xff\xfd\x00"
PING, READ, WRITE, REBOOT, STATUS, SYNC_READ, SYNC_WRITE = 1, 2, 3, 8, 0x55, 0x82, 0x83
UNKNOWN, OUT_OF_RANGE, NO_ACCESS = 2, 4, 7
_GOALS = range(dx.GOAL_PWM.address, dx.GOAL_POSITION.address + 4)


def _crc_of_byte(value: int) -> int:
    value <<= 8
    for _ in range(8):
        value = (value << 1 ^ 0x8005 * (value >> 15)) & 0xFFFF
    return value


_CRC = [_crc_of_byte(value) for value in range(256)]


def crc(data: bytes) -> int:
    total = 0
    for byte in data:
        total = (total << 8 ^ _CRC[total >> 8 ^ byte]) & 0xFFFF
    return total


class Servo:
    """Its control table. `servo[register]` is a signed value."""

    def __init__(self, model: int) -> None:
        self.table = bytearray(147)
        self[dx.MODEL], self[dx.OPERATING_MODE], self[dx.SECONDARY_ID] = model, 3, -1
        self.eeprom_writes, self.heard = 0, 0.0
        self.reboot()

    def __getitem__(self, register: dx.Register) -> int:
        return register.of(bytes(self.table[register.address :][: register.size]), register)

    def __setitem__(self, register: dx.Register, value: int) -> None:
        self.table[register.address : sum(register)] = value.to_bytes(
            register.size, "little", signed=True
        )

    def reboot(self) -> None:
        self.table[dx.TORQUE.address : dx.CURRENT.address] = bytes(
            dx.CURRENT.address - dx.TORQUE.address
        )
        self[dx.GOAL_PWM] = 885

    def write(self, address: int, data: bytes) -> int:
        """Returns the error number."""
        if address < dx.TORQUE.address:
            if self[dx.TORQUE]:
                return NO_ACCESS
            self.eeprom_writes += 1
        if address in _GOALS and self[dx.WATCHDOG] < 0:
            return OUT_OF_RANGE
        offset = self[dx.HOMING_OFFSET]
        self.table[address : address + len(data)] = data
        self[dx.POSITION] += self[dx.HOMING_OFFSET] - offset
        if self[dx.HARDWARE_ERROR]:
            self[dx.TORQUE] = 0
        return 0


class Chain:
    """Servos on one bus. Bytes go in, and the servos' replies come out."""

    def __init__(self, servos: Mapping[int, Servo]) -> None:
        self.servos, self._buffer = servos, b""

    def hear(self, data: bytes, now: float) -> bytes:
        self._buffer, replies = self._buffer + data, b""
        while (start := self._buffer.find(HEADER)) >= 0 and len(self._buffer) >= start + 7:
            end = start + 7 + int.from_bytes(self._buffer[start + 5 : start + 7], "little")
            if len(self._buffer) < end:
                break
            packet, self._buffer = self._buffer[start:end], self._buffer[end:]
            if crc(packet[:-2]) != int.from_bytes(packet[-2:], "little"):
                continue
            for servo in self.servos.values():
                servo.heard = now
            body = packet[7:-2].replace(HEADER[:3] + b"\xfd", HEADER[:3])
            for sender, error, answer in self._obey(packet[4], body[0], body[1:]):
                alert = dx.ALERT * bool(self.servos[sender][dx.HARDWARE_ERROR])
                stuffed = bytes([STATUS, error | alert, *answer]).replace(
                    HEADER[:3], HEADER[:3] + b"\xfd"
                )
                reply = HEADER + struct.pack("<BH", sender, len(stuffed) + 2) + stuffed
                replies += reply + struct.pack("<H", crc(reply))
        return replies

    def _obey(self, target: int, order: int, data: bytes) -> Iterator[tuple[int, int, bytes]]:
        address, length = struct.unpack_from("<HH", data.ljust(4, b"\0"))
        if order == SYNC_WRITE:
            for at in range(4, len(data), length + 1):
                self._write(data[at], address, data[at + 1 : at + 1 + length])
        elif order in (READ, SYNC_READ):
            for each in filter(
                self.servos.__contains__, data[4:] if order == SYNC_READ else [target]
            ):
                yield each, 0, bytes(self.servos[each].table[address : address + length])
        elif target in self.servos and order == WRITE:
            yield target, self._write(target, address, data[2:]), b""
        elif target in self.servos:
            if order == REBOOT:
                self.servos[target].reboot()
            model = bytes(self.servos[target].table[:2]) + b"\x2d"
            yield target, UNKNOWN * (order not in (PING, REBOOT)), model * (order == PING)

    def _write(self, target: int, address: int, data: bytes) -> int:
        for servo in self.servos.values():  # A secondary id follows writes to RAM alone.
            if servo[dx.SECONDARY_ID] == target and address >= dx.TORQUE.address:
                servo.write(address, data)
        return self.servos[target].write(address, data) if target in self.servos else 0
