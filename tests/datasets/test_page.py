import pytest
from playwright.sync_api import expect
from reports import CRASHING, VALID, body, issue

from mlirbugs import jobs
from mlirbugs.core.fixes import Fix
from mlirbugs.core.results import Status, Verdict
from mlirbugs.core.store.connection import Store
from mlirbugs.core.store.mended import save_fixes
from mlirbugs.datasets import load


@pytest.fixture
def visit(browser):
    """Opens a data folder's page. It must raise no error and request nothing else."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], offline=True)
    page, errors, requests = context.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url.partition("#")[0]))

    def go(data):
        page.goto((data / "dataset/index.html").as_uri())
        return page

    yield go
    assert (errors, requests) == ([], requests[:1] * len(requests))
    context.close()


def table(page, selector):
    return page.locator(f"{selector} tr").evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.textContent))")


def listed(page):
    return [int(row[0].lstrip("#")) for row in table(page, "#rows")]


def expect_listed(page, numbers):
    expect(page.locator("#rows tr td:first-child")).to_have_text([f"#{number}" for number in numbers])


def options(page, label):
    texts = page.get_by_label(label, exact=True).locator("option").all_text_contents()[1:]
    return {name: int(count.strip("()")) for name, _, count in (text.rpartition(" ") for text in texts)}


def open_issue(page, number):
    page.locator("#rows").get_by_role("link", name=f"#{number}", exact=True).click()
    expect(page.locator("#heading")).to_contain_text(f"#{number} ")


def test_live_bugs_come_first_with_their_reports_together(visit, validated_examples):
    page, dataset = visit(validated_examples), load(validated_examples)
    expect(page.locator("#totals")).to_contain_text("10 issues, 9 with a reproducer, 3 builds")
    expect(page.locator("#statuses a")).to_have_text(["all 10", "live 5", "fixed 3", "unknown 1", "not validated 1"])
    assert listed(page) == [9, 1, 7, 5, 3, 8, 6, 4, 2, 10]
    rows = dataset.overview.set_index("number").astype(object).fillna("")
    for number, (_, status, state, kind, _, *verdicts) in zip(listed(page), table(page, "#rows"), strict=True):
        row = rows.loc[number]
        assert [status, state, kind] == [row.status or "not validated", row.state, row.failure_kind]
        assert verdicts == [row[label] for label in dataset.labels.values()]
    assert table(page, "#summary")[3] == ["22.1.8+assertions", "5", "2", "1", "1"]


def test_filters_are_exact_and_count_as_the_tables_do(visit, validated_examples):
    page, issues = visit(validated_examples), load(validated_examples).issues
    assert options(page, "Dialect") == issues.dialects.explode().value_counts().to_dict()
    page.get_by_label("Verdict", exact=True).select_option("reproduced")
    page.get_by_label("Failure").select_option("fatal_error")
    expect_listed(page, [9, 1, 4])
    assert options(page, "Build") == {"20.1.8": 3, "21.1.8": 3, "22.1.8+assertions": 2}
    page.get_by_label("Build", exact=True).select_option(label="22.1.8+assertions (2)")
    expect(page.get_by_role("status")).to_have_text("2 of 10 issues")


def test_a_dialect_or_a_number_is_no_substring(visit, built):
    branching = "func.func @f() {\n  cf.br ^next\n^next:\n  return\n}\n"
    region = "func.func @f() {\n  scf.execute_region {\n    scf.yield\n  }\n  return\n}\n"
    cases = {12: branching, 112: region, 120: region}
    page = visit(built(*(issue(number, body("mlir-opt a.mlir", text), "scf 12") for number, text in cases.items())))
    for query, numbers in [("cf", [12]), ("#12", [12]), ("12", [12, 120, 112])]:
        page.get_by_label("Search").fill(query)
        expect_listed(page, numbers)
    open_issue(page, 12)
    expect(page.locator("#details dl")).to_contain_text("cf, func")


def test_a_pasted_crash_finds_what_match_finds(visit, validated_examples):
    page, dataset = visit(validated_examples), load(validated_examples)
    logs = dataset.validations.query("verdict == 'reproduced' and outcome == 'crash'").stderr
    lines = {line for log in logs for line in log.split("\n") if "Assertion `" in line or "LLVM ERROR" in line}
    assert len(lines) >= 4
    for pasted in [*lines, *logs]:
        page.get_by_label("Search").fill(pasted.replace("\n", " "))
        # With no frames, `match` takes a shared helper's assertion for merely similar.
        matches = jobs.match(pasted, validated_examples, similar=pasted in lines)
        expected = {each.number for each in matches if each.same_bug} or {each.number for each in matches}
        assert set(listed(page)) == expected != set(), pasted
    page.get_by_label("Search").fill(dataset.issue(6).row.crash_function)
    assert 6 in listed(page)


def test_the_address_holds_the_view(visit, validated_examples):
    page = visit(validated_examples)
    page.get_by_role("link", name="fixed 3").click()
    page.get_by_label("Failure").select_option("fatal_error")
    expect_listed(page, [4])
    open_issue(page, 4)
    page.reload()
    expect(page.locator("#heading")).to_contain_text("#4 ")
    expect(page.get_by_label("Failure")).to_have_value("fatal_error")
    page.go_back()
    expect(page.locator("#dialog")).to_be_hidden()
    expect_listed(page, [4])
    page.go_back()
    expect_listed(page, [8, 6, 4])
    expect(page.get_by_label("Failure")).to_have_value("")


def test_two_builds_compare_as_diff_does(visit, validated_examples):
    page, diff = visit(validated_examples), jobs.diff("20", "22", validated_examples)
    page.get_by_text("Compare two builds").click()
    page.get_by_label("From").select_option(label=diff.before)
    page.get_by_label("To", exact=True).select_option(label=diff.after)
    expect_listed(page, [8, 6, 4, 2])
    assert options(page, "Change") == {"fixed": len(diff.fixed), "went stale": len(diff.went_stale)}
    page.get_by_label("From").select_option(label=diff.after)
    page.get_by_label("To", exact=True).select_option(label=diff.before)
    expect(page.locator("#direction")).to_contain_text("not newer")
    assert options(page, "Change") == {"other change": 4}


def test_an_issue_shows_its_history_and_copies_its_case(visit, validated_examples):
    page, dataset = visit(validated_examples), load(validated_examples)
    row = dataset.overview.iloc[5]
    open_issue(page, 6)
    runs = dataset.issue(6).validations
    for selector, column in [("b", "build"), (".badge", "verdict"), (".evidence", "evidence")]:
        assert page.locator(f".history {selector}").all_text_contents()[:3] == list(runs[column][:3])
    expect(page.locator("#details pre").last).to_contain_text(row["crash_function"])
    for button, text in zip(page.locator("#details button").all(), [row["command"], row["input"]], strict=False):
        button.click()
        expect(button).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == text
    expect(button).to_have_text("Copy")
    page.keyboard.press("Escape")
    open_issue(page, 9)
    page.locator("#details").get_by_role("link", name="#1").click()
    expect(page.locator("#heading")).to_contain_text("#1 ")


def test_a_reduction_a_fix_and_a_wrong_output_are_shown(visit, examples):
    key = ("example/mlir", 4)
    with Store(examples) as store:
        save_fixes(store, key, [Fix("a" * 40, "b" * 40, 77, "2025-01-01T00:00:00Z", ("message",), ("A.cpp",), "", "")])
    jobs.validate("21.1.8", examples, jobs.ValidateOptions(issues=4, reduce=True))
    page, dataset = visit(examples), load(examples)
    (reduction,) = dataset.reductions.itertuples()
    assert options(page, "Guilty pass") == {reduction.guilty_pass: 1}
    open_issue(page, 4)
    assert page.locator("#details pre").all_text_contents()[:2] == [reduction.command, reduction.input]
    expect(page.get_by_role("link", name="#77")).to_have_attribute("href", "https://github.com/example/mlir/pull/77")
    page.keyboard.press("Escape")
    open_issue(page, 7)
    outputs = dataset.issue(7).reproducers[["actual_output", "expected_output"]].stack().dropna()
    assert len(outputs) and set(outputs) <= set(page.locator("#details pre").all_text_contents())


def test_the_case_to_copy_is_the_one_that_reproduces(visit, built):
    old = body("mlir-opt a.mlir --sparse-compiler", CRASHING)
    page = visit(built(issue(1, old), llvm=["17.0.6", "21.1.8"]))
    open_issue(page, 1)
    expect(page.locator("#details pre").first).to_have_text("mlir-opt input.mlir --sparsifier")
    expect(page.locator("#details summary")).to_have_text(["As reported"])


def test_on_a_phone_all_is_on_the_screen(visit, validated_examples):
    page = visit(validated_examples)
    page.set_viewport_size({"width": 360, "height": 640})
    assert (
        page.locator("#rows .badge").evaluate_all("all => Math.max(...all.map(b => b.getBoundingClientRect().right))")
        <= 360
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_text("What the words mean").click()
    expect(page.locator("#legend dt")).to_have_text([*Status, "not validated", *Verdict])
    open_issue(page, 6)
    assert page.locator(".evidence").first.bounding_box()["width"] > 300
    page.locator("#details pre").last.scroll_into_view_if_needed()
    expect(page.locator("#close")).to_be_in_viewport()


def test_report_text_stays_text(visit, built):
    markup = "<!--<script></script><img src=x onerror=document.title=1>"
    log = f"LLVM ERROR: {markup}\nStack dump:\n#0 0x0000000000401000 {markup} a.cpp:1:2"
    text = body(f"mlir-opt a.mlir '--x={markup}'", f"// {markup}\n{VALID}", log)
    page = visit(built(issue(1, text, markup, html_url="javascript:document.title=1")))
    assert table(page, "#rows")[0][4].startswith(markup)
    open_issue(page, 1)
    assert page.locator("#dialog").text_content().count(markup) == 5
    assert page.locator("img, a[href^=javascript]").count() == 0
    assert page.title() == "MLIR bug reports"


def test_5000_issues_are_drawn_a_page_at_a_time_and_all_searched(visit, built):
    page = visit(built(*(issue(number, "Text", f"Crash in op{number}x") for number in range(1, 5001))))
    expect(page.get_by_role("status")).to_have_text("5000 of 5000 issues")
    assert listed(page) == list(range(5000, 4800, -1))
    page.get_by_role("button", name="Show more").click()
    assert len(listed(page)) == 400
    page.get_by_label("Search").fill("op17x")
    assert listed(page) == [17]
    expect(page.locator("#more")).to_be_hidden()
