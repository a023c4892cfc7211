"""Ways to count chances in a session's commands. For each they yield the mistaken step, or None."""

from collections.abc import Callable, Iterator, Sequence

from retro.extract.traces.trace import Step
from retro.memory.checks.check import Shape, covers

Count = Callable[[Sequence[Step]], Iterator[Step | None]]


def in_order(first: Shape, then: Shape, steps: Sequence[Step]) -> Iterator[Step | None]:
    """Each `then` is a chance, missed unless `first` ran since the last edit."""
    prepared = False
    for step in steps:
        prepared = covers(first, step.shape) or (prepared and not step.after_edit)
        if covers(then, step.shape):
            yield None if prepared else step


def either(wrong: Shape, right: Shape, steps: Sequence[Step]) -> Iterator[Step | None]:
    """Each of the two is a chance. What follows a wrong one's setback is the same chance, taken again."""
    # The fix may be the failing command with one more flag.
    right_is_narrower = covers(wrong, right)
    retrying = False
    for step in steps:
        is_right = covers(right, step.shape)
        if covers(wrong, step.shape) and not (is_right and right_is_narrower):
            yield step
            retrying = step.setback
        elif is_right:
            if not retrying:
                yield None
            retrying = False


def once_a_session(wrong: Shape, steps: Sequence[Step]) -> Iterator[Step | None]:
    if steps:
        yield next((step for step in steps if covers(wrong, step.shape)), None)
