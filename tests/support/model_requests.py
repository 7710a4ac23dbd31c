"""Short ways to put requests to a model in tests."""

import asyncio

from stridelab.models.pool import ModelPool
from stridelab.models.protocol import Request, system, user
from stridelab.models.retry import Patience

QUICK = Patience(timeout=30, first_wait=0.001, longest_wait=0.005)


def request(text="Your move?", **settings):
    return Request(**{"messages": (system("Rules."), user(text))} | settings)


def ask(name, url, asked=None, **options):
    model = ModelPool(**{"patience": QUICK} | options).get(name, url)
    return asyncio.run(model.complete(asked or request()))


def ask_many(model, count, concurrency, **settings):
    """The reply to each of `count` different requests, or the error that it raised."""

    async def all_of_them():
        slots = asyncio.Semaphore(concurrency)

        async def one(number):
            async with slots:
                return await model.complete(request(f"Move {number}?", seed=number, **settings))

        return await asyncio.gather(*map(one, range(count)), return_exceptions=True)

    return asyncio.run(all_of_them())
