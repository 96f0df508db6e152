import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait


@pytest.fixture(scope="session")
def chromium():
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage"):
        options.add_argument(argument)
    options.add_argument("--disable-background-networking")
    options.add_argument("--window-size=1366,800")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as running:
        yield running


class Page:
    """The review page, as a user works it."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads
        behaviour = {"behavior": "allow", "downloadPath": str(downloads)}
        driver.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)

    def open(self, path):
        self.driver.get(path.as_uri())

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def listed(self):
        return self.ids(".item")

    def ids(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.dataset.id)"
        return self.driver.execute_script(script, selector)

    def item(self, id):
        return self.find(f'.item[data-id="{id}"]')

    def pointer(self):
        return webdriver.ActionChains(self.driver, duration=0)

    def use(self, tool, id):
        """Point at an item, and click one of the buttons on it."""
        button = self.item(id).find_element(By.CSS_SELECTOR, f"[data-do={tool}]")
        self.pointer().move_to_element(self.item(id)).click(button).perform()

    def warns_on_closing(self):
        script = "return !dispatchEvent(new Event('beforeunload', {cancelable: true}))"
        return self.driver.execute_script(script)

    def choose_class(self, name):
        Select(self.find("#class-filter")).select_by_value(name)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def save(self):
        """The downloaded file, moved so that the next download is told from it."""
        self.find("#save").click()
        (saved,) = WebDriverWait(self.driver, 30, poll_frequency=0.05).until(
            lambda _: [path for path in self.downloads.glob("*.csv") if path.stat().st_size]
        )
        return saved.replace(self.downloads.with_name(saved.name))


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WSDG_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def page(chromium, tmp_path):
    yield Page(chromium, tmp_path / "downloads")
    assert chromium.get_log("browser") == []
