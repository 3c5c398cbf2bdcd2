"""What each method of a client does, apart from how it waits.

A call is a generator. It yields a request and is sent the response, or yields a number of seconds to sleep. If no
response comes, Transient is raised in it. So the plain client and the async one cannot differ in what they retry.
"""
import collections
import json
import logging
import math
import time
import urllib.parse
import uuid
from typing import Any, Dict, Generator, Iterable, List, Mapping, NamedTuple, Optional, TypeVar, Union

from . import shared
from .replies import Execution, Judgement, Reward, Submission
from .shared import ProctorError, Transient

# `execute` sends nothing while it queues and runs.
LONGEST_SILENCE_SECONDS = 3600
POLL_SECONDS = 50
log = logging.getLogger(__package__)


class Refused(ProctorError):
    """The server will not do this, however often it is asked."""

    def __init__(self, status: int, code: str, detail: Any) -> None:
        super().__init__(status, code, detail)
        self.status, self.code, self.detail = status, code, detail

    def __str__(self) -> str:
        return f"HTTP {self.status}, {self.code}: {self.detail}"


class Request(NamedTuple):
    method: str
    path: str
    headers: Dict[str, str]
    body: bytes
    silence_seconds: float


class Response(NamedTuple):
    status: int
    body: bytes


class Reply(NamedTuple):
    status: int
    value: Any


T = TypeVar("T")
Call = Generator[Union[Request, float], Any, T]


def read_reply(response: Response) -> Reply:
    status, text = response.status, response.body.decode(errors="replace").strip()
    try:
        value = json.loads(text)
    except ValueError:
        if status < 300:
            raise Transient("the reply was cut short") from None
        value = text[:2000]
    fields = value if isinstance(value, dict) else {}
    code = fields.get("code") or ("invalid_body" if status == 422 else "error")
    # A reply that was kept alive has the status 200, even if the request then failed.
    if status < 300 and fields.keys() >= {"code", "detail"}:
        raise Transient(f"{code}: {fields['detail']}")
    if status in shared.RETRIED_STATUSES and code not in ("quota_exceeded", "runtime_unavailable"):
        raise Transient(f"HTTP {status}: {text[:2000]}")
    if status >= 300:
        raise Refused(status, code, fields.get("detail", value))
    for warning in fields.get("warnings", ()):
        log.warning("%s", warning)
    return Reply(status, value)


def item_json(item: Any) -> str:
    """As text, ground truth is free of the limits on a request's nesting and containers."""
    if isinstance(item, Mapping) and not isinstance(item.get("ground_truth"), (str, type(None))):
        item = {**item, "ground_truth": shared.to_json(item["ground_truth"])}
    return shared.to_json(item)


def is_fault(reply: Dict[str, Any]) -> bool:
    return "sandbox_error" in (reply.get("status"), reply.get("verdict"))


def may_pass(result: Reward) -> bool:
    return result["verdict"] == "sandbox_error" and result.get("code") != "runtime_unavailable"


class Calls:
    def __init__(self, url: Optional[str], key: Optional[str], attempts: int, retry_seconds: float,
                 durable: bool) -> None:
        address, self.headers = shared.endpoint(url, key)
        self.address = urllib.parse.urlsplit(address.removesuffix("judge"))
        if self.address.scheme not in ("http", "https") or not self.address.hostname:
            raise ValueError("the server's URL must start with http:// or https://")
        self.attempts, self.retry_seconds, self.durable = max(attempts, 1), retry_seconds, durable

    def send(self, method: str, route: str, body: str = "", *, idempotency_key: Optional[str] = None,
             silence_seconds: float = shared.SILENCE_SECONDS, runs_code: bool = False) -> Call[Reply]:
        """Every try has the same key, so an episode or a submission whose reply was lost is not started again."""
        headers = {**self.headers, "Idempotency-Key": idempotency_key or uuid.uuid4().hex}
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise ValueError("an idempotency key must be printable ASCII")
        request = Request(method, self.address.path + urllib.parse.quote(route.lstrip("/"), safe="/?&=%"),
                          headers, body.encode(), silence_seconds)
        for attempt in range(self.attempts):
            if attempt:
                yield shared.pause_seconds(self.retry_seconds, attempt - 1)
            try:
                reply = read_reply((yield request))
                if not runs_code or not is_fault(reply.value):
                    return reply
                last = f"sandbox_error: {shared.message_of(reply.value)}"
            except Transient as error:
                last = str(error)
        raise ProctorError(f"{self.address.geturl()}{route} failed {self.attempts} times; the last was {last}")

    def request(self, method: str, route: str, body: Any) -> Call[Any]:
        text = "" if body is None else shared.to_json(body)
        return (yield from self.send(method, route, text, silence_seconds=LONGEST_SILENCE_SECONDS)).value

    def perform(self, route: str, body: str, silence_seconds: float = shared.SILENCE_SECONDS) -> Call[Any]:
        if not self.durable:
            return (yield from self.send("POST", route, body, runs_code=True, silence_seconds=silence_seconds)).value
        submission = yield from self.queue(route, body, None)
        reply = yield from self.result(submission, None)
        if reply.get("status") == "cancelled":
            raise ProctorError(f"{submission} was cancelled")
        if is_fault(reply):  # The server has tried it again already.
            raise ProctorError(f"{submission} ended in a sandbox_error: {shared.message_of(reply)}")
        return reply

    def execute(self, fields: Dict[str, Any]) -> Call[Execution]:
        execution: Execution = yield from self.perform("execute", shared.to_json(fields), LONGEST_SILENCE_SECONDS)
        return execution

    def judge(self, fields: Dict[str, Any]) -> Call[Judgement]:
        judgement: Judgement = yield from self.perform("judge", shared.to_json(fields))
        return judgement

    def reward_batch(self, head: str, items: List[str]) -> Call[List[Reward]]:
        """Halves what is too large for this server's limits, or for its proxy's."""
        try:
            reply = yield from self.perform("reward", f'{head}"items":[{",".join(items)}]}}')
            results: List[Reward] = reply["results"]
            return results
        except Refused as error:
            if not shared.is_too_large(error.status, json.dumps(error.detail)):
                raise
            if len(items) == 1:
                return [Reward(id=None, score=None, verdict="refused", passed=None, total=None, code=error.code,
                               message=str(error))]
        first = yield from self.reward_batch(head, items[:len(items) // 2])
        return first + (yield from self.reward_batch(head, items[len(items) // 2:]))

    def reward(self, items: Iterable[Mapping[str, Any]], defaults: Dict[str, Any]) -> Call[List[Reward]]:
        """Sends again only the items that failed by the server's fault, since the others have been charged."""
        head = item_json(defaults)[:-1] + ("," if defaults else "")
        texts = [item_json(item) for item in items]
        # Within a request, equal items are judged once and recorded each. Side by side, they seldom fall into two.
        pending = list(collections.Counter(texts).elements())
        results: Dict[str, Reward] = {}
        for attempt in range(self.attempts):
            if attempt and pending:
                yield shared.pause_seconds(self.retry_seconds, attempt - 1)
            for batch in shared.batches(pending):
                results.update(zip(batch, (yield from self.reward_batch(head, batch))))
            pending = [text for text in pending if may_pass(results[text])]
        return [results[text].copy() for text in texts]

    def queue(self, route: str, body: str, idempotency_key: Optional[str]) -> Call[str]:
        deferred = body[:-1] + ("," if body != "{}" else "") + '"async":true}'
        return str((yield from self.send("POST", route, deferred, idempotency_key=idempotency_key)).value["id"])

    def submit(self, route: str, fields: Dict[str, Any], idempotency_key: Optional[str]) -> Call[str]:
        return self.queue(route, shared.to_json(fields), idempotency_key)

    def result(self, submission: str, timeout: Optional[float]) -> Call[Dict[str, Any]]:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            started = time.monotonic()
            wait = max(0, min(POLL_SECONDS, deadline - started))
            reply = yield from self.send("GET", f"executions/{submission}/result?wait={wait:.3f}")
            if reply.status != 202:
                return dict(reply.value)
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{submission} is still {reply.value['status']}")
            # A server that is stopping, or has too many waiting, answers at once.
            yield max(0.0, min(started + 1, deadline) - time.monotonic())

    def cancel(self, submission: str) -> Call[Submission]:
        cancelled: Submission = (yield from self.send("POST", f"executions/{submission}/cancel")).value
        return cancelled
