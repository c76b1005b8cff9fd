"""Running a plan's variants on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from adaline.design import Design
from adaline.errors import InputError
from adaline.planning import Plan

WAIT_SECONDS = 10


@contextmanager
def cluster_map(
    address: str, function: Callable[[Plan, Design], Any], plan: Plan
) -> Iterator[Callable[[Sequence[Design]], Iterator[Any]]]:
    """Yield a call that gives `function(plan, design)` for each design, in order."""
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: install this package's extra [cluster]") from None
    try:
        client = distributed.Client(address, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {address!r}: "
            "start `dask scheduler`, and give the address that it prints"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"the cluster has no worker: start `dask worker {address}`") from None
        # A task, because scattered data would be lost with the worker that holds it.
        shared = client.submit(_same, plan, pure=False)

        def results(designs: Sequence[Design]) -> Iterator[Any]:
            futures = [client.submit(function, shared, design, pure=False) for design in designs]
            try:
                yield from (future.result() for future in futures)
            except (distributed.KilledWorker, distributed.CancelledError, ImportError) as error:
                raise InputError(
                    f"the cluster gave up ({type(error).__name__}): check that it is still "
                    "running, with this version of adaline-hdl on the scheduler and every worker"
                ) from None

        yield results


def _same(plan: Plan) -> Plan:
    return plan
