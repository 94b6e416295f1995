import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from starlette.requests import ClientDisconnect, Request

from imgsom.server.http.lanes import Lane, current_request


def test_a_full_lane_holds_up_no_other_and_drops_those_who_gave_up():
    slow, other, release = Lane("slow", 1), Lane("other", 1), threading.Event()

    async def ask(message):
        async def receive():
            return {"type": message}

        current_request.set(Request({"type": "http", "method": "GET"}, receive))
        return await slow.run(release.wait, 30)

    async def main():
        messages = "http.request", "http.disconnect", "http.request"
        asking = asyncio.gather(*map(ask, messages), return_exceptions=True)
        await asyncio.sleep(0)
        await other.run(release.set)
        return await asking

    with ThreadPoolExecutor(1) as thread:  # Playwright leaves a loop running in the main one
        first, left, patient = thread.submit(asyncio.run, main()).result()
    assert first is patient is True and isinstance(left, ClientDisconnect)
