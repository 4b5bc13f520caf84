"""Describes the numbers of a file, and finds one of them again in another version of that file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypedDict

from ..source.lines import Span

Amount = int | float

_LARGEST_FAMILY_SEARCHED = 500  # The search is quadratic, and a larger family is a table of data.

# constant: a module's or a class's own name that a hosted game's `Tunables` already handle
# own: such a name that they do not. named: an attribute, a local, a default argument or an entry of a dict
# item: an entry of a list or a tuple that has a name. bare: any other number
Form = Literal["constant", "own", "named", "item", "bare"]


class Entry(NamedTuple):
    """One number. It has several spans if a class or a function assigns it to one name in several places."""

    name: str
    default: Amount
    spans: Sequence[Span]
    form: Form
    family: str  # Entries that look alike share this, and an edit to the file may change which of them has which name.
    context: str  # what tells it from the others of its family: its method, or the conditions that it is under
    label: str  # a short description for a list
    help: str
    weight: float  # how likely it is to be a setting

    @property
    def topic(self) -> tuple[str, Amount]:
        """What it is for. Numbers that mirror each other, such as a push to the left and to the right, share this."""
        return self.name.partition("@")[0], abs(self.default)

    @property
    def is_listed(self) -> bool:
        """Whether it has a name of its own in the source. The others are listed only once they are changed."""
        return self.form in ("own", "named")


class Catalog(TypedDict):
    """All the numbers of one version of one file."""

    key: str  # differs for each module and version
    module: str
    file: str
    digest: str
    entries: list[Entry]  # in the order of the source
    constants: list[str]  # the names that a hosted game's `Tunables` handle


def catalog_of(module: str, file: str, digest: str, entries: list[Entry], constants: list[str]) -> Catalog:
    """Return the catalog of the version of FILE that has DIGEST."""
    return Catalog(
        key=f"{module} {digest}", module=module, file=file, digest=digest, entries=entries, constants=constants
    )


class Fingerprint(NamedTuple):
    """What is stored with a tuned value, so that it never goes to another number."""

    family: str
    context: str
    default: Amount
    is_named: bool  # whether it has a name of its own in the source
    size: int  # of its family
    rank: int  # its position in the family
    equals: int  # how many of its family have its default, itself included
    twins: int  # how many of those have its context too
    position: int  # among the twins


def fingerprint_of(entry: Entry, family: Sequence[Entry]) -> Fingerprint:
    """Return the fingerprint of ENTRY, which is one of FAMILY."""
    equals = [other for other in family if other.default == entry.default]
    twins = [other.name for other in equals if other.context == entry.context]
    rank = [other.name for other in family].index(entry.name)
    return Fingerprint(
        entry.family,
        entry.context,
        entry.default,
        entry.is_listed,
        len(family),
        rank,
        len(equals),
        len(twins),
        twins.index(entry.name),
    )


def find_again(fingerprint: Fingerprint, family: Sequence[Entry]) -> Entry | None:
    """Return the one of FAMILY that FINGERPRINT was taken from, or None if it is gone or cannot be told from others.

    Its value may have been edited only if it has a name of its own, which nothing else in the file could have.
    """
    equals = [entry for entry in family if entry.default == fingerprint.default]
    if fingerprint.equals == len(equals) == 1:
        return equals[0]
    twins = [entry for entry in equals if entry.context == fingerprint.context]
    if 0 <= fingerprint.position < len(twins) == fingerprint.twins:
        return twins[fingerprint.position]
    return find_edited(fingerprint, family) if fingerprint.is_named and fingerprint.size == 1 else None


def find_edited(fingerprint: Fingerprint, family: Sequence[Entry]) -> Entry | None:
    """Return the one of FAMILY that stands where FINGERPRINT was taken, whatever its value, or None."""
    if not 0 <= fingerprint.rank < len(family) == fingerprint.size:
        return None
    entry = family[fingerprint.rank]
    return entry if entry.context == fingerprint.context else None


def by_family(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    families: dict[str, list[Entry]] = {}
    for entry in entries:
        families.setdefault(entry.family, []).append(entry)
    return families


def pair_versions(old: Sequence[Entry], new: Sequence[Entry]) -> dict[str, str]:
    """Return the old name of each entry in NEW that is also in OLD, though its value may have been edited."""
    old_families = by_family(old)
    pairs = {}
    for key, family in by_family(new).items():
        earlier = old_families.get(key, [])
        is_laid_out_alike = [entry.context for entry in earlier] == [entry.context for entry in family]
        defaults = [[entry.default for entry in entries] for entries in (earlier, family)]
        is_reordered = defaults[0] != defaults[1] and sorted(defaults[0]) == sorted(defaults[1])
        if is_laid_out_alike and not is_reordered:
            pairs.update({now.name: then.name for then, now in zip(earlier, family, strict=True)})
        elif len(earlier) <= _LARGEST_FAMILY_SEARCHED:
            for then in earlier:
                if (now := find_again(fingerprint_of(then, earlier), family)) is not None:
                    pairs[now.name] = then.name
    return pairs


class Recorded(TypedDict):
    """Says which number the journal means by a name."""

    module: str
    digests: list[str]  # of the versions of its file in which the name was used
    fingerprint: Fingerprint  # in the last of them


def name_in_replay(name: str, recorded: Recorded, digest: str, entries: Iterable[Entry]) -> str | None:
    """Return what the journal's NAME is called in the version of its file that has DIGEST and ENTRIES.

    Return None if it is gone, or if the file now gives it another value. The edit to the file then wins.
    """
    if digest in recorded["digests"]:
        return name
    fingerprint = Fingerprint._make(recorded["fingerprint"])  # JSON has made a list of it.
    entry = find_again(fingerprint, [entry for entry in entries if entry.family == fingerprint.family])
    return entry.name if entry is not None and entry.default == fingerprint.default else None
