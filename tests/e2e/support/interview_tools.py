"""The eight interview languages, and clients for streams and sessions."""

import itertools
import json

from support.harness import SLOWNESS
from support.language_programs import C_HEADERS

LANGUAGES = ("python", "nodejs", "typescript", "bash", "java", "c", "cpp", "go")
FRAMES = {
    "c": C_HEADERS + "#include <unistd.h>\nint main(void) { BODY }",
    "cpp": "#include <fstream>\n#include <iostream>\n#include <unistd.h>\nint main() { BODY }",
    "java": "import java.nio.file.*;\n"
            "public class Main { public static void main(String[] args) throws Exception { BODY } }",
    "go": 'package main\nimport ("fmt"; "os"; "time")\n'
          "func main() { _, _, _ = fmt.Sprint, os.Args, time.Now; BODY }",
}


def programs(**bodies):
    bodies.setdefault("typescript", bodies["nodejs"])
    return {name: FRAMES.get(name, "BODY").replace("BODY", body) for name, body in bodies.items()}


def events(reply):
    """Each (name, data) of a stream, as it arrives. A character that was split fails to decode."""
    assert reply.status_code == 200, reply.text
    assert reply.headers["Content-Type"].startswith("text/event-stream")
    pending = bytearray()
    for chunk in reply.iter_content(None):
        pending += chunk
        if b"\n" not in chunk:
            continue
        *blocks, pending = pending.split(b"\n\n")
        for block in blocks:
            if not block.startswith(b":"):
                name, data = block.decode().split("\n")
                yield name.removeprefix("event: "), json.loads(data.removeprefix("data: "))
    assert not pending


def stream(client, code, **fields):
    return client.post("/v1/execute/stream", {"code": code, **fields}, stream=True)


def gather(remaining, stdout=""):
    """The result, which must come last, and be what the events before it add up to."""
    *output, (last, result) = remaining
    texts = {name: "".join(data["text"] for each, data in output if each == name) for name in ("stdout", "stderr")}
    assert last == "result" and {name for name, _ in output} <= set(texts)
    assert (stdout + texts["stdout"], texts["stderr"]) == (result["stdout"], result["stderr"])
    return result


def joined(output):
    """(name, text) for each run of events of one name."""
    return [(name, "".join(data["text"] for _, data in run))
            for name, run in itertools.groupby(output, lambda event: event[0])]


def turns(client, code, **fields):
    """The output of an ordered stream, by turns."""
    received = list(events(stream(client, code, ordered=True, timeout=60, **fields)))
    gather(received)
    return joined(received[:-1])


class Session:
    def __init__(self, client, route="/v1/sessions", **fields):
        reply = client.post(route, fields)
        assert reply.status_code == 201, reply.text
        self.client, self.opened = client, reply.json()
        self.id = self.opened["id"]
        self.path = f"/v1/sessions/{self.id}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        assert self.end().json() == {"id": self.id, "status": "ended", "cleanup_status": "done"}

    def end(self):
        return self.client.request("DELETE", self.path)

    def post(self, code, **fields):
        return self.client.post(self.path + "/execute", {"code": code, **fields}, timeout=120 * SLOWNESS)

    def execute(self, code, **fields):
        reply = self.post(code, **fields)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def output(self, code, **fields):
        """The stdout of a call that must succeed, and lose nothing."""
        reply = self.execute(code, **fields)
        assert (reply["status"], reply["state_reset"]) == ("completed", False), reply
        return reply["stdout"]

    def install(self, *packages, **fields):
        return self.client.post(self.path + "/install", {"packages": packages, **fields}, timeout=300 * SLOWNESS)

    def fork(self, **fields):
        return Session(self.client, self.path + "/fork", **fields)

    def files(self, **query):
        return self.client.get(self.path + "/files", params=query).json()

    def remove(self, name):
        return self.client.request("DELETE", f"{self.path}/files/{name}")

    def put(self, name, data):
        return self.client.request("PUT", f"{self.path}/files/{name}", data=data)

    def get(self, name):
        return self.client.get(f"{self.path}/files/{name}")
