"""Just enough of a language client to drive clangd."""

import json
import queue
import subprocess
import threading

# Only so that a hung server fails the test.
PATIENCE = 300


class Client:
    def __init__(self, program, folder):
        self.server = subprocess.Popen(
            [program, "--background-index=false", "--log=error"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.inbox = queue.Queue()
        self.serial = 0
        threading.Thread(target=self._read, daemon=True).start()
        text_document = {
            "publishDiagnostics": {"relatedInformation": True},
            "codeAction": {"codeActionLiteralSupport": {}},
        }
        self.request(
            "initialize",
            rootUri=folder.as_uri(),
            capabilities={"textDocument": text_document},
        )

    def _read(self):
        while header := self.server.stdout.readline():
            self.server.stdout.readline()
            length = int(header.partition(b":")[2])
            self.inbox.put(json.loads(self.server.stdout.read(length)))
        self.inbox.put(None)

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def _await(self, wanted):
        while message := self.inbox.get(timeout=PATIENCE):
            if wanted(message):
                return message
        raise AssertionError(f"the server exited with {self.server.wait()}")

    def request(self, method, **params):
        self.serial += 1
        self._send(id=self.serial, method=method, params=params)
        return self._await(lambda m: m.get("id") == self.serial)["result"]

    def _update(self, method, path, document, **params):
        self.serial += 1
        version = {"uri": path.as_uri(), "version": self.serial}
        params["textDocument"] = {**version, **document}
        self._send(method=f"textDocument/{method}", params=params)
        published = self._await(
            lambda m: version.items() <= m.get("params", {}).items()
        )
        return published["params"]["diagnostics"]

    def open(self, path):
        """Returns the file's diagnostics."""
        return self._update(
            "didOpen", path, {"text": path.read_text(), "languageId": ""}
        )

    def change(self, path, text):
        """Returns the diagnostics of the unsaved text."""
        changes = [{"text": text}]
        return self._update(
            "didChange", path, {}, contentChanges=changes, forceRebuild=True
        )

    def quick_fixes(self, path, diagnostic):
        """The edits of each code action that mends a diagnostic."""
        actions = self.request(
            "textDocument/codeAction",
            textDocument={"uri": path.as_uri()},
            range=diagnostic["range"],
            context={"diagnostics": [diagnostic], "only": ["quickfix"]},
        )
        return [action["edit"]["changes"][path.as_uri()] for action in actions]

    def close(self):
        self.request("shutdown")
        self._send(method="exit")
        self.server.stdin.close()
        assert self.server.wait(PATIENCE) == 0


def apply_edits(text, edits):
    lines = text.splitlines(keepends=True)

    def offset(position):
        return sum(map(len, lines[: position["line"]])) + position["character"]

    for edit in sorted(edits, key=lambda e: -offset(e["range"]["start"])):
        start, end = offset(edit["range"]["start"]), offset(edit["range"]["end"])
        text = text[:start] + edit["newText"] + text[end:]
    return text
