import shutil

import pytest
from playwright.sync_api import sync_playwright
from test_leaderboard import SMALL, Fragile, Named

from delayed_bandit_env.leaderboard import leaderboard

HOSTILE = "</script><img src=x onerror=\"document.title='hacked'\">"


def test_the_report_works_offline_in_a_browser(tmp_path):
    board = leaderboard(SMALL, [Named(HOSTILE), Fragile(), "conversion-ucb"])
    (tmp_path / "report.html").write_text(board.html(), encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        page, requests, errors = browser.new_context(offline=True).new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto((tmp_path / "report.html").as_uri())

        ranking = page.locator(".ranking:visible table").first
        names = ranking.locator(".name").all_text_contents()
        assert (names[0], names[-1], HOSTILE in names) == ("delayed-thompson", "Fragile", True)
        for _ in range(2):
            ranking.get_by_role("button", name="Score").click()
        assert ranking.locator(".name").all_text_contents() == names[::-1]
        page.select_option("#scope", "two")
        assert f"{board.standings('two')[0].score:.3f}" in ranking.inner_text()
        assert "crashed" in page.locator("#glance").inner_text()

        page.select_option("#task", "b")
        page.get_by_label("Fragile").check()  # it has no curve on this task
        page.get_by_label("delayed-thompson").uncheck()
        assert page.locator("#curves polyline").count() == page.locator("#curves polygon").count() == 3

        page.select_option("#first", "delayed-ucb1")
        page.select_option("#second", "delayed-thompson")
        _, gap, ahead = page.locator("#duel tbody tr").first.locator("td").all_text_contents()
        assert float(gap.split()[0]) == pytest.approx(
            board.difference("delayed-ucb1", "delayed-thompson").mean, abs=1e-4
        )
        assert ahead == "delayed-thompson"
        assert (page.title(), page.locator("img").count(), errors, len(requests)) == (board.title, 0, [], 1)
        browser.close()
