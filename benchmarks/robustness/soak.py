"""Mixed reads and writes from many clients, against a server of its own: `python -m benchmarks.robustness.soak`.

Each client owns a few keys and remembers what it has been told of them, so it can check every answer.
The run fails on a wrong answer, on any 5xx but a 503 with Retry-After, and on memory that keeps growing.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path

import httpx
import psutil

from tests.app.http.calls import TOKEN, bearer, jpeg, upload
from tests.photos import NAMES
from tests.running import serving

KEYS_A_CLIENT = 8
VIEWS_A_PHOTO = 30
# The last quarter's memory may be this much above the second's. The first goes to warming up.
MOST_GROWTH = 1.1


@dataclass(frozen=True)
class Product:
    id: int
    content: bytes
    label: str


class Busy(Exception):
    """The stated 503, after which nothing has changed."""


class Client:
    def __init__(self, number: int, http: httpx.Client) -> None:
        self.number, self.http = number, http
        self.chance = random.Random(number)
        self.products: dict[str, Product] = {}
        self.counts: Counter[str] = Counter()
        self.faults: list[str] = []

    def run(self, deadline: float) -> None:
        steps = {
            self.put: 4,
            self.relabel: 2,
            self.delete: 1,
            self.search: 4,
            self.browse: 2,
            self.fetch: 3,
            self.analyze: 1,
        }
        while time.monotonic() < deadline:
            (step,) = self.chance.choices(list(steps), list(steps.values()))
            try:
                step(f"{self.number}/{self.chance.randrange(KEYS_A_CLIENT)}")
                self.counts[step.__name__] += 1
            except Busy:
                self.counts["busy"] += 1
                time.sleep(1)
            except (AssertionError, httpx.TransportError) as fault:
                self.faults.append(f"client {self.number}, {step.__name__}: {fault!r}")
                return  # what it remembers can no longer be trusted

    def put(self, key: str) -> None:
        label, content = self._picture()
        fields = {
            "label": label,
            "lat": NAMES.index(label),
            "lon": 1,
            "metadata": json.dumps({"owner": self.number}),
        }
        before = self.products.get(key)
        answer = self._send(
            "PUT", f"external/{key}", 200 if before else 201, files=upload(content), data=fields
        )
        self.products[key] = Product(before.id if before else answer.json()["id"], content, label)
        self._check_some([answer.json()])

    def relabel(self, key: str) -> None:
        label = self.chance.choice(NAMES)
        self._send("PATCH", f"external/{key}", self._if_there(key, 200), json={"label": label})
        if key in self.products:
            self.products[key] = replace(self.products[key], label=label)

    def delete(self, key: str) -> None:
        self._send("DELETE", f"external/{key}", self._if_there(key, 204))
        self.products.pop(key, None)

    def search(self, key: str) -> None:
        content = self.products[key].content if key in self.products else self._picture()[1]
        answer = self._send("POST", f"search?where=owner:{self.number}", 200, files=upload(content))
        results = answer.json()["results"]
        self._check_all(results)
        if key in self.products:
            first = self.products[results[0]["external_id"]]
            assert first.content == content, f"{key} was not its own best match"

    def analyze(self, key: str) -> None:
        answer = self._send("POST", "analyze?k=50", 200, files=upload(self._picture()[1]))
        self._check_some(answer.json()["search"]["results"])

    def browse(self, key: str) -> None:
        self._check_all(self._send("GET", f"images?where=owner:{self.number}", 200).json()["images"])

    def fetch(self, key: str) -> None:
        answer = self._send("GET", f"external/{key}", self._if_there(key, 200))
        if product := self.products.get(key):
            self._check_some([answer.json()])
            self._send("GET", f"images/{product.id}/thumbnail", 200)
            assert self._send("GET", f"images/{product.id}/file", 200).content == product.content, (
                "other bytes"
            )

    def _check_some(self, images: list[dict]) -> None:
        assert len({image["id"] for image in images}) == len(images), "an image came twice"
        for image in images:
            if image["metadata"]["owner"] == str(self.number):
                own = self.products.get(image["external_id"])
                told = image["id"], image["bytes"], image["label"]
                assert own and told == (own.id, len(own.content), own.label), f"out of date: {image}"

    def _check_all(self, images: list[dict]) -> None:
        keys = {image["external_id"] for image in images}
        assert keys == self.products.keys(), f"{sorted(keys)} in place of {sorted(self.products)}"
        self._check_some(images)

    def _picture(self) -> tuple[str, bytes]:
        name = self.chance.choice(NAMES)
        return name, jpeg(name, self.chance.randrange(VIEWS_A_PHOTO))

    def _if_there(self, key: str, status: int) -> int:
        return status if key in self.products else 404

    def _send(self, method: str, route: str, status: int, **body: object) -> httpx.Response:
        response = self.http.request(method, f"/api/{route}", **body)
        if response.status_code == 503 and "retry-after" in response.headers:
            raise Busy
        assert response.status_code == status, (
            f"{method} {route}: {response.status_code} {response.text[:200]}"
        )
        return response


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--clients", type=int, default=32)
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as directory,
        serving("--collection", Path(directory) / "collection", "--token", TOKEN) as server,
        httpx.Client(
            base_url=server.base_url, headers=bearer(), timeout=120, limits=httpx.Limits(keepalive_expiry=2)
        ) as http,
        ThreadPoolExecutor(options.clients) as pool,
    ):
        clients = [Client(number, http) for number in range(options.clients)]
        deadline = time.monotonic() + 60 * options.minutes
        runs, megabytes = [pool.submit(client.run, deadline) for client in clients], []
        while wait(runs, timeout=1).not_done:
            megabytes.append(psutil.Process(server.process.pid).memory_info().rss / 1e6)
        for run in runs:
            run.result()
        faults = [fault for client in clients for fault in client.faults]
        faults += [
            f"in the log: {line}" for line in server.log().splitlines() if "Error" in line or "failed" in line
        ]

    quarters = [
        statistics.median(megabytes[len(megabytes) * part // 4 : len(megabytes) * (part + 1) // 4] or [0])
        for part in range(4)
    ]
    if quarters[3] > MOST_GROWTH * quarters[1]:
        faults.append("the server's memory kept growing")
    counts = sum((client.counts for client in clients), Counter())
    print("Steps:", ", ".join(f"{count:,} {name}" for name, count in counts.most_common()))
    print("The server's memory, by quarter:", ", ".join(f"{each:.0f} MB" for each in quarters))
    print(*faults[:20] or ["No wrong answer and no fault."], sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
