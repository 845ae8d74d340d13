import csv
import dataclasses
import re
import shutil
from itertools import permutations
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from test_leaderboard import REFERENCE, TASKS, Fragile, Named

from delayed_bandit_env import Suite, Task
from delayed_bandit_env.leaderboard import Board, leaderboard
from delayed_bandit_env.leaderboard.descriptions import describe_families
from delayed_bandit_env.leaderboard.entries import AgentRecord, Curve, Entry, Failed, Played, SuiteRecord, TaskRecord
from delayed_bandit_env.leaderboard.lineup import lineup
from delayed_bandit_env.reporting.statistics import estimate
from delayed_bandit_env.suites import CORE_V1, CORE_V2, SUITES

MARKUP = "</script><img src=x onerror=\"document.title='changed'\">&task=#%"
FORMULA = '=SUM(1,2)"é'


def made_up(suite, names, runs=3):
    """Results that need no playing, each agent's worse than the last's."""
    tasks = [TaskRecord(name=t.name, family=t.family, settings=t.bandit().settings, tapes="") for t in suite.tasks]
    record = SuiteRecord(name=suite.name, runs=runs, seed=0, scoring=suite.scoring, own_seeds=False, tasks=tasks)
    rng = np.random.default_rng(0)

    def played(task, place):
        regrets, part = rng.normal(100 + 10 * place, 1, runs).tolist(), np.arange(1, 41) / 40
        mean, margin = (part * np.mean(regrets)).round(3).tolist(), rng.random(40).round(3).tolist()
        return Played(
            pseudo_regret=regrets,
            dynamic_regret=regrets,
            uniform_regret=[1000],
            uniform_dynamic_regret=[1000],
            pull_shares=None,
            curve=Curve(steps=(part * task.horizon).astype(int).tolist(), mean=mean, margin=margin),
        )

    return [
        Entry(
            agent=AgentRecord(name=name, source=None, settings={}, informed=False),
            suite=record,
            runs=runs,
            preview=False,
            versions={},
            results={task.name: played(task, place) for task in tasks},
        )
        for place, name in enumerate(names)
    ]


@pytest.fixture(scope="module")
def core():
    """The references of core-v1, and two agents of a user, one of which crashed on a task."""
    model = next(entry for entry in REFERENCE if entry.agent.name == "delayed-exp3")
    crashed = {**model.results, "lossy": Failed(status="crashed", reason="KeyError: 7")}
    own = [
        model.model_copy(update={"agent": model.agent.model_copy(update={"name": name}), "results": results})
        for name, results in [("Mine", model.results), ("Broken", crashed)]
    ]
    return Board([*REFERENCE, *own])


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Each board's page, written once."""
    folder, written = tmp_path_factory.mktemp("pages"), {}

    def file_of(board):
        if board not in written:
            written[board] = folder / f"{len(written)}.html"
            written[board].write_text(board.html(), encoding="utf-8")
        return written[board]

    return file_of


@pytest.fixture
def visit(browser, files):
    """Opens a board's page. No page may raise an error, or ask for anything that is not a local file."""
    contexts, faults = [], []

    def open_page(board, view="", **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(10_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda ask: re.match(r"blob:|file:.*\.html", ask.url) or faults.append(ask.url))
        page.goto(files(board).as_uri() + view)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def shown(page):
    controls = page.evaluate("[...document.querySelectorAll('select, input')].map((own) => [own.value, own.checked])")
    return controls, texts(page, "#ranking-table, #grid, #chart, #values, #verdict, #duel")


def ticked(page):
    return texts(page, "#legend label:has(:checked) .name")


def box(page, agent):
    return page.locator("#legend label").filter(has=page.get_by_text(agent, exact=True)).locator("input")


def saved(page, button):
    with page.expect_download() as download:
        page.click(button)
    return download.value.path()


def saved_rows(page, button):
    return list(csv.reader(saved(page, button).read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)
def test_every_built_in_task_and_family_is_described(suite):
    families = describe_families(Board(made_up(suite, ["one"])))
    tasks = [task for family in families for task in family.tasks]
    assert [task.name for task in tasks] == [task.name for task in suite.tasks]
    assert all(len(own.about) > 40 for own in [*families, *tasks])
    assert all(re.fullmatch(r"\d+ arms, [\d,]+ steps", task.size) for task in tasks)


def test_a_users_suite_shows_its_settings_even_under_a_built_in_name():
    suite = Suite("core-v1", [Task("two-arms", "bernoulli([0.1, 0.2])", 400, 5, "stochastic", shuffle=False)])
    ((_, about, (task,)),) = describe_families(Board(made_up(suite, ["one"])))
    assert (about, task.about) == ("", "")
    assert task.summary.startswith("400 steps. rewards: bernoulli([0.1, 0.2]); delay: constant(5)")


def test_back_reload_and_a_sent_address_keep_the_view(visit, core):
    page = visit(core)
    usual = shown(page)
    page.select_option("#scope", label="biased")
    one_change = shown(page)
    page.select_option("#task", label="trial")
    page.select_option("#first", label="opse †")
    page.select_option("#unit", label="pseudo-regret")
    box(page, "uniform").check()
    page.click("#grid button:text-is('blocks')")
    page.locator("#step").press("ArrowLeft")
    page.click("nav >> text=The tasks")
    chosen = shown(page)
    assert f"{core.standings('biased')[0].score:.3f}" in chosen[1][0]
    assert all(now != before for now, before in zip(chosen[1], usual[1], strict=True))

    address = page.url
    page.goto("about:blank")
    page.go_back()
    assert shown(page) == chosen
    page.reload()
    assert shown(page) == chosen
    assert shown(visit(core, address[address.index("#") :])) == chosen
    for _ in range(2):
        page.go_back()
    assert shown(page) == one_change
    page.go_back()
    assert shown(page) == usual
    page.goto(page.url + "#scope=gone&first=gone&draw=gone&grid=sideways&step=x&unit=%")
    assert shown(page) == usual


def test_sorting_keeps_informed_agents_apart_and_crashed_ones_last(visit, core):
    page = visit(core)

    def order(scope, sign):
        rows = [row for row in core.standings(scope) if row.score]
        online, informed = ([row.agent for row in rows if row.group == own][::sign] for own in ("online", "informed"))
        return online + ["Broken"] * (core.scores("Broken", scope) is None) + informed

    for scope, sign in [("trial", 1), ("overall", 1), ("overall", -1), ("lossy", 1), ("lossy", -1)]:
        page.locator("#grid").get_by_role("button", name=scope).press("Enter")
        assert texts(page, "#grid .name") == order(scope, sign)
    assert page.evaluate("document.activeElement.textContent") == "lossy"
    page.click("#ranking button:text-is('Score')")
    assert texts(page, "#ranking .name") == order("overall", -1)


def test_the_users_agents_are_marked_ticked_and_compared(visit, core):
    page = visit(core)
    assert texts(page, "#ranking tr:has(.tag.yours) .name") == ["Mine", "Broken"]
    assert ticked(page) == ["anticipate", "delayed-thompson", "eager-thompson", "Mine", "Broken"]
    assert texts(page, "#verdict .name") == ["Mine", "anticipate"]
    assert texts(page, "#ranking .failed") == ["on lossy, KeyError: 7", "crashed"]


def test_curves_show_values_keep_their_looks_and_explain_a_crash(visit, core):
    page = visit(core)
    page.click("article:has(h4:has-text('lossy')) >> text=Curves")
    assert "unreliable tracking" in page.inner_text("#task-about")
    assert "No curve, crashed: KeyError: 7" in page.inner_text("#values")
    value = page.locator("#values tr:has-text('anticipate') .figure")
    expect(value).to_have_text(f"{estimate(core.regrets('anticipate', 'lossy')):,.1f}")
    page.hover("#chart")
    curve = core.entries["anticipate"].results["lossy"].curve
    at = curve.steps.index(int(page.inner_text("#step-shown").replace(",", "")))
    assert 15 < at < 25
    assert float(value.inner_text().split()[0]) == pytest.approx(curve.mean[at], abs=0.051)

    def looks():
        return page.locator(".curve").evaluate_all(
            """(curves) => Object.fromEntries(curves.map(({ children: [title, line, mark] }) => [title.textContent,
                [line.getAttribute("stroke"), line.getAttribute("stroke-dasharray") + mark.getAttribute("d")]]))"""
        )

    few = looks()
    page.click("#tick-all")
    every = looks()
    assert len(few) == 4
    assert few == {agent: every[agent] for agent in few}
    assert len({shape for _, shape in every.values()}) == len(core.entries) - 1
    page.click("#tick-none")
    page.reload()
    assert (looks(), ticked(page)) == ({}, [])


def test_the_head_to_head_has_the_digits_of_compare(visit, core):
    page = visit(core)
    for one, other in permutations(["anticipate", "delayed-exp3", "Mine", "opse"], 2):
        page.goto(f"{page.url.partition('#')[0]}#first={one}&second={other}")
        expect(page.locator("#verdict .name")).to_have_text([one, other])
        columns = (texts(page, f"#duel tbody {cell}") for cell in ("th", ".gap", ".ahead"))
        gaps = {scope: core.difference(one, other, scope) for scope in core.scopes}
        assert {scope: (gap, ahead) for scope, gap, ahead in zip(*columns, strict=True)} == {
            scope: (f"{gap:.4f}", "AB"[int(gap.mean > 0)] if gap.excludes_zero else "a tie")
            for scope, gap in gaps.items()
        }


def test_tables_and_the_chart_are_saved(visit, core):
    page = visit(core, "#scope=trial&task=trial")
    header, best, *_ = saved_rows(page, "#save-ranking")
    row, standing = dict(zip(header, best, strict=True)), core.standings("trial")[0]
    assert (row["agent"], row["best_rank"]) == (standing.agent, "1")
    assert float(row["pseudo_regret"]) == pytest.approx(core.regrets(standing.agent, "trial").mean())
    header, best, *_ = saved_rows(page, "#save-grid")
    assert header[2:] == core.scopes
    assert [*map(float, best[2:])] == pytest.approx([core.scores(best[0], on).mean() for on in core.scopes], abs=1e-6)
    points = [float(row[3]) for row in saved_rows(page, "#save-curves") if row[1] == "Mine"]
    assert points == core.entries["Mine"].results["trial"].curve.mean
    assert float(saved_rows(page, "#save-duel")[1][3]) == round(core.difference("Mine", "anticipate").mean, 4)
    picture = ElementTree.parse(saved(page, "#save-svg"))
    assert len(picture.findall(".//{*}polygon")) == 5
    assert {"Pseudo-regret", "Mine · yours"} <= {text.text for text in picture.findall(".//{*}text")}
    assert saved(page, "#save-png").read_bytes().startswith(b"\x89PNG")


def test_a_users_text_stays_text(visit):
    tasks = [dataclasses.replace(task, family=f"-{task.family}{MARKUP}") for task in TASKS]
    tasks[0] = dataclasses.replace(tasks[0], name=f"@{MARKUP}")
    names = [MARKUP, FORMULA, "bell\a", "__proto__"]
    board = leaderboard(Suite(MARKUP, tasks, reference=["uniform"]), [*map(Named, names), Fragile()], runs=5)
    page = visit(board)
    assert set(texts(page, "#ranking tr:has(.tag.yours) .name")) == {*names, "Fragile"}
    assert "3 arms, 200 steps" in page.inner_text("#tasks")
    assert "not an official ranking" in page.inner_text("header")
    page.select_option("#scope", label=tasks[0].name)
    page.select_option("#second", label=f"{FORMULA} · yours")
    box(page, "uniform").uncheck()
    chosen = shown(page)
    page.reload()
    assert shown(page) == chosen
    assert (page.title(), page.locator("img").count()) == (board.title, 0)

    for button in ("#save-ranking", "#save-grid", "#save-curves", "#save-duel"):
        cells = {cell for row in saved_rows(page, button) for cell in row}
        assert {f"'{FORMULA}", f"'@{MARKUP}"} <= cells
        assert not [cell for cell in cells if re.match(r"\s*([=+@]|-\D)", cell)]
    picture = ElementTree.parse(saved(page, "#save-svg"))
    assert f"{MARKUP} · yours" in [text.text for text in picture.findall(".//{*}text")]
    assert not picture.findall(".//{*}img")


def test_core_v2_explains_its_marks_and_what_it_leaves_out(visit, files):
    names = [*lineup("core-v2"), *(f"submitted-{number}" for number in range(30))]
    entries = made_up(CORE_V2, names)
    board = Board(entries[: len(lineup("core-v2")) + 1])
    page = visit(board)
    assert board.hidden
    assert set(texts(page, "#ranking .name")) == set(board.entries) - board.hidden
    assert all(name in page.inner_text("#method") for name in [*board.hidden, "Dynamic regret", "geometric mean"])
    assert "the better overall score" in page.inner_text("#left-out")

    page = visit(Board(entries[: len(board.entries)], all_settings=True))
    references = board.references.items()
    assert texts(page, "#ranking tr:has(.tag:text-is('tuned')) .name") == [one for one, own in references if own.tuned]
    assert texts(page, "#ranking tr:has-text('†') .name") == [one for one, own in references if not own.checked]
    assert "not checked against its paper" in page.inner_text("#ranking .key")
    assert page.locator("#left-out").count() == 0
    assert files(Board(entries[-30:])).stat().st_size < 1_000_000


def test_paper_has_every_column_and_the_legend(visit, core):
    page = visit(core, "#task=trial", viewport={"width": 688, "height": 1000})  # A4, less its margins
    page.emulate_media(media="print")
    assert texts(page, "#glance .upright:visible") == core.scopes
    assert page.evaluate("document.documentElement.scrollWidth") == 688
    assert page.locator("select:visible, nav:visible").count() == 0
    assert page.inner_text("#regret h2") == "Regret curves: trial"
    assert page.locator("#values .swatch:visible").count() == 5
    assert 4 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 12


def test_a_phone_shows_scores_names_and_legible_axes(visit, core):
    page = visit(core, "#scope=close-arms", viewport={"width": 390, "height": 800}, is_mobile=True, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("#chart text").last.bounding_box()["height"] >= 12
    page.locator("#grid").evaluate("(grid) => grid.scrollTo(9999, 0)")
    page.tap("#grid button:text-is('drifting')")
    for cell in (page.locator("#grid .name").first, page.locator("#grid .upright").last):
        assert 0 <= cell.bounding_box()["x"] < 370
    page.tap("#chart")
    assert 300 < int(page.inner_text("#step-shown")) < 700


def test_without_scripts_the_overall_ranking_remains(visit):
    page = visit(Board(made_up(CORE_V1, ["one", "two"])), java_script_enabled=False)
    assert texts(page, "noscript td:nth-child(2)") == ["one", "two"]
