"""Names the numbers of a module.

A number that is assigned to a name is called after it, as in `game.Hero.jump`. Any other is called after its function,
a nearby word and a hash of its line, as in `game.Hero.move.vy@3f2a9`. So no name depends on a line number.
"""

from __future__ import annotations

import ast
import re
import zlib
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from ..source.lines import SourceLines, Span
from .catalog import Entry, Form
from .sites import Found, Site
from .weights import weight_of, weight_of_name

_LAYOUT = re.compile(r"""#.*|[\s()'"]|,\s*$""")
_ANOTHER_NUMBER = re.compile(r"(?<![\w\[])\d")
_LABEL_BEFORE = 32  # characters of the line before the number
_LABEL_AFTER = 20
_LONGEST_HELP = 200


class _Claim(NamedTuple):
    """The names that a site would like."""

    priority: int  # The lowest gets the first of the names.
    names: tuple[str, ...]
    form: Form
    family: str
    context: str


def name_sites(found: Found, module: str, lines: SourceLines, has_constants: bool) -> tuple[list[Entry], list[int]]:
    """Return the entries for the sites in FOUND, and the index of each site's entry.

    HAS_CONSTANTS says that the module's and its classes' own public names are cvars already.
    """
    sites = found.sites
    spans = [lines.span_of(site.node) for site in sites]
    taken = {f"{module}.{name}" for name in found.declared} if has_constants else set()
    claims = [_claim_of(site, module, has_constants) for site in sites]
    ranked = sorted((claim.priority, index, claim) for index, claim in enumerate(claims) if claim is not None)
    named: dict[int, tuple[str, _Claim]] = {}
    merged: dict[tuple[object, ...], tuple[str, _Claim]] = {}
    first_guards: dict[tuple[object, ...], int] = {}
    for _, index, claim in ranked:
        # Equal assignments to one name are one setting, as where `reset` repeats a line of `__init__`. Those in two
        # branches of one function are for two cases, and equal by chance.
        block = sites[index].block
        sameness: tuple[object, ...] = claim.names[0], claim.form, claim.priority == 0, repr(sites[index].value)
        is_position = block.depth > 0 and weight_of_name(sites[index].word) < 0
        if first_guards.setdefault((*sameness, block.scope), block.guards) != block.guards or is_position:
            sameness += (block.scope, block.guards)
        free = claim.names[0] if claim.form == "constant" else next((n for n in claim.names if n not in taken), None)
        if sameness not in merged and free is not None:
            merged[sameness] = free, claim
            taken.add(free)
        if sameness in merged:
            named[index] = merged[sameness]
    named.update(_name_bare([index for index in range(len(sites)) if index not in named], sites, spans, module, lines))

    entries: list[Entry] = []
    position_of: dict[tuple[str, str], int] = {}
    positions = []
    for index, site in enumerate(sites):
        name, claim = named[index]
        position = position_of.setdefault((name, repr(site.value)), len(entries))
        positions.append(position)
        if position == len(entries):
            entries.append(_entry(name, claim, site, spans[index], module, lines))
        else:
            entries[position] = entries[position]._replace(spans=[*entries[position].spans, spans[index]])
    return entries, positions


def _claim_of(site: Site, module: str, has_constants: bool) -> _Claim | None:
    holder = site.holder
    if holder is None:
        return None
    block = site.block
    tail = ".".join((holder.name, *map(str, holder.keys)))
    pattern = ".".join((holder.name, *("*" if type(key) is int else str(key) for key in holder.keys)))
    scope = ".".join((module, *block.scope))
    form: Form = "item" if holder.keys and type(holder.keys[-1]) is int else "named"
    if holder.kind == "attribute":
        owner = ".".join((module, *block.owner))
        context = f"{block.function} {block.guards:x}"
        priority = 1 if block.function in ("__init__", "__post_init__") else 2
        return _Claim(priority, (f"{owner}.{tail}", f"{scope}.{tail}"), form, f"{owner}.{pattern}", context)
    if not block.function and not block.is_declaring:  # What a loop at the top level assigns is state.
        return None
    if block.is_declaring and not holder.keys:
        is_constant = has_constants and holder.kind == "name" and not holder.name.startswith("_")
        form = "constant" if is_constant else "own"
    priority = 0 if holder.kind == "default" or not block.function else 1
    return _Claim(priority, (f"{scope}.{tail}",), form, f"{scope}.{pattern}", f"{block.guards:x}")


def _name_bare(
    indexes: list[int], sites: list[Site], spans: list[Span], module: str, lines: SourceLines
) -> dict[int, tuple[str, _Claim]]:
    """Name the sites at INDEXES by the text of their lines, with the numbers left out so that editing one keeps it."""
    on_line: dict[int, list[Span]] = {sites[index].node.lineno: [] for index in indexes}
    for span in sorted(spans):
        if span[0] in on_line:
            on_line[span[0]].append(span)
    line_hashes = {line: _hash_of_line(lines.line(line), masked) for line, masked in on_line.items()}
    places = {span: place for masked in on_line.values() for place, span in enumerate(masked)}
    families = {}
    for index in indexes:
        site = sites[index]
        digest = _short_hash(f"{line_hashes[site.node.lineno]} {places[spans[index]]}")
        families[index] = ".".join((module, *site.block.scope, f"{site.word or 'number'}@{digest}"))

    names = dict(families)
    tie_breaks: tuple[Callable[[Site], str], ...] = (
        lambda site: _short_hash(str(site.block.guards)),
        lambda site: _short_hash(repr(site.value)),
    )
    for tie_break in tie_breaks:
        counts = Counter(names.values())
        for index, name in names.items():
            if counts[name] > 1:
                names[index] = f"{name}-{tie_break(sites[index])}"
    counts = Counter(names.values())
    seen: Counter[str] = Counter()
    for index, name in names.items():
        if counts[name] > 1:
            seen[name] += 1
            names[index] = f"{name}-{seen[name]}of{counts[name]}"
    return {
        index: (name, _Claim(0, (), "bare", families[index], f"{sites[index].block.guards:x}"))
        for index, name in names.items()
    }


def _hash_of_line(text: str, masked: list[Span]) -> int:
    ends = [0, *(span[3] if span[0] == span[2] else len(text) for span in masked)]
    starts = [*(span[1] for span in masked), len(text)]
    pieces = (text[end:start] for end, start in zip(ends, starts, strict=True))
    return zlib.crc32(_LAYOUT.sub("", "0".join(pieces)).encode())


def _short_hash(text: str) -> str:
    return f"{zlib.crc32(text.encode()) & 0xFFFFF:05x}"


def _entry(name: str, claim: _Claim, site: Site, span: Span, module: str, lines: SourceLines) -> Entry:
    label = name.removeprefix(module + ".")
    help_text = ""
    if claim.form == "bare":
        excerpt = _excerpt(site, span, lines)
        label = f"{site.block.function}: {excerpt}" if site.block.function else excerpt
        help_text = lines.line(span[0]).strip() if len(lines.line(span[0])) <= _LONGEST_HELP else excerpt
    elif site.block.function and label.startswith(function := ".".join((*site.block.scope, ""))):
        label = ".".join((*site.block.owner, label.removeprefix(function))) + f" ({site.block.function})"
    if claim.form not in ("bare", "item"):
        help_text = lines.comment_after(site.node)[:_LONGEST_HELP]
    weight = weight_of(site, claim.form)
    return Entry(name, site.value, [span], claim.form, claim.family, claim.context, label, help_text, weight)


def _excerpt(site: Site, span: Span, lines: SourceLines) -> str:
    """Return the part of its line that shows what a number is for."""
    line, column, _, end_column = span
    text = lines.line(line)
    first_line, first, last_line, last = lines.span_of(site.around)
    start = first if first_line == line else 0
    end = last if last_line == line and not isinstance(site.around, (ast.If, ast.While, ast.For)) else len(text)
    before = text[max(start, column - _LABEL_BEFORE) : column].lstrip()
    after = text[end_column : min(end, end_column + _LABEL_AFTER)].partition("#")[0].rstrip()
    opening = "…" if start < column - _LABEL_BEFORE and text[start : column - _LABEL_BEFORE].strip() else ""
    closing = "…" if end > end_column + _LABEL_AFTER else ""
    number = text[column:end_column]
    if _ANOTHER_NUMBER.search(f"{before} {after}"):
        number = f"«{number}»"
    return f"{opening}{before}{number}{after}{closing}".replace("self.", "")
