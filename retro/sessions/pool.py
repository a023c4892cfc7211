"""Work through many logs on every core, in order, with few results held at a time."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from retro.core.errors import RetroError
from retro.core.records.session import SessionRef
from retro.core.records.user import Progress

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

BYTES_PER_WORKER = 64 << 20  # with less to read, starting a process costs more than it saves
BYTES_PER_BATCH = 4 << 20
MOST_WORKERS = 61  # all that Windows allows

T = TypeVar("T")

_job: list[Callable[[SessionRef], Any]] = []  # in a worker


def each(
    job: Callable[[SessionRef], T], refs: Sequence[SessionRef], task: str, progress: Progress
) -> Iterator[T]:
    """`job(ref)` for every ref. The job must be picklable; each worker keeps one copy of it."""
    sizes = [ref.size for ref in refs]
    workers = min(_cores(), sum(sizes) // BYTES_PER_WORKER, len(refs), MOST_WORKERS)
    pool = _start(job, workers) if workers > 1 else None
    results = _pooled(pool, _batches(refs, sizes), 2 * workers) if pool else map(job, refs)
    progress(task, 0, len(refs))
    for done, result in enumerate(results, 1):
        progress(task, done, len(refs))
        yield result


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batches(refs: Sequence[SessionRef], sizes: Sequence[int]) -> Iterator[Sequence[SessionRef]]:
    start = filled = 0
    for end, size in enumerate(sizes, 1):
        filled += size
        if filled >= BYTES_PER_BATCH or end == len(refs):
            yield refs[start:end]
            start, filled = end, 0


def _start(job: Callable[[SessionRef], Any], workers: int) -> "ProcessPoolExecutor | None":
    from concurrent.futures import ProcessPoolExecutor

    try:
        return ProcessPoolExecutor(workers, initializer=_prepare, initargs=(job,))
    except (OSError, NotImplementedError):  # some sandboxes have no semaphores
        return None


def _pooled(
    pool: "ProcessPoolExecutor", batches: Iterator[Sequence[SessionRef]], ahead: int
) -> Iterator[Any]:
    from concurrent.futures import BrokenExecutor

    waiting: deque[Future[list[Any]]] = deque()
    try:
        for batch in batches:
            waiting.append(pool.submit(_run, batch))
            if len(waiting) > ahead:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    except BrokenExecutor:
        hint = "It may have run out of memory; read fewer sessions with --hours or --since."
        raise RetroError("A process that was reading logs died", hint) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare(job: Callable[[SessionRef], Any]) -> None:
    import threading

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    _job.append(job)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """A worker would wait for work for ever after its parent was killed."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run(batch: Sequence[SessionRef]) -> list[Any]:
    return [_job[0](ref) for ref in batch]
