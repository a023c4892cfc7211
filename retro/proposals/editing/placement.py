"""Place several proposals' changes in one file, so that git merges them in any order.

Git merges two changes only where an unchanged line lies between them. So each new rule takes a gap
of its own, and where gaps run short an anchor line in the shared version keeps changes apart.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby, product
from typing import NamedTuple, TypeVar

from retro.proposals.editing.adding import Spot, boundaries, other_gaps, spots_for
from retro.proposals.editing.applying import Addition
from retro.proposals.editing.document import ANCHOR, Document, Hunk, Lines

Change = TypeVar("Change", Hunk, Addition)
Owners = frozenset[str]
EVERYONE: Owners = frozenset()


class Collision(Exception):
    """Two proposals cannot be kept apart."""

    def __init__(self, first: str, second: str) -> None:
        super().__init__(first, second)
        self.owners = {first, second}


class NoRoom(Exception):
    """A proposal's only places are held by branches that do not move."""

    def __init__(self, owner: str) -> None:
        super().__init__(owner)
        self.owner = owner


class Wish(NamedTuple):
    hunks: Sequence[Hunk] = ()
    additions: Sequence[Addition] = ()
    inserted: Sequence[str] = ()  # the text of those hunks that may take another gap of their list


class Placed(NamedTuple):
    shared: Document  # what all start from: the file with its anchors, and headings that several need
    versions: dict[str, Document]


@dataclass(frozen=True)
class _Piece:
    hunk: Hunk
    owners: Owners
    spot: Spot | None = None
    text: str = ""


class _Segment(NamedTuple):
    old: Lines
    new: Lines = ()
    owners: Owners = EVERYONE


def place(
    document: Document, wishes: Mapping[str, Wish], taken: Sequence[Hunk] = (), markdown: bool = True
) -> Placed:
    """`taken` are the changes of branches that stay where they are."""
    placer = _Placer(document, taken)
    hunks = _by_change({owner: wish.hunks for owner, wish in wishes.items()})
    inserted = {text for wish in wishes.values() for text in wish.inserted}
    movable = [hunk for hunk in hunks if "".join(hunk.lines).replace("\r", "") in inserted]
    for hunk, owners in hunks.items():
        if hunk not in movable:
            placer.fix(hunk, owners)
    for hunk in movable:
        placer.fix(placer.in_free_gap(hunk, hunks[hunk]), hunks[hunk])
    wanted = _by_change({owner: wish.additions for owner, wish in wishes.items()})
    for addition, owners in wanted.items():
        placer.add(addition, owners)
    segments = _Joiner(document, taken, markdown).segments(list(placer.in_order()))
    shared = document.holding(line for segment in segments for line in segment.old)
    if len(wishes) > 1 and shared != document and placer.reaches_end():
        shared = replace(shared, ends_open=False)  # or whoever adds the last line would edit the one above
    return Placed(shared, {owner: shared.holding(_lines_of(owner, segments)) for owner in wishes})


def _by_change(wishes: Mapping[str, Sequence[Change]]) -> dict[Change, Owners]:
    """Git merges the very same change from two sides, so those who want it share it."""
    owners: dict[Change, Owners] = {}
    for owner, changes in wishes.items():
        for change in changes:
            owners[change] = owners.get(change, EVERYONE) | {owner}
    return owners


def _lines_of(owner: str, segments: Sequence[_Segment]) -> Iterator[str]:
    for segment in segments:
        yield from segment.new if owner in segment.owners else segment.old


def _overlap(one: Hunk, other: Hunk) -> bool:
    return one.start < other.end and other.start < one.end


def _collision(one: Owners, other: Owners) -> Collision:
    return Collision(*next(pair for pair in product(sorted(one), sorted(other)) if pair[0] != pair[1]))


class _Placer:
    def __init__(self, document: Document, taken: Sequence[Hunk]) -> None:
        self.document = document
        self.taken = taken
        self.pieces: list[_Piece] = []

    def touch(self, one: Hunk, other: Hunk) -> bool:
        """Two hunks with only blank lines between them touch, since a diff may match those either way."""
        between = range(min(one.end, other.end), max(self.reach(one), self.reach(other)))
        return all(self.document.is_blank(index) for index in between)

    def reach(self, hunk: Hunk) -> int:
        """Where a file has no last newline, a change at its end edits the line above too."""
        return hunk.start - (self.document.ends_open and hunk.end == len(self.document.lines))

    def reaches_end(self) -> bool:
        return any(piece.hunk.end == len(self.document.lines) for piece in self.pieces)

    def fix(self, hunk: Hunk, owners: Owners) -> None:
        if any(self.touch(hunk, other) for other in self.taken if other != hunk):
            raise NoRoom(min(owners))
        for piece in self.pieces:
            if _overlap(hunk, piece.hunk):
                raise _collision(owners, piece.owners)
        self.pieces.append(_Piece(hunk, owners))

    def in_free_gap(self, hunk: Hunk, owners: Owners) -> Hunk:
        """A new list item moves to the nearest gap of its list that no other change touches."""
        others = [*self.taken, *(piece.hunk for piece in self.pieces if piece.owners != owners)]
        if hunk in self.taken or not any(self.touch(hunk, other) for other in others):
            return hunk
        for gap in other_gaps(self.document, hunk):
            moved = Hunk(gap, gap, hunk.lines)
            is_inside_own = any(_overlap(moved, piece.hunk) for piece in self.pieces)
            if not is_inside_own and not any(self.touch(moved, other) for other in others):
                return moved
        return hunk

    def add(self, addition: Addition, owners: Owners) -> None:
        spots = spots_for(self.document, addition.section, addition.text)
        pieces = [_Piece(Hunk(spot.gap, spot.gap, ()), owners, spot, addition.text) for spot in spots]
        usable = [piece for piece in pieces if not any(self.touch(piece.hunk, other) for other in self.taken)]
        if not usable:
            raise NoRoom(min(owners))
        others = [other.hunk for other in self.pieces if other.owners != owners]
        free = [piece for piece in usable if not any(self.touch(piece.hunk, other) for other in others)]
        self.pieces.append(self.outside_changes((free or usable)[0]))

    def outside_changes(self, piece: _Piece) -> _Piece:
        ends = [other.hunk.end for other in self.pieces if _overlap(piece.hunk, other.hunk)]
        return replace(piece, hunk=Hunk(ends[0], ends[0], ())) if ends else piece

    def in_order(self) -> Iterator[_Piece]:
        """Each piece with its lines. In one gap, the old section goes on before new ones start."""

        def where(piece: _Piece) -> tuple[int, int, bool, bool, int, Lines]:
            level, opening = (piece.spot.level, piece.spot.opening) if piece.spot else (0, ())
            return *piece.hunk[:2], piece.spot is not None, level > 0, -level, opening

        for _, found in groupby(sorted(self.pieces, key=where), where):
            yield from self.written(list(found))

    def written(self, pieces: list[_Piece]) -> Iterator[_Piece]:
        spot, gap = pieces[0].spot, pieces[0].hunk
        if spot is None:
            yield from pieces
            return
        framers = pieces[0].owners if len({piece.owners for piece in pieces}) == 1 else EVERYONE
        yield _Piece(gap._replace(lines=spot.opening), framers, spot)
        for earlier, piece in enumerate(pieces):
            lines = self.document.ended(spot.style.lines(piece.text, earlier))
            yield replace(piece, hunk=gap._replace(lines=lines))
        yield _Piece(gap._replace(lines=spot.closing), framers, spot)


class _Joiner:
    """Strings pieces and unchanged lines together, with an anchor wherever two owners would touch."""

    def __init__(self, document: Document, taken: Sequence[Hunk], markdown: bool) -> None:
        self.document = document
        self.markdown = markdown
        used = {*document.lines, *(line for hunk in taken for line in hunk.lines)}
        numbers = {int(found[1]) for line in used if (found := ANCHOR.fullmatch(line))}
        # Anchors must differ: git would line identical ones up wrongly.
        self.anchors = (f"<!-- retro {number} -->" for number in count(1) if number not in numbers)
        self.done: list[_Segment] = []
        self.neighbour: tuple[_Piece, int] | None = None  # the last change, while only blanks follow it

    def segments(self, pieces: Sequence[_Piece]) -> list[_Segment]:
        lines, index = self.document.lines, 0
        for piece in pieces:
            start, end, new = piece.hunk
            self.keep(lines[index:start])
            if piece.owners == EVERYONE:
                self.keep(new)
            elif new or end > start:
                self.separate(piece)
                self.done.append(_Segment(lines[start:end], new, piece.owners))
                self.neighbour = piece, len(self.done)
            index = end
        self.keep(lines[index:])
        return self.done

    def keep(self, lines: Lines) -> None:
        self.done.append(_Segment(lines))
        if any(line.strip() for line in lines):
            self.neighbour = None

    def separate(self, piece: _Piece) -> None:
        if self.neighbour is None or self.neighbour[0].owners == piece.owners:
            return
        earlier, after_it = self.neighbour
        safe = boundaries(self.document) if self.markdown else set()
        anchor = _Segment(self.document.ended([next(self.anchors)]))
        if piece.spot or piece.hunk.start in safe:
            self.done.append(anchor)
        elif earlier.spot or earlier.hunk.end in safe:
            self.done.insert(after_it, anchor)
        else:
            raise _collision(earlier.owners, piece.owners)
