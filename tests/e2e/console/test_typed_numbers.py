"""How the console reads a typed number and shows an amount or a time. These need no page, so Node.js runs them."""

import random

import pytest

from support.console import evaluator

AMOUNTS = {
    "10,50": 10_500_000, "10.50": 10_500_000, "1 000": 10**9, "1\u202f000,5": 1_000_500_000, "1,000.50": 1_000_500_000,
    "1.000,50": 1_000_500_000, "1'000.50": 1_000_500_000, "1,000,000": 10**12, "1.000.000": 10**12,
    "1,00,000": 10**11, "$10": 10**7, " € 10,5 ": 10_500_000, "10,50\xa0€": 10_500_000, "\ufeff8.2\r\n": 8_200_000,
    "１０．５": 10_500_000, ",5": 500_000, "5.": 5_000_000, "0,050": 50_000, "1234,567": 1_234_567_000, "1.1250": 1_125_000,
    "1 000,050": 1_000_050_000, "0.000001": 1, "0.10000000": 100_000, "0": 0, "9007199254.740993": 2**53 + 1}
REFUSED = {
    "1,050": "two ways. Type 1050 or 1.05.", "1.125": "two ways. Type 1125 or 1.1250.", "$1,000": "two ways",
    "0.0000001": "at most 6 decimal places", "-5": "not negative", "−$5": "not negative", "1" * 14: "too large",
    **dict.fromkeys(["10,5,0", "1,000,5", "1.5.000", "10 50", "1e3", "0x10", "10k", "50¢", "10²", "$", ".", "-", "(5)",
                     "1,000 000", "NaN"], "not a number")}


@pytest.fixture(scope="module")
def evaluate():
    return evaluator("ui/typed", "ui/format")


def test_what_has_one_meaning_is_taken_and_the_rest_refused_with_its_cause(evaluate):
    assert dict(zip(AMOUNTS, evaluate("ui.readAmount(it).value", AMOUNTS))) == AMOUNTS
    for text, reading in zip(REFUSED, evaluate("ui.readAmount(it)", REFUSED)):
        assert list(reading) == ["error"] and REFUSED[text] in reading["error"], text
    assert evaluate("ui.readAmount(it, true)", ["-10,50", " "]) == [{"value": -10_500_000}, {}]
    assert evaluate("ui.readDecimal(it).value", ["0,2", "1 000", "1,500", "$1"]) == [0.2, 1000, None, None]
    assert evaluate("ui.readWhole(it).value", ["1,024", "1.024", "2,5", "7.0", str(2**53 + 1)]) == [
        1024, None, None, 7, 2**53 + 1]


def test_json_keeps_each_number_wherever_it_stands(evaluate):
    texts = [place % number for number in ("1.0", "-0", "1E3", "-1e3", "0.10", str(2**53 + 1), str(-2**53 - 1), "7")
             for place in ("%s", "\ufeff%s", "[%s]", "[0,\r\n\t%s]", '{"a": %s}')]
    assert evaluate("JSON.stringify(ui.parseExact(it))", texts) == ["".join(text.strip("\ufeff").split())
                                                                    for text in texts]


def test_an_amount_is_shown_and_read_back_to_the_last_micro(evaluate):
    chance = random.Random(1)
    micros = [chance.randrange(10**chance.randint(1, 15)) * chance.choice([1, 1000]) for _ in range(500)]
    shown = evaluate("[ui.alignedMoney(it), ui.count(it), ui.readAmount(ui.amountText(it)).value]", micros)
    assert shown == [[f"{each // 10**6:,}.{each % 10**6:06}", f"{each:,}", each] for each in micros]
    assert evaluate("ui.money(it)", [-1, 10**7, 2**53 - 1]) == ["-0.000001", "10.00", "9,007,199,254.740991"]
    seconds = [1.125, 0.125, 300, 1000.5]
    assert evaluate("ui.readDecimal(ui.decimalText(it)).value", seconds) == seconds


def test_only_all_is_100_percent_and_only_none_is_0(evaluate):
    assert evaluate("ui.percent(it)", [0, 1 / 9999, 0.001, 2 / 3, 0.999, 9998 / 9999, sum([0.1] * 10), 1]) == [
        "0%", "<0.1%", "0.1%", "66.7%", "99.9%", ">99.9%", "100%", "100%"]


@pytest.mark.parametrize("zone, shown", [
    ("UTC", ["2026-01-31 23:30:00 UTC", "2026-07-01 00:00:00 UTC"]),
    ("Europe/Berlin", ["2026-02-01 00:30:00 UTC+1", "2026-07-01 02:00:00 UTC+2"]),
    ("America/St_Johns", ["2026-01-31 20:00:00 UTC-3:30", "2026-06-30 21:30:00 UTC-2:30"])])
def test_a_time_says_its_zone_and_a_day_is_the_bills(evaluate, zone, shown):
    assert evaluate("[ui.moment(it), ui.date(it)]", ["2026-01-31T23:30:00.5Z", "2026-07-01T00:00:00Z"], zone) == [
        [shown[0], "2026-01-31 UTC"], [shown[1], "2026-07-01 UTC"]]
