"""Which limits a run's settings put on each model."""

import asyncio

import pytest

from stridelab.models.limits import Limits, Spend
from stridelab.runs.settings import Settings


@pytest.mark.parametrize(
    ("model", "admitted"), [("openai:faster", 3), ("openai:narrow", 2), ("openai:adviser", 2)]
)
def test_the_common_rate_holds_for_any_model_without_its_own(model, admitted):
    limits = {
        "openai:faster": Limits(requests_per_minute=3),
        "openai:narrow": Limits(concurrency=4),
    }
    limiter = Settings(requests_per_minute=2, limits=limits).limiter(Spend(), lambda wait: None)

    async def admitted_at_once():
        asking = [asyncio.create_task(limiter.acquire(model, Spend(requests=1))) for _ in range(5)]
        await asyncio.sleep(0)
        return sum(task.done() for task in asking)

    assert asyncio.run(admitted_at_once()) == admitted
