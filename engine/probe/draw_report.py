"""The result of capturing a frame's draw calls. Stacks, surfaces, textures, images and blobs are given by index."""

from typing import Literal, TypedDict, final

from .view_rules import Four, ViewRule

Size = tuple[int, int]


class _Attribution(TypedDict):
    calls: list[int]  # those with the strongest evidence that any call has
    lesser: list[int]  # those with weaker evidence, as for its health bar
    suspects: list[int]  # if it has no calls: those that may be its own
    only_by: str  # "image" or "place", if that is the only evidence
    place: list[float] | None  # its rectangle on the screen
    has_image: bool
    lingers: bool  # whether its image is on the screen there, perhaps from an earlier frame


@final
class Attribution(_Attribution, total=False):
    """Says which draw calls were made for one object, by their indexes."""

    absence: tuple[str, str]  # the verdict and its detail if it has no calls, where its library tells why


@final
class AttributionFailure(TypedDict):
    """Says why the object was not found."""

    error: str


class Position(TypedDict):
    """One of the places that an object's fields give, in the world."""

    anchor: str  # as `positions_of` names it
    box: tuple[float, float, float, float]
    is_read: bool  # whether the code that drew the object used it


class Owner(TypedDict):
    """An object that the frame drew."""

    path: str
    aliases: list[str]  # the request's paths that lead to it
    kind: str  # the name of its type
    is_plain: bool  # whether it is only numbers or a built-in container
    calls: list[int]
    positions: list[Position]
    uses: list[tuple[int, bool]]  # Each is a variable that went into its calls, and whether it did so directly.
    has_unseen_camera: bool  # Its calls used a local that is named like a camera, which is gone between frames.
    rule: ViewRule | None  # from the world to the surface of its calls, if its library tells that


class ViewVariable(TypedDict):
    """A number, a vector or a rect that may move or scale the picture."""

    path: str
    name: str
    values: list[float]
    suggests_camera: bool  # by its name, or its object's


class DrawOwners(TypedDict):
    """Says which object each call was made for. Values are as they were when the picture was presented."""

    owners: list[Owner]  # Of two that share a call, the first is the likelier.
    variables: list[ViewVariable]
    copy_uses: list[tuple[int, list[tuple[int, bool]]]]  # for each call that copies a canvas: as `Owner.uses`


class StackLine(TypedDict):
    """One of the functions that led to a draw call."""

    function: str
    file: str
    line: int


class _CallRecord(TypedDict):
    kind: str
    stack: int
    surface: int  # that it drew on
    rect: list[int]  # as it was asked for
    clip: list[int]


class CallRecord(_CallRecord, total=False):
    """One draw call. It has drawn an `image`, a `solid` rectangle, or nothing."""

    image: int
    at: list[int]  # the image's top left
    solid: list[int]
    color: list[int]  # of a solid rectangle or a mask
    texture: int
    has_visible_pixels: bool  # in a large image, of which only the part that landed is stored
    source: int  # the surface that it copied from, if this frame drew on that
    back: list[float]  # the affine map from its target to `source`
    fault: tuple[str, str]  # the verdict and its detail, if it has left no mark
    may_hide: bool  # It is blended, and how much shows through it is not known.
    has_depth: bool  # It is in a 3D scene, going by its depth test.
    notes: dict[str, object]  # more fields for its row


class _SurfaceRecord(TypedDict):
    size: Size
    base: int | None  # the blob of its pixels before the frame, if they are known
    is_read_first: bool  # The frame copied from it before drawing on it.


class SurfaceRecord(_SurfaceRecord, total=False):
    """A surface that the frame drew on."""

    name: str  # such as "a 64x48 framebuffer"
    spaces: list[Four]  # the `Transform`s to its pixels from the units that a game may count in, if not only those


class _TextureRecord(TypedDict):
    size: Size
    format: str
    ms: float  # spent in its blits


class TextureRecord(_TextureRecord, total=False):
    """A surface that the frame drew from."""

    unlike: int  # a surface of another format that it was drawn on


class BlitImage(TypedDict):
    """RGBA pixels that are blended over the target."""

    how: Literal["blit"]
    size: Size
    blob: int
    alpha: int | None
    key: tuple[int, ...] | None  # the colour key
    unkeyed: int | None  # a blob that marks the pixels to draw, where `key` cannot tell


class CopyImage(TypedDict):
    """RGBA pixels that replace the target's."""

    how: Literal["copy"]
    size: Size
    blob: int
    before: int | None  # If there is this blob, only the pixels that differ from it count.


class MaskImage(TypedDict):
    """One byte for each pixel, which says how far the call's colour covers it."""

    how: Literal["mask"]
    size: Size
    blob: int


class ChangeImage(TypedDict):
    """The target's RGB as a draw left it. The alpha is 255 where it drew, and 0 elsewhere."""

    how: Literal["change"]
    size: Size
    blob: int
    opaque: int | None  # a blob that marks where nothing shows through, if that was measured


ImageRecord = BlitImage | CopyImage | MaskImage | ChangeImage


class AccessRecord(TypedDict):
    """Says that the game reached a surface's pixels in a way that the capture cannot follow."""

    what: str
    surface: int
    after: int  # how many calls came before the last time
    may_write: bool


class WorkRecord(TypedDict):
    """Loading, transforming or rendering text, which the game could have done once and cached."""

    kind: str
    what: str
    key: int  # a checksum of its inputs
    ms: float
    file: str
    line: int


class UnlistedPixels(TypedDict):
    """Says that more calls set a single pixel than are listed, and where the first unlisted one was made."""

    count: int
    listed: int
    file: str
    line: int


class _SurfaceDraws(TypedDict):
    kind: Literal["surfaces"]
    calls: list[CallRecord]
    stacks: list[list[StackLine]]  # each with its outermost function first
    surfaces: list[SurfaceRecord]
    textures: list[TextureRecord]
    images: list[ImageRecord]
    blobs: list[str]  # compressed with zlib, in base 64
    screen: int
    shown: int  # how many calls came before the last present
    presents: list[tuple[int, list[int] | None]]  # how many calls came before each, and its rectangle if it had one
    accesses: list[AccessRecord]
    hidden_by: str  # what else makes the picture
    work: list[WorkRecord]
    attribution: Attribution | AttributionFailure | None  # None if no object was asked about
    owners: DrawOwners | None  # None if they were not asked for
    dots: UnlistedPixels | None


class SurfaceDraws(_SurfaceDraws, total=False):
    """The capture of a game that draws on surfaces in its own process."""

    parts: list[tuple[int, list[CallRecord]]]  # for a call of many sprites: the one asked about, and those after it


class NativeDraws(TypedDict):
    """The capture of a native game. It stays in the engine's process, so it need not be plain data."""

    kind: Literal["native"]
    frame: object  # a `FrameCapture`, which the probe cannot import


class RefusedDraws(TypedDict):
    """Says why the frame could not be captured."""

    kind: Literal["refused"]
    reason: str


DrawReport = SurfaceDraws | NativeDraws | RefusedDraws
