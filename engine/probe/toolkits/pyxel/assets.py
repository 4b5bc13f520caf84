"""Hooks the loading of resource files, images, maps, palettes and fonts, and swaps a saved one into the running game.

A swap changes only what differs between the two versions of the file, in the objects that were loaded from it. So what
the game has drawn on its images and tilemaps since, such as a coin that is gone, stays.
"""

from __future__ import annotations

import base64
from collections.abc import Callable
from typing import Any, NamedTuple

import pyxel

from ...questions import AssetError, AssetQuestion, AssetResult
from .banks import empty_resource_banks, keeping_banks, read_banks, read_fields, write_banks, write_fields
from .canvases import Canvases
from .display import size_of
from .files import Files, Loaded, palette_file
from .handles import BANKS, ByObject, address_of, memory_of
from .patching import wrap
from .sounds import Sounds

_RESOURCE_BANKS = ("images", "tilemaps", "sounds", "musics")
_OLD_FORMAT_ENTRY = b"pyxel_resource/version"  # a name in the archive of a resource file from before pyxel 2
_CHANGED_SINCE = "the game has changed some of what you edited, and that stays"


class _Use(NamedTuple):
    """Says that part of a file has been loaded into an object."""

    version: Loaded
    decoder: tuple[Any, ...]  # the name of the method of `Assets` that decodes the file, and its other arguments
    part: tuple[str, int] | None = None  # of a resource file: the bank, and the index in it
    at: tuple[int, int] | None = None  # where it was put, if it is not the whole object


class Assets:
    """Remembers which objects each file has been loaded into."""

    def __init__(self, files: Files, canvases: Canvases, sounds: Sounds) -> None:
        self._files = files
        self._canvases = canvases
        self._sounds = sounds
        self._real_load, self._real_load_pal = pyxel.load, pyxel.load_pal
        self._real_from_image, self._real_from_tmx = pyxel.Image.from_image, pyxel.Tilemap.from_tmx
        self._uses: ByObject[tuple[_Use, ...]] = ByObject()
        self._palette: Loaded | None = None  # the last one that was loaded or looked for
        self._needs_restart: dict[str, str] = {}  # by path: why a swap cannot reach all that came from it
        wrap(pyxel, "load", self._load)
        wrap(pyxel, "load_pal", self._load_pal)
        wrap(pyxel.Image, "from_image", self._from_image)
        wrap(pyxel.Image, "load", self._load_image)
        wrap(pyxel.Tilemap, "from_tmx", self._from_tmx)
        wrap(pyxel.Tilemap, "load", self._load_tmx)
        vars(pyxel)["Font"] = _font_stand_in(pyxel.Font, self._font)

    def save(self) -> tuple[Any, ...]:
        return self._uses.items(), self._palette, dict(self._needs_restart)

    def restore(self, saved: tuple[Any, ...] = ((), None, {})) -> None:
        """Remember only what was SAVED."""
        self._uses.clear()
        for target, uses in saved[0]:
            self._uses.set(target, uses)
        self._palette, self._needs_restart = saved[1], dict(saved[2])

    def swap(self, question: AssetQuestion) -> AssetResult:
        """Swap in a new version of a file. Raise `AssetError`, with nothing changed, if pyxel cannot read it."""
        path = question["path"]
        data = base64.b64decode(question["data"])
        decoded: dict[tuple[Any, ...], Any] = {}

        def decode(use: _Use, contents: bytes | None) -> Any:
            key = use.decoder, contents
            if key not in decoded:
                decoded[key] = self._decode(use.version._replace(data=contents), *use.decoder)
            whole = decoded[key]
            return whole if use.part is None else next(iter(whole[use.part[0]][use.part[1] :]), None)

        uses = [(target, use) for target, uses in self._uses.items() for use in uses if use.version.path == path]
        changes = [(target, use, decode(use, use.version.data), decode(use, data)) for target, use in uses]
        problems = [self._needs_restart.get(path, "")]
        if self._palette is not None and self._palette.path == path:
            self._swap_palette(self._palette._replace(data=data))
        for sound, version in self._sounds.loaded_from(path):
            self._decode(version._replace(data=data), "_decode_pcm")
            self._sounds.set_script(sound, version._replace(data=data))
        for target, use, old, new in changes:
            problems.append(_merge(target, old, new, use.at))
            self._note(target, use._replace(version=use.version._replace(data=data)))
        # Games often look through a map as they start, for where their enemies are.
        has_new_map = any(type(new) is pyxel.Tilemap and memory_of(old) != memory_of(new) for *_, old, new in changes)
        return {"needs_restart": list(filter(None, dict.fromkeys(problems))), "may_have_copies": has_new_map}

    def _swap_palette(self, version: Loaded) -> None:
        BANKS["colors"][:] = self._decode(version, "_decode_palette")
        self._palette = version

    def _note(self, target: Any, use: _Use) -> None:
        if use.version.path:
            others = (each for each in self._uses.get(target) or () if each.at != use.at)
            self._uses.set(target, (*others, use))

    # Decoding, with no effect on the game

    def _decode(self, version: Loaded, decoder: str, *arguments: Any) -> Any:
        try:
            with keeping_banks(), self._files.staged({version.name: version.data}, version.name) as place:
                return getattr(self, decoder)(place, *arguments)
        except BaseException as error:
            if isinstance(error, Exception) or type(error).__name__ == "PanicException":  # as Rust's failures are
                raise AssetError(str(error)) from None
            raise

    def _decode_resource(self, place: str) -> dict[str, list[Any]]:
        write_banks(empty := empty_resource_banks())
        self._real_load(place)
        replaced = _replaced_banks(empty)
        return replaced if any(replaced.values()) else empty  # A file in the old format fills the objects in place.

    def _decode_image(self, place: str, palette: tuple[int, ...] | None) -> Any:
        if palette is not None:
            BANKS["colors"][:] = palette
        return self._real_from_image(place, palette is None)

    def _decode_tmx(self, place: str, layer: int) -> Any:
        return self._real_from_tmx(place, layer)

    def _decode_palette(self, place: str) -> list[int]:
        self._real_load_pal(place)
        return list(BANKS["colors"])

    def _decode_pcm(self, place: str) -> None:
        pyxel.Sound.pcm.__wrapped__(pyxel.Sound(), place)

    # The hooks. One that is given no string for a file's name lets pyxel raise its own error.

    def _load(self, real: Any, /, filename: str, *arguments: Any, **named: Any) -> Any:
        if not isinstance(filename, str):
            return real(filename, *arguments, **named)
        before = read_banks()
        names = [filename, palette_file(filename)]
        _, (version, palette) = self._files.read("resources", names, lambda place: real(place, *arguments, **named))
        self._palette = palette if names[0] != names[1] else self._palette
        is_old = _OLD_FORMAT_ENTRY in (version.data or b"")
        loaded = _included_banks(before, arguments, named) if is_old else _replaced_banks(before)
        for bank, targets in loaded.items():
            for index, target in enumerate(targets):
                self._note(target, _Use(version, ("_decode_resource",), part=(bank, index)))
        return None

    def _load_pal(self, real: Any, /, filename: str) -> Any:
        if not isinstance(filename, str):
            return real(filename)
        _, (self._palette,) = self._files.read("palette", [palette_file(filename)], real)
        return None

    def _from_image(self, real: Any, /, filename: str, *arguments: Any, **named: Any) -> Any:
        if not isinstance(filename, str):
            return real(filename, *arguments, **named)
        image, (version,) = self._files.read("image", [filename], lambda place: real(place, *arguments, **named))
        self._note_image(image, version, None, any((*arguments, *named.values())))
        return image

    def _load_image(self, real: Any, image: Any, /, x: int, y: int, filename: str, *flags: Any, **named: Any) -> Any:
        if not isinstance(filename, str):
            return real(image, x, y, filename, *flags, **named)
        _, (version,) = self._files.read("image", [filename], lambda place: real(image, x, y, place, *flags, **named))
        self._note_image(image, version, self._place_in(image, x, y), any((*flags, *named.values())))
        return None

    def _note_image(self, image: Any, version: Loaded, at: tuple[int, int] | None, includes_colors: bool) -> None:
        if includes_colors:
            self._needs_restart[version.path] = "the game takes its palette from this image"
        else:
            self._note(image, _Use(version, ("_decode_image", tuple(BANKS["colors"])), at=at))

    def _from_tmx(self, real: Any, /, filename: str, layer: int) -> Any:
        if not isinstance(filename, str):
            return real(filename, layer)
        tilemap, (version,) = self._files.read("map", [filename], lambda place: real(place, layer))
        self._note(tilemap, _Use(version, ("_decode_tmx", layer)))
        return tilemap

    def _load_tmx(self, real: Any, tilemap: Any, /, x: int, y: int, filename: str, layer: int) -> Any:
        if not isinstance(filename, str):
            return real(tilemap, x, y, filename, layer)
        _, (version,) = self._files.read("map", [filename], lambda place: real(tilemap, x, y, place, layer))
        self._note(tilemap, _Use(version, ("_decode_tmx", layer), at=self._place_in(tilemap, x, y)))
        return None

    def _font(self, real: Any, /, filename: str, *arguments: Any, **named: Any) -> Any:
        if not isinstance(filename, str):
            return real(filename, *arguments, **named)
        font, (version,) = self._files.read("font", [filename], lambda place: real(place, *arguments, **named))
        self._needs_restart[version.path] = "a pyxel.Font cannot be changed"
        return font

    def _place_in(self, canvas: Any, x: int, y: int) -> tuple[int, int]:
        left, top = self._canvases.of(canvas).camera
        return x - left, y - top


def _replaced_banks(before: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Return the objects that a resource file has put in each bank, which held those of BEFORE."""
    now = read_banks()
    addresses = {address_of(each) for name in _RESOURCE_BANKS for each in before[name]}
    return {name: [each for each in now[name] if address_of(each) not in addresses] for name in _RESOURCE_BANKS}


def _included_banks(banks: dict[str, list[Any]], flags: tuple[Any, ...], named: dict[str, Any]) -> dict[str, list[Any]]:
    """Return the objects of BANKS that `load`, with these arguments, has filled in place from an old resource file."""
    return {
        name: banks[name][: getattr(pyxel, f"NUM_{name.upper()}")]
        for index, name in enumerate(_RESOURCE_BANKS)
        if not any((*flags[index :: len(_RESOURCE_BANKS)], named.get(f"exclude_{name}"), named.get(f"excl_{name}")))
    }


def _merge(target: Any, old: Any, new: Any, at: tuple[int, int] | None) -> str:
    """Make in TARGET the changes from OLD to NEW. Return why that has not all been done, or ""."""
    if new is None:
        return "it has fewer banks than it had"
    if type(target) not in (pyxel.Image, pyxel.Tilemap):
        if read_fields(old) == read_fields(new):
            return ""
        if read_fields(target) != read_fields(old):
            return _CHANGED_SINCE
        write_fields(target, read_fields(new))
        return ""
    if size_of(old) != size_of(new):
        return "its size has changed"
    if type(target) is pyxel.Tilemap and old.imgsrc != new.imgsrc:
        target.imgsrc = new.imgsrc
    return _merge_cells(target, old, new, *at or (0, 0))


def _merge_cells(target: Any, old: Any, new: Any, left: int, top: int) -> str:
    cells, was, now = (memory_of(each).cast("B" if type(each) is pyxel.Image else "I") for each in (target, old, new))
    (width, height), (target_width, target_height) = size_of(new), size_of(target)
    problem = ""
    for y in range(max(0, -top), min(height, target_height - top)):
        row = slice(y * width, (y + 1) * width)
        if was[row] == now[row]:
            continue
        for x in range(max(0, -left), min(width, target_width - left)):
            source, place = y * width + x, (y + top) * target_width + x + left
            if cells[place] == was[source]:
                cells[place] = now[source]
            elif now[source] not in (was[source], cells[place]):
                problem = _CHANGED_SINCE
    return problem


def _font_stand_in(real: type, load: Callable[..., Any]) -> type:
    """Return a class that makes REAL's instances by way of LOAD. pyxel's own cannot be subclassed."""

    class Meta(type):
        def __call__(cls, *arguments: Any, **named: Any) -> Any:
            return load(real, *arguments, **named)

        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real)

        def __getattr__(cls, name: str) -> Any:
            return getattr(real, name)

    return Meta("Font", (), {"__module__": "pyxel"})
