import functools
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from rnn2fsa import Budget, extract, load_grammar
from rnn2fsa.loading.opening import open_model
from rnn2fsa.report.html import Subject
from rnn2fsa.report.html.extraction import write_extraction
from tests.extraction.made import network_of
from tests.probabilistic import known

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def launched(playwright, name, path, is_dark):
    if name == "chromium":
        return playwright.chromium.launch(executable_path=path, args=QUIET)
    media = {  # which Playwright cannot emulate there
        "ui.prefersReducedMotion": 1,
        "layout.css.prefers-color-scheme.content-override": 0 if is_dark else 1,
    }
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=media
    )


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab_for(request):
    """A tab for a colour scheme. Firefox takes its scheme when it starts."""
    name = request.param
    if not (path := shutil.which(name) or shutil.which(f"{name}-esr")):
        pytest.skip(f"there is no {name} on PATH")
    with sync_playwright() as playwright, ExitStack() as browsers:

        @functools.cache
        def tab(is_dark):
            browser = browsers.enter_context(launched(playwright, name, path, is_dark))
            return browser.new_context(offline=True).new_page()

        yield lambda scheme: tab(name == "firefox" and scheme == "dark")


@pytest.fixture
def visit(tab_for):
    """Open a file. A script's error, a dialog or a request for anything else fails the test."""
    troubles, watched = [], []
    listeners = {
        "pageerror": lambda error: troubles.append(error),
        "console": lambda message: troubles.append(message.text),
        "dialog": lambda dialog: troubles.append(dialog.dismiss()),
        "request": lambda request: request.is_navigation_request() or troubles.append(request.url),
    }

    def opened(path, width=1100, color_scheme="light", **media):
        if (tab := tab_for(color_scheme)) not in watched:
            watched.append(tab)
            for event, listener in listeners.items():
                tab.on(event, listener)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(**{"reduced_motion": "reduce", "color_scheme": color_scheme, **media})
        tab.goto(path.as_uri())
        return tab

    yield opened
    for tab in watched:
        for event, listener in listeners.items():
            tab.remove_listener(event, listener)
    assert not troubles


@pytest.fixture(scope="session")
def flipping():
    """It follows tomita4 on words of up to 40 symbols, and accepts every longer one."""
    opened = open_model(network_of(load_grammar("tomita4").automaton, flips_after=40))
    return opened, extract(opened, budget=Budget(queries=30_000))


@pytest.fixture(scope="session")
def flipping_report(flipping, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_extraction(path, flipping[1], Subject("model.pt", flipping[0]))
    return path


@pytest.fixture(scope="session")
def language_model_report(tmp_path_factory):
    """Its rule has too few states, so that the network is far from it somewhere."""
    result = extract(known.network_of(known.FOUR), max_states=2, budget=Budget(queries=4000))
    write_extraction(path := tmp_path_factory.mktemp("report") / "report.html", result, None)
    return path, result
