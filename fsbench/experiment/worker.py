"""What runs in a worker, be it a thread, a local process or part of a cluster."""

import pickle
import threading
from contextlib import nullcontext
from typing import cast

from threadpoolctl import threadpool_limits

from fsbench.experiment.plan import Plan, Task
from fsbench.experiment.records import Record
from fsbench.experiment.split import Split
from fsbench.selectors.plugins import describe

_plans: dict[str, Plan | bytes] = {}
_thread = threading.local()


def install(study: str, plan: Plan | bytes) -> None:
    """Receive a study's plan, once, so that a task is only a few numbers."""
    _plans[study] = plan


def uninstall(study: str) -> None:
    _plans.pop(study, None)


def perform(study: str, tasks: list[Task]) -> list[list[Record] | str]:
    return [_perform(study, task) for task in tasks]


def _perform(study: str, task: Task) -> list[Record] | str:
    """The task's records, or what went wrong."""
    try:
        if isinstance(plan := _plans[study], bytes):  # Here, so that a missing module is reported.
            plan = _plans[study] = cast(Plan, pickle.loads(plan))
        ground = study, plan.ground(task)
        classifier = plan.classifiers[plan.manifest.series[task.series].classifier]
        # Each worker gets one core. The fast engines use no thread pool in the first place.
        with nullcontext() if classifier.is_compiled else threadpool_limits(1):
            if getattr(_thread, "ground", None) != ground:
                _thread.ground = _thread.split = None  # Free one split before making the next.
                _thread.split, _thread.ground = Split(plan, task), ground
            records: list[Record] = _thread.split.run(task)
            return records
    except (Exception, SystemExit) as error:
        return describe(error)
