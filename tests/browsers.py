"""Chromium and Firefox behind one small interface.

Playwright drives only its own build of Firefox, so the system's is driven over WebDriver BiDi.
"""

import base64
import json
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
_KEY_CODES = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue007", "ArrowRight": "\ue014"}
_SHIFT = "\ue008"


class Chromium:
    def __init__(self, page):
        self.page, self.trouble = page, []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: self.trouble.append(what))

    def open(self, path):
        self.page.goto(path.as_uri())

    def back(self):
        self.page.go_back()

    def call(self, function, argument=None):
        return self.page.evaluate(function, argument)

    def press(self, *keys):
        for key in keys:
            (self.page.keyboard.press if key in _KEY_CODES else self.page.keyboard.type)(key)

    def shift_tab(self):
        self.page.keyboard.press("Shift+Tab")

    def turn_wheel(self, x, y):
        self.page.mouse.move(x, y)
        self.page.mouse.wheel(0, 120)

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def pdf(self):
        """Printed on A4."""
        return self.page.pdf(format="A4", margin=dict.fromkeys(("left", "right"), "1cm"))


class Firefox:
    def __init__(self, socket):
        self._socket, self._n_sent, self.trouble = socket, 0, []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._n_sent += 1
        self._socket.send(json.dumps({"id": self._n_sent, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(timeout=120))).get("id") != self._n_sent:
            self.trouble.append(message)
        assert message["type"] == "success", message
        return message["result"]

    def open(self, path):
        self._send(
            "browsingContext.navigate", context=self._tab, url=path.as_uri(), wait="complete"
        )

    def back(self):
        self._send("browsingContext.traverseHistory", context=self._tab, delta=-1)

    def call(self, function, argument=None):
        called = f"({function})({json.dumps(argument)})"
        found = self._send(
            "script.evaluate",
            expression=f"Promise.resolve({called}).then((value) => JSON.stringify(value ?? null))",
            target={"context": self._tab},
            awaitPromise=True,
        )
        assert found["type"] == "success", found
        return json.loads(found["result"]["value"])

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._tab, actions=[source])

    def press(self, *keys):
        strokes = [
            {"type": stroke, "value": _KEY_CODES.get(key, key)}
            for key in keys
            for stroke in ("keyDown", "keyUp")
        ]
        self._perform("key", strokes)

    def shift_tab(self):
        keys = (_SHIFT, _KEY_CODES["Tab"])
        down = [{"type": "keyDown", "value": key} for key in keys]
        self._perform("key", down + [{"type": "keyUp", "value": key} for key in keys])

    def turn_wheel(self, x, y):
        self._perform("wheel", [{"type": "scroll", "x": x, "y": y, "deltaX": 0, "deltaY": 120}])

    def resize(self, width, height):
        size = {"width": width, "height": height}
        self._send("browsingContext.setViewport", context=self._tab, viewport=size)

    def pdf(self):
        paper = {"width": 21, "height": 29.7}
        printed = self._send("browsingContext.print", context=self._tab, page=paper)
        return base64.b64decode(printed["data"])


@contextmanager
def chromium(**settings):
    if not CHROMIUM:
        pytest.skip("chromium is not on the PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=quiet)
        yield Chromium(browser.new_page(offline=True, **settings))
        browser.close()


@contextmanager
def firefox(profile, locale="en-US"):
    if not FIREFOX:
        pytest.skip("firefox is not on the PATH")
    client = pytest.importorskip("websockets.sync.client")
    (profile / "user.js").write_text(f'user_pref("intl.accept_languages", "{locale}");')
    command = [FIREFOX, "--headless", "--offline", "--no-remote", "--profile", profile]
    with subprocess.Popen(
        [*command, "--remote-debugging-port=0"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            addresses = (re.search(r"ws://\S+", line) for line in process.stderr)
            address = next(filter(None, addresses))[0]
            with client.connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
