"""Just enough of a language client to drive clangd, for tests and benchmarks."""

import json
import queue
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = Any
# In seconds, and only so that a hung server is an error.
PATIENCE = 300


class Client:
    def __init__(self, program: Path, folder: Path, encoding: str = "utf-16") -> None:
        self.server = subprocess.Popen(
            [program, "--background-index=false", "--log=error"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.server.stdin and self.server.stdout
        self.to_server, self.from_server = self.server.stdin, self.server.stdout
        self.inbox: queue.Queue[Json] = queue.Queue()
        self.serial = 0
        threading.Thread(target=self._read, daemon=True).start()
        text_document = {
            "publishDiagnostics": {"relatedInformation": True},
            "codeAction": {"codeActionLiteralSupport": {}},
        }
        self.request(
            "initialize",
            rootUri=folder.as_uri(),
            capabilities={
                "textDocument": text_document,
                "general": {"positionEncodings": [encoding]},
            },
        )

    def _read(self) -> None:
        while header := self.from_server.readline():
            self.from_server.readline()
            length = int(header.partition(b":")[2])
            self.inbox.put(json.loads(self.from_server.read(length)))
        self.inbox.put(None)

    def _send(self, **message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.to_server.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.to_server.flush()

    def _await(self, wanted: Callable[[Json], bool]) -> Json:
        while message := self.inbox.get(timeout=PATIENCE):
            if wanted(message):
                return message
        raise ChildProcessError(f"the server exited with {self.server.wait()}")

    def request(self, method: str, **params: Json) -> Json:
        self.serial += 1
        self._send(id=self.serial, method=method, params=params)
        return self._await(lambda m: m.get("id") == self.serial)["result"]

    def ask_at(self, method: str, path: Path, line: int, character: int) -> Json:
        """A request about a position, which is counted from 0."""
        return self.request(
            f"textDocument/{method}",
            textDocument={"uri": path.as_uri()},
            position={"line": line, "character": character},
        )

    def _update(self, method: str, path: Path, document: Json, **params: Json) -> Json:
        self.serial += 1
        version = {"uri": path.as_uri(), "version": self.serial}
        params["textDocument"] = {**version, **document}
        self._send(method=f"textDocument/{method}", params=params)
        published = self._await(
            lambda m: version.items() <= m.get("params", {}).items()
        )
        return published["params"]["diagnostics"]

    def open(self, path: Path) -> Json:
        """Returns the file's diagnostics."""
        text = path.read_text(errors="replace")
        return self._update("didOpen", path, {"text": text, "languageId": ""})

    def change(self, path: Path, text: str, headers_too: bool = True) -> Json:
        """Returns the diagnostics of the unsaved text."""
        changes = [{"text": text}]
        return self._update(
            "didChange",
            path,
            {},
            contentChanges=changes,
            wantDiagnostics=True,
            forceRebuild=headers_too,
        )

    def actions(self, path: Path, diagnostic: Json) -> Json:
        """The code actions that mend a diagnostic."""
        return self.request(
            "textDocument/codeAction",
            textDocument={"uri": path.as_uri()},
            range=diagnostic["range"],
            context={"diagnostics": [diagnostic], "only": ["quickfix"]},
        )

    def close(self) -> None:
        self.request("shutdown")
        self._send(method="exit")
        self.to_server.close()
        if status := self.server.wait(PATIENCE):
            raise ChildProcessError(f"the server exited with {status}")


def apply_edits(text: str, edits: Json) -> str:
    lines = text.splitlines(keepends=True)

    def offset(position: dict[str, int]) -> int:
        return sum(map(len, lines[: position["line"]])) + position["character"]

    for edit in sorted(edits, key=lambda e: -offset(e["range"]["start"])):
        start, end = offset(edit["range"]["start"]), offset(edit["range"]["end"])
        text = text[:start] + edit["newText"] + text[end:]
    return text


def apply_action(text: str, path: Path, action: Json) -> str:
    return apply_edits(text, action["edit"]["changes"][path.as_uri()])
