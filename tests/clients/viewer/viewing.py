"""Drives the viewer's page in headless Chromium or Firefox."""

import contextlib
import os
import re
import shutil
import urllib.parse

from selenium import webdriver
from selenium.common import JavascriptException, TimeoutException
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from support import wait_for
from support.languages import need

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]

COLOURS_NEAR = """
const [id, x, y, reach] = arguments;
const side = 2 * reach + 1;
const { data } = document.getElementById(id).getContext("2d")
    .getImageData(x - reach, y - reach, side, side);
const found = new Set();
for (let i = 0; i < data.length; i += 4)
    found.add("#" + [...data.slice(i, i + 3)].map((n) => n.toString(16).padStart(2, "0")).join(""));
return [...found];
"""

# Keeps uncaught errors, and the text of the last frame of each canvas, since a canvas does not.
WATCH = """
if (window.written) return;
window.written = {};
window.faults = [];
addEventListener("error", ({ message }) => faults.push(message));
addEventListener("unhandledrejection", ({ reason }) => faults.push(String(reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));
const { fillText, setTransform } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.setTransform = function (...given) {
    written[this.canvas.id] = [];
    setTransform.apply(this, given);
};
CanvasRenderingContext2D.prototype.fillText = function (...given) {
    written[this.canvas.id]?.push(given[0]);
    fillText.apply(this, given);
};
"""

# Leaving a field has the page drawn again.
REDRAW = 'document.getElementById("speed").dispatchEvent(new Event("blur"))'

TEXTS = """
const texts = [...document.querySelectorAll(arguments[0])].map((one) => one.innerText);
return texts.map((text) => text.split(/\\s+/).join(" ").trim());
"""


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--disable-gpu", "--no-first-run", "--disable-sync", *QUIET]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    return webdriver.Chrome(service=service, options=options)


def start_firefox():
    need("geckodriver", "the viewer in Firefox")
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)
    service = webdriver.firefox.service.Service(shutil.which("geckodriver"), log_path=os.devnull)
    return webdriver.Firefox(service=service, options=options)


def resize(driver, width, height):
    if driver.name != "firefox":
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        return
    frame = driver.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
    driver.set_window_size(width + frame[0], height + frame[1])


@contextlib.contextmanager
def open_browser(width=1280, height=720, name="chromium"):
    with start_firefox() if name == "firefox" else start_chromium() as driver:
        resize(driver, width, height)
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.view = (0, 0, 1)
        self.noted = []

    def open(self, url, state="paused", view=None, **address):
        """With a `view` of (x, y, zoom), places in the world can be looked at and clicked."""
        if view:
            self.view = view
            address["view"] = ",".join(map(str, view))
        self.leave()
        self.driver.get(f"{url}#{urllib.parse.urlencode(address, safe=',')}")
        self.driver.execute_script(WATCH)
        self.wait(state)
        # A link that names no match goes by way of the list, to a fresh page.
        self.driver.execute_script(WATCH)
        return self

    def leave(self):
        self.noted += self.driver.execute_script("return window.faults ?? []")
        self.driver.get("about:blank")

    def wait(self, state="paused", tick=None):
        def arrived():
            return self.state == state and tick in (None, self.tick)

        # A link that names no match is still on its way to a fresh page. A script in the old one
        # then fails or never answers.
        with contextlib.suppress(JavascriptException, TimeoutException):
            self.next_frame()
        wait_for(arrived, f"the page to be {state} at {tick}")
        self.next_frame()

    def next_frame(self):
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def element(self, name):
        return self.driver.find_element(By.ID, name)

    @property
    def state(self):
        return self.driver.execute_script("return document.body?.dataset.state")

    @property
    def tick(self):
        return int(self.element("tick").get_property("value") or -1)

    @property
    def address(self):
        fragment = urllib.parse.urlparse(self.driver.current_url).fragment
        return dict(urllib.parse.parse_qsl(fragment, keep_blank_values=True))

    def shows(self, name, text):
        """Waits until an element has the text, and gives all that it has."""

        def read():
            found = "".join(self.texts(f"#{name}:not([hidden])"))
            return text in found and found

        return wait_for(read, f"{text!r} in #{name}")

    def texts(self, selector):
        return self.driver.execute_script(TEXTS, selector)

    def rows(self, name, remark=" of "):
        """Those of a list's page, once it has been read."""
        wait_for(lambda: "Reading" not in self.shows(name, remark), f"#{name} to be read")
        return self.texts(f"#{name} .row")

    def choose(self, selector, index=0):
        wait_for(lambda: self.texts(selector)[index:], selector)
        self.driver.find_elements(By.CSS_SELECTOR, selector)[index].click()

    def type(self, name, text):
        self.element(name).click()
        chain = ActionChains(self.driver).key_down(Keys.CONTROL).send_keys("a")
        chain.key_up(Keys.CONTROL).send_keys(Keys.BACKSPACE, text).perform()
        self.next_frame()

    def written(self, canvas="stage"):
        self.driver.execute_script(REDRAW)
        self.next_frame()
        return self.driver.execute_script("return written[arguments[0]]", canvas)

    def pixel(self, x, y):
        size = self.element("stage").size
        middle_x, middle_y, zoom = self.view
        return (
            round(size["width"] / 2 + (x - middle_x) * zoom),
            round(size["height"] / 2 + (y - middle_y) * zoom),
        )

    def colours(self, x, y, reach=0):
        """Those on the stage within `reach` pixels of a place in the world."""
        return self.colours_on("stage", *self.pixel(x, y), reach)

    def colours_on(self, canvas, x, y, reach):
        return set(self.driver.execute_script(COLOURS_NEAR, canvas, x, y, reach))

    def point_at(self, name, x, y):
        element = self.element(name)
        offset = x - element.size["width"] // 2, y - element.size["height"] // 2
        return ActionChains(self.driver, duration=0).move_to_element_with_offset(element, *offset)

    def click(self, x, y, shift=False):
        chain = self.point_at("stage", *self.pixel(x, y))
        (
            chain.key_down(Keys.SHIFT).click().key_up(Keys.SHIFT) if shift else chain.click()
        ).perform()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()
        self.next_frame()

    def search(self, text):
        self.press("/", text, Keys.ENTER, Keys.ESCAPE)
        wait_for(lambda: re.fullmatch(r"\d+ of \d+|Nothing found", self.element("found").text))
        self.next_frame()

    def faults(self):
        """Exceptions, and whatever the page's own policy refused. A failed fetch is neither."""
        self.leave()
        log = [] if self.driver.name == "firefox" else self.driver.get_log("browser")
        return self.noted + [entry for entry in log if entry["source"] != "network"]
