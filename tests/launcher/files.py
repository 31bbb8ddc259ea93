"""The game's files, written from their formats' descriptions."""

import struct
import zlib


def text(value):
    data, length = value.encode(), bytearray()
    rest = len(data)
    while rest >= 0x80:
        length.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*length, rest]) + data


def tmod(name, version="1.0", needs=(), weak=(), side=0, description="", claimed_size=None):
    info = text("description") + text(description) + text("!hideCode")
    for tag, references in (("modReferences", needs), ("weakReferences", weak)):
        if references:
            info += b"".join(map(text, [tag, *references, ""]))
    info += text("side") + bytes([side]) + text("")
    packed = zlib.compress(info, wbits=-15)
    stored = packed if len(packed) < len(info) else info
    size = len(info) if claimed_size is None else claimed_size
    table = text("icon.png") + struct.pack("<ii", 3, 3)
    table += text("Info") + struct.pack("<ii", size, len(stored))
    body = text(name) + text(version) + struct.pack("<i", 2) + table + b"png" + stored
    return b"TMOD" + text("2024.8.3.0") + bytes(276) + struct.pack("<i", len(body)) + body


def world(name, mode):
    start = struct.pack("<i", 279) + b"relogic\x02" + bytes(12) + struct.pack("<hii", 2, 40, 99)
    return start.ljust(40, b"\0") + text(name) + text("seed") + bytes(52) + struct.pack("<i", mode)
