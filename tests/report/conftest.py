import pytest

import browsers


@pytest.fixture(scope="module")
def language():
    return "en-US"


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def running_browser(request, tmp_path_factory, language):
    profile = tmp_path_factory.mktemp("profile")
    is_chromium = request.param == "chromium"
    started = (
        browsers.chromium(locale=language) if is_chromium else browsers.firefox(profile, language)
    )
    with started as browser:
        yield browser


@pytest.fixture
def browser(running_browser):
    """Any console message or error fails the test."""
    running_browser.trouble.clear()
    running_browser.resize(1100, 800)
    yield running_browser
    assert running_browser.trouble == []
