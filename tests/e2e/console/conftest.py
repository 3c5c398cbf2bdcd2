"""Chromium, and a server with prices. Every test also fails on an exception or a violation of the policy."""

import pytest

from support.browser import Browser
from support.episode_tools import PRICES
from support.harness import server_fixture

shop = server_fixture(**PRICES)


@pytest.fixture(scope="module")
def chromium():
    with Browser() as browser:
        yield browser


@pytest.fixture
def page(chromium, shop):
    yield chromium
    complaints = chromium.complaints()
    chromium.reset(shop.url)
    assert not complaints
