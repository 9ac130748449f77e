"""Work on several cores, up to a deadline. The engines let go of Python's lock, so threads do."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from time import monotonic
from typing import TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from fsbench.interrupts import POLL_SECONDS, Background

Result = TypeVar("Result")


def results_by(
    deadline: float, calls: Sequence[Callable[[], Result]], jobs: int, progress: bool
) -> dict[int, Result]:
    """By their place, the results of the calls that end in time. They start in their order."""
    waiting, results = deque(enumerate(calls)), {}
    running: dict[Future[Result], tuple[int, Background]] = {}
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        bar = stack.enter_context(
            tqdm(total=len(calls), unit="split", disable=not progress, leave=False)
        )
        idle = [
            stack.enter_context(closing(Background(0.05))) for _ in range(min(jobs, len(calls)))
        ]
        while (waiting or running) and (left := deadline - monotonic()) > 0:
            while waiting and idle:
                (place, call), thread = waiting.popleft(), idle.pop()
                running[thread.submit(call)] = place, thread
            for future in wait(running, min(left, POLL_SECONDS), FIRST_COMPLETED).done:
                place, thread = running.pop(future)
                results[place] = future.result()
                idle.append(thread)
                bar.update()
    return results
