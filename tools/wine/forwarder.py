"""Writes a DLL that has no code, and whose one function is another DLL's. It stands in for one that Wine lacks."""

import struct

_SECTION_ADDRESS = 0x1000
_FILE_ALIGNMENT = 0x200
_DIRECTORY_BYTES = 40


def forwarding_dll(name: str, function: str, target: str) -> bytes:
    """Return a 64-bit DLL called NAME, whose FUNCTION is TARGET, given as "library.function"."""
    exports = _exports(name, function, target)
    dos_header = b"MZ".ljust(0x3C, b"\0") + struct.pack("<I", 0x40)
    # For x86-64, with one section and an optional header of 240 bytes. It is a DLL, which may lie at any address.
    file_header = b"PE\0\0" + struct.pack("<HHIIIHH", 0x8664, 1, 0, 0, 0, 240, 0x2022)
    optional_header = (
        struct.pack("<HBBIIIII", 0x20B, 0, 0, 0, _FILE_ALIGNMENT, 0, 0, 0)  # PE32+, with no entry point
        + struct.pack("<QII", 0x1_8000_0000, _SECTION_ADDRESS, _FILE_ALIGNMENT)
        + struct.pack("<6HI", 6, 0, 0, 0, 6, 0, 0)  # the versions
        + struct.pack("<IIIHH", 2 * _SECTION_ADDRESS, _FILE_ALIGNMENT, 0, 3, 0x160)  # the sizes, and the flags
        + struct.pack("<4QII", 0, 0, 0, 0, 0, 16)  # no stack or heap, and 16 directories
        + struct.pack("<II", _SECTION_ADDRESS, len(exports)).ljust(16 * 8, b"\0")
    )
    section = struct.pack(
        "<8s4I12xI", b".edata", len(exports), _SECTION_ADDRESS, _FILE_ALIGNMENT, _FILE_ALIGNMENT, 0x4000_0040
    )
    headers = dos_header + file_header + optional_header + section
    return headers.ljust(_FILE_ALIGNMENT, b"\0") + exports.ljust(_FILE_ALIGNMENT, b"\0")


def _exports(name: str, function: str, target: str) -> bytes:
    """Return the export directory, its three tables of one row each, and their texts."""
    addresses = _SECTION_ADDRESS + _DIRECTORY_BYTES
    names, ordinals, name_at = addresses + 4, addresses + 8, addresses + 10
    function_at = name_at + len(name) + 1
    target_at = function_at + len(function) + 1  # An address inside the directory makes the function a forwarder.
    directory = struct.pack("<12x7I", name_at, 1, 1, 1, addresses, names, ordinals)
    return directory + struct.pack("<IIH", target_at, function_at, 0) + f"{name}\0{function}\0{target}\0".encode()
