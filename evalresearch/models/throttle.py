"""How many calls one provider is sent at once."""

import asyncio

# A refusal takes one place away and ten replies win it back. So the limit settles where about
# one call in eleven is refused, and stray refusals, which halving would punish, cost nothing.
_GAIN_PER_REPLY = 0.1


class Throttle:
    """An async context manager that admits calls in the order of their arrival."""

    def __init__(self, most: int) -> None:
        self._most = self._places = most
        self._limit = float(most)
        self._free = asyncio.Semaphore(most)

    def slow_down(self) -> None:
        self._limit = max(1.0, self._limit - 1)

    def speed_up(self) -> None:
        self._limit = min(self._most, self._limit + _GAIN_PER_REPLY)

    async def __aenter__(self) -> None:
        await self._free.acquire()

    async def __aexit__(self, *_: object) -> None:
        self._places -= 1
        while self._places < int(self._limit):
            self._places += 1
            self._free.release()
