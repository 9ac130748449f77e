"""What runs in a worker, be it a thread, a local process or part of a cluster."""

import pickle
import threading
from typing import cast

from fsbench.experiment.planning.plan import Plan, SearchTask
from fsbench.experiment.store.records import Record
from fsbench.experiment.workers.split import SplitRunner
from fsbench.interrupts import thread_pools
from fsbench.selectors.plugins import describe

_plans: dict[str, Plan | bytes] = {}
_thread = threading.local()


def install(study: str, plan: Plan | bytes) -> None:
    """Receive a study's plan, once, so that a task is only a few numbers."""
    _plans[study] = plan


def uninstall(study: str) -> None:
    _plans.pop(study, None)


def perform(study: str, tasks: list[SearchTask]) -> list[list[Record] | str]:
    return [_perform(study, task) for task in tasks]


def _perform(study: str, task: SearchTask) -> list[Record] | str:
    """The task's records, or what went wrong."""
    try:
        if isinstance(plan := _plans[study], bytes):  # Here, so that a missing module is reported.
            plan = _plans[study] = cast(Plan, pickle.loads(plan))
        key = study, plan.split_key(task)
        with thread_pools().limit(limits=1):  # Each worker gets one core.
            if getattr(_thread, "key", None) != key:
                _thread.key = _thread.split = None  # Free one split before making the next.
                _thread.split, _thread.key = SplitRunner(plan, task), key
            records: list[Record] = _thread.split.run(task)
            return records
    except (Exception, SystemExit) as error:
        return describe(error)
