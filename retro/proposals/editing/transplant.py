"""Make a change again on text that has moved on. Unlike git, this lets changes be neighbours."""

from retro.core.markdown import LIST_MARKER
from retro.proposals.editing.document import Document, Hunk, Lines, Misfit, differences, shared_ends


def transplant(old: Document, new: Document, onto: Document) -> list[Hunk]:
    """What turned `old` into `new`, as hunks of `onto`."""
    before, after, current = (_like(onto, version) for version in (old, new, onto))
    theirs = differences(before, current)
    moved = (_moved(hunk, theirs) for hunk in differences(before, after) if hunk not in theirs)
    return [hunk for found in moved for hunk in found]


def _like(model: Document, version: Document) -> Lines:
    if version.newline == model.newline:
        return version.lines
    return model.ended(line.removesuffix("\n").removesuffix("\r") for line in version.lines)


def _moved(ours: Hunk, theirs: list[Hunk]) -> list[Hunk]:
    shift = sum(len(other.lines) - (other.end - other.start) for other in theirs if other.end <= ours.start)
    if ours.start == ours.end:
        return [_inserted(ours, theirs, ours.start + shift)]
    inside = [other for other in theirs if other.start < ours.end and ours.start < other.end]
    if not inside:
        return [Hunk(ours.start + shift, ours.end + shift, ours.lines)]
    if any(other.start != other.end for other in inside):
        raise Misfit("the same lines were changed again since")
    # Lines were only added in between: they stay, and ours are changed around them.
    cut = inside[0].start
    return [*_moved(Hunk(ours.start, cut, ours.lines), theirs), *_moved(Hunk(cut, ours.end, ()), theirs)]


def _inserted(ours: Hunk, theirs: list[Hunk], gap: int) -> Hunk:
    for other in theirs:
        if other.start < ours.start < other.end:
            gap += other.start + len(other.lines) - ours.start
            return Hunk(gap, gap, ours.lines)
        if other.start == other.end == ours.start:
            return _after_twin(ours.lines, other.lines, gap)
    return Hunk(gap, gap, ours.lines)


def _after_twin(ours: Lines, theirs: Lines, gap: int) -> Hunk:
    """Both added lines at one place. A heading that both brought is written once."""
    head, tail = shared_ends(ours, theirs)
    if not any(line.startswith("#") for line in ours[:head]) and not LIST_MARKER.match("".join(ours[head:])):
        return Hunk(gap, gap, ours)
    own = ours[head : len(ours) - tail]
    if own and head and not ours[head - 1].strip() and not LIST_MARKER.match(own[0]):
        own = (ours[head - 1], *own)
    return Hunk(gap - tail, gap - tail, own)
