"""Headless Chromium, driven over its DevTools pipe."""

import base64
import contextlib
import itertools
import json
import os
import select
import shutil
import socket
import subprocess

import lab

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync "
         "--disable-component-update --hide-scrollbars --remote-debugging-pipe").split()
PATIENCE = 120


def program():
    """Not Ubuntu's chromium-browser: a snap cannot read the tests' folders."""
    found = filter(None, map(shutil.which, [os.environ.get("CHROMIUM", "chromium"), "google-chrome"]))
    usable = [path for path in found if not path.startswith("/snap/")]
    return usable[0] if usable else lab.missing("Chromium (set CHROMIUM)")


class Browser:
    def __init__(self, pipe):
        self.pipe, self.unread, self.events, self.numbers, self.session = pipe, b"", [], itertools.count(1), {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in "Page", "Log", "Network", "Runtime":
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.pipe], [], [], PATIENCE)[0], "Chromium does not answer"
            chunk = self.pipe.recv(1 << 20)
            assert chunk, "Chromium has ended"
            self.unread += chunk
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        number = next(self.numbers)
        request = {"id": number, "method": method, "params": params, **self.session}
        self.pipe.sendall(json.dumps(request).encode() + b"\0")
        while (answer := self.receive()).get("id") != number:
            pass
        assert "result" in answer, answer
        return answer["result"]

    def seen(self, method):
        """The events of that kind since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def await_page(self):
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def open(self, place, width=1440, scheme="light"):
        """`place` is a Path or a URL."""
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        assert "errorText" not in self.call("Page.navigate", url=place if isinstance(place, str) else place.as_uri())
        self.await_page()

    def evaluate(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def click(self, selector, text):
        self.events.clear()
        self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                      f".find(e => e.textContent.includes({json.dumps(text)})).click()")
        self.await_page()

    def press(self, key, ctrl=False):
        """As the keyboard does, so that the browser's own handling runs too."""
        code = {"Tab": 9, "Enter": 13, "Escape": 27}.get(key) or ord(key.upper())
        text = "\r" if key == "Enter" else key if len(key) == 1 else ""
        for kind in "keyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text * (kind == "keyDown" and not ctrl),
                      windowsVirtualKeyCode=code, modifiers=2 * ctrl)

    def type(self, text, selector=None):
        """Into the element with the focus, or in place of what another holds."""
        if selector:
            self.evaluate(f"(e => (e.focus(), e.select()))(document.querySelector({json.dumps(selector)}))")
        self.call("Input.insertText", text=text)

    def enter(self, ctrl=False):
        """Presses Enter, which must lead to a page."""
        self.events.clear()
        self.press("Enter", ctrl)
        self.await_page()

    def focused(self, expression="e.textContent"):
        return self.evaluate(f"(e => {expression})(document.activeElement)")

    @property
    def address(self):
        return self.evaluate("location.pathname + location.search")

    def complaints(self):
        """What the console shows of this page: a policy's violations, scripts' errors and failed requests."""
        self.evaluate("0")  # whatever came before its answer has then been read
        logged = [event["entry"] for event in self.seen("Log.entryAdded") if event["entry"]["level"] != "verbose"]
        return logged + self.seen("Runtime.exceptionThrown")

    def overflowing(self):
        found = self.each("html, .card", "e.scrollWidth > e.clientWidth + 1 && e.textContent.slice(0, 40)")
        return list(filter(None, found))

    def screenshot(self, path, height=None):
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        clip = size | {"scale": 1, "height": height or size["height"]}
        picture = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(picture["data"]))


@contextlib.contextmanager
def start(profile):
    ours, theirs = socket.socketpair()
    flags = [*FLAGS, f"--user-data-dir={profile}", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    # Chromium reads descriptor 3 and writes descriptor 4.
    with ours, subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4>&0 </dev/null', "sh", program(), *flags], stdin=theirs,
                                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=lab.environment()) as process:
        theirs.close()
        try:
            yield Browser(ours)
            ours.close()  # which asks it to end
            process.wait(PATIENCE)
        finally:
            process.kill()
