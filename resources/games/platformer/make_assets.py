"""Makes the demo's sprite sheet and sounds: `python3 resources/games/platformer/make_assets.py`."""

import wave
from pathlib import Path

import numpy as np
import numpy.typing as npt
from PIL import Image

BASE = Path(__file__).with_name("base")
RATE = 16_000

Wave = npt.NDArray[np.float64]

_PALETTE = {
    "o": "f2762e", "y": "ffd166", "r": "c2412d", "k": "2b1d2e", "w": "fff6e5", "G": "7fcf6b", "g": "4f9d5a",
    "d": "6b4a48", "D": "553a40", "e": "80594f", "c": "6fe3f2", "C": "2fa4cf", "s": "d5dbe8", "S": "8a93ab",
}  # fmt: skip
_BODY = """
.....y......
....yoy..y..
...yoooy.o..
..yooooooo..
..oooooooor.
.roowkoowkor
.roowkoowkor
.rooooooooor
.rrooookoorr
..rrooooorr.
"""
_DRAWINGS = {
    "stand": _BODY + "...rr...rr..\n...kk...kk..",
    "stride": _BODY + "..rr.....rr.\n.kk.......kk",
    "pass": _BODY + "....rr.rr...\n.....kkkk...",
    "grass": """
GGGGGGGGGGGG
GGgGGGGGgGGG
gggggGgggggg
dgDggggDggDd
ddddDdddddde
dddddddddddd
ddedddddDddd
dddddddddddd
dddddDdddddd
dDddddddeddd
dddddddddddd
ddddeddddddD
""",
    "soil": """
dddddddddddd
ddDddddddedd
dddddddddddd
dddddedddddd
dddddddddDdd
dDDddddddddd
dddddddddddd
ddddddDddddd
ddeddddddddd
dddddddddDDd
ddddDddddddd
dddddddddddd
""",
    "gem": """
..cccc..
.cwwccC.
cwccccCC
cccccCCC
.cccCCC.
..cCCC..
...CC...
""",
    "spikes": """
..s...s...s.
..s...s...s.
.ssS.ssS.ssS
.ssS.ssS.ssS
sssSsssSsssS
""",
    "spark": "ww\nww",
    "door": """
...SSSSSS...
..SskkkksS..
.SskkkkkksS.
.SkkkyykkkS.
.SkkywwykkS.
.SkkywwykkS.
.SkkywwykkS.
.SkkywwykkS.
.SkkywwykkS.
.SkkywwykkS.
.SkkyyyykkS.
SSSSSSSSSSSS
""",
}


def draw_sheet() -> None:
    """Write the sprite sheet. Each drawing has a cell of 12 x 12, in the order above."""
    pixels = np.zeros((12, 12 * len(_DRAWINGS), 4), np.uint8)
    for index, drawing in enumerate(_DRAWINGS.values()):
        for y, row in enumerate(drawing.split()):
            for x, letter in enumerate(row):
                if letter in _PALETTE:
                    pixels[y, 12 * index + x] = tuple(bytes.fromhex(_PALETTE[letter] + "ff"))
    Image.fromarray(pixels).save(BASE / "art" / "ember.png")


def note(first: float, seconds: float, last: float | None = None, decay: float = 4) -> Wave:
    """Return a triangle wave that glides from one pitch to another. Pitches are semitones from the A of 440 Hz."""
    count = round(seconds * RATE)
    phase = np.cumsum(440 * 2 ** (np.linspace(first, first if last is None else last, count) / 12)) / RATE
    along = np.arange(count)
    envelope = np.exp(-decay * along / count) * np.minimum(1, np.minimum(along, count - along) / 60)
    return np.asarray((4 * np.abs(phase % 1 - 0.5) - 1) * envelope)


def tune() -> Wave:
    """Return the music: four bars of A minor, F, C and G, with each chord's notes played in turn over a bass."""
    chords = ((0, 3, 7), (-4, 0, 3), (3, 7, 10), (-2, 2, 5))
    pattern = (0, 1, 2, 1, 3, 2, 1, 2)
    bass = [note(chord[0] - 24, 1.0, decay=2) for chord in chords for _ in range(2)]
    lead = [note((*chord, chord[0] + 12)[step], 0.25, decay=3) for chord in chords for step in pattern]
    return 0.55 * np.concatenate(bass) + 0.4 * np.concatenate(lead)


def write_sounds() -> None:
    """Write the effects and the music as WAV files."""
    sounds = {
        "jump": note(-7, 0.16, 10, decay=2),
        "land": note(-24, 0.08, -34),
        "gem": np.concatenate([note(14, 0.06, decay=1), note(19, 0.22)]),
        "hurt": note(2, 0.35, -26, decay=2) * np.sign(np.sin(np.arange(round(0.35 * RATE)) / 45)),
        "door": np.concatenate([note(pitch, 0.11, decay=2) for pitch in (3, 7, 10)] + [note(15, 0.4)]),
        "tune": tune(),
    }
    for name, samples in sounds.items():
        with wave.open(str(BASE / "sound" / f"{name}.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((samples * 24_000).astype("<i2").tobytes())


if __name__ == "__main__":
    draw_sheet()
    write_sounds()
