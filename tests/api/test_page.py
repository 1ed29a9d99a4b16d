"""The status page, in Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from paretostream.serving.source import FixedModel
from paretostream.trainer.reporting.report import HistoryRow, Report
from tests.support.api import HOSTILE, Source, busy_report, fraud_model, serving
from tests.support.tools import require_tool

MARKUP = HOSTILE[0]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    program = require_tool("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


def classify(page, text):
    page.get_by_label("Classify a record").fill(text)
    page.get_by_role("button", name="Classify").click()
    return page.locator("#answer")


def test_page_shows_the_report_and_follows_it_loading_nothing_from_elsewhere(page, client, source):
    source.report, requests = busy_report(), []
    source.rows = [HistoryRow(n, 50 * n, n, 2, n / 4, 0.5, 9) for n in (1, 2, 3)]
    page.on("request", lambda request: requests.append(request.url))
    page.goto(str(client.base_url))

    expect(page.locator("#totals")).to_contain_text("Test average DR87.5%Rows learned12,000")
    expect(page.locator("#classes")).to_contain_text("fraud6,00075.0%")
    expect(page.locator("#confusion tbody tr")).to_have_text(["ok90·", "fraud13"])
    expect(page.locator("#alerts")).to_contain_text("Latest rows0.80%40.0%75.0%2.0%")
    expect(page.locator("#join")).to_contain_text("Labels unmatched5")
    expect(page.locator("#rejections")).to_contain_text("offset 9, line 2")
    expect(page.locator("#champion")).to_contain_text("amount > 100")
    expect(page.locator("#fields")).to_have_text("amount, card.country")

    source.rows = [*source.rows, HistoryRow(4, 200, 4, 2, 1.0, 0.5, 9)]
    source.model = fraud_model(fields=("total", "country"))
    for chart in ("#dr-chart", "#archive-chart"):
        expect(page.locator(f"{chart} .first polyline")).to_have_js_property("points.length", 4)
    expect(page.locator("#champion")).to_contain_text("total > 100")

    page.goto(str(client.base_url.join("/docs")))
    expect(page.get_by_text("/predict", exact=True)).to_be_visible()
    assert all(url.startswith((str(client.base_url), "data:")) for url in requests)


def test_page_says_what_is_wrong_from_first_start_to_lost_service(page):
    source = Source()
    with serving(source) as client:
        page.goto(str(client.base_url))
        expect(page.locator("#notices")).to_have_text(
            "No model yet. No labelled rows have arrived on POST /learn."
        )

        source.report = Report(state="idle", rows_learned=5, class_rows={"ok": 5})
        expect(page.locator("#notices")).to_contain_text("one class")
        expect(page.locator("#classes")).to_contain_text("No test rows")

        source.report = Report(state="blocked", log_state="down", message="no broker answers")
        expect(page.get_by_role("status")).to_have_text("The log is down")
        expect(page.locator("#notices")).to_contain_text("no broker answers")
    expect(page.get_by_role("status")).to_have_text("No answer")


def test_hostile_labels_and_field_names_stay_text_and_fit_a_phone(page, client, source):
    source.model = fraud_model(("ok", *HOSTILE), fields=(MARKUP, "x" * 256))
    source.report = busy_report(HOSTILE)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(str(client.base_url))

    for panel in ("notices", "classes", "confusion", "rejections", "champion"):
        expect(page.locator(f"#{panel}")).to_contain_text(MARKUP)
    expect(page.locator("#classes")).to_contain_text("__proto__6,000100.0%")
    expect(classify(page, f'{{"{"x" * 256}": "XX"}}').locator("h3").first).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0
    assert page.evaluate("window.hacked") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_form_works_behind_a_token_and_shows_a_refusal(browser):
    login = {"username": "me", "password": "s3cret"}
    with (
        serving(FixedModel(fraud_model()), token="s3cret") as client,
        browser.new_context(http_credentials=login) as context,
    ):
        page = context.new_page()
        page.goto(str(client.base_url))
        expect(page.get_by_role("status")).to_have_text("Serving a fixed model")

        answer = classify(page, '{"amount": 500}')
        expect(answer.locator("h3").first).to_have_text("Class fraud")
        expect(answer).to_contain_text("amount = 500")
        expect(classify(page, '{"other": 1}')).to_contain_text("no known field")


def test_page_on_another_port_cannot_post_rows_or_read_the_model(page, client, log):
    attempt = """async (url) => {
        const body = '{"class": "planted"}';
        await fetch(`${url}/learn`, { method: "POST", mode: "no-cors", body }).catch(() => {});
        return fetch(`${url}/model`).then(() => "read", () => "blocked");
    }"""
    with serving(Source()) as other:
        page.goto(str(other.base_url.join("/health/live")))
        assert page.evaluate(attempt, str(client.base_url)) == "blocked"

    assert 'count{code="403",route="other"} 2' in client.get("/metrics").text
    assert log.reader("rows", None).poll(0) == []
