// The controls and the list, drawn from the address.

import { addressWith, view } from "./page-address.js";
import { issues, labels, meanings, statuses } from "./page-data.js";
import { badge, byId, definitions, element, row } from "./page-dom.js";
import { applyFilters, FILTERS, isForward } from "./page-filters.js";
import { showIssue } from "./page-issue.js";

const PAGE_ROWS = 200;
const SHOWN_BUILDS = 8;
const search = byId("filters").elements.q;
const selects = {};
let limit = PAGE_ROWS;
let listed = null;

function addSelect(form, name, label) {
  selects[name] = element("select", { name, ariaLabel: label });
  selects[name].onchange = () => location.assign(addressWith({ [name]: selects[name].value }));
  byId(form).append(selects[name]);
}

function fillSelect(name, any, options, chosen = "") {
  selects[name].replaceChildren(new Option(any, ""), ...options.map(([value, text]) => new Option(text, value)));
  selects[name].value = chosen;
}

function drawControls(shown, counts) {
  for (const [name, { label }] of Object.entries(FILTERS).filter(([each]) => each in selects)) {
    const given = new Set([...counts[name].keys(), shown[name]].filter(Boolean));
    const values = name === "build" ? [...labels.keys()].filter((id) => given.has(id)) : [...given].sort();
    const options = values.map((value) => [value, `${labels.get(value) ?? value} (${counts[name].get(value) ?? 0})`]);
    fillSelect(name, `Any ${label.toLowerCase()}`, options, shown[name]);
    selects[name].disabled = !options.length;
  }
  fillSelect("from", "From a build", [...labels], shown.from);
  fillSelect("to", "To a build", [...labels], shown.to);
  const isComparing = shown.from && shown.to;
  byId("comparing").open ||= Boolean(shown.from || shown.to);
  byId("direction").textContent =
    isComparing && !isForward(shown) ? "The second build is not newer, so nothing counts as fixed or regressed." : "";
  const total = [...counts.status.values()].reduce((sum, count) => sum + count, 0);
  const tabs = [["", total], ...statuses.map((status) => [status, counts.status.get(status) ?? 0])];
  byId("statuses").replaceChildren(
    ...tabs
      .filter(([status, count]) => count || status === (shown.status ?? ""))
      .map(([status, count]) =>
        element(
          "a",
          { href: addressWith({ status, issue: "" }), ariaCurrent: String(status === (shown.status ?? "")) },
          `${status || "all"} ${count}`,
        ),
      ),
  );
}

function issueRow(issue, previous, columns) {
  const address = () => addressWith({ issue: issue.id });
  const isFollowing = previous?.bug === issue.bug;
  const reports = issue.bug.length > 1 && (isFollowing ? "the same bug" : `${issue.bug.length} reports`);
  const note = [reports, issue.guilty && `in ${issue.guilty}`, issue.dialects.join(" ")].filter(Boolean).join(" · ");
  const title = element(
    "td",
    { className: "title" },
    element("span", {}, issue.title),
    note && element("span", { className: "note" }, note),
  );
  const line = row("td", [element("a", { href: address() }, issue.name), badge(issue.status), issue.state, issue.kind]);
  line.append(title);
  for (const id of columns) {
    line.append(element("td", {}, badge(issue.verdicts[id])));
    line.lastChild.dataset.build = labels.get(id);
  }
  line.className = isFollowing ? "same-bug" : "";
  line.onclick = (event) => {
    if (!event.target.closest("a")) location.assign(address());
  };
  return line;
}

function drawList(shown) {
  const { matches, counts } = applyFilters(shown);
  const chosen = [...new Set([shown.from, shown.to, shown.build])].filter((id) => labels.has(id));
  const columns = chosen.length ? chosen : [...labels.keys()].slice(-SHOWN_BUILDS);
  drawControls(shown, counts);
  byId("list").tHead.replaceChildren(
    row("th", ["Issue", "Status", "State", "Failure", "Title", ...columns.map((id) => labels.get(id))]),
  );
  byId("rows").replaceChildren(
    ...matches.slice(0, limit).map((issue, index) => issueRow(issue, matches[index - 1], columns)),
  );
  byId("count").textContent = `${matches.length} of ${issues.length} issues`;
  byId("more").hidden = matches.length <= limit;
  byId("reset").hidden = !Object.keys(shown).length;
}

function draw() {
  const { issue: opened, ...shown } = view();
  if (search.value !== (shown.q ?? "")) search.value = shown.q ?? "";
  // Opening an issue leaves the list, and the place in it, as they are.
  if (listed !== JSON.stringify(shown)) {
    listed = JSON.stringify(shown);
    limit = PAGE_ROWS;
    drawList(shown);
  }
  const issue = opened && issues.find((each) => each.id === opened);
  if (issue) {
    showIssue(issue);
    if (!byId("dialog").open) byId("dialog").showModal();
    byId("dialog").scrollTop = 0;
  } else byId("dialog").close();
}

function drawSummary() {
  const given = new Set(issues.flatMap((issue) => Object.values(issue.verdicts)));
  const verdicts = Object.keys(meanings).filter((word) => given.has(word));
  const count = (id, verdict) => String(issues.filter((issue) => issue.verdicts[id] === verdict).length);
  const lines = [...labels].map(([id, label]) => row("td", [label, ...verdicts.map((verdict) => count(id, verdict))]));
  byId("summary").append(row("th", ["Build", ...verdicts.map(badge)]), ...lines);
  byId("legend").append(...definitions(Object.entries(meanings).map(([word, meaning]) => [badge(word), meaning])));
  const runnable = issues.filter((issue) => issue.runnable).length;
  byId("totals").textContent =
    `${issues.length} issues, ${runnable} with a reproducer, ${labels.size} builds. ` +
    "The reports remain their authors' text.";
}

for (const [name, { label }] of Object.entries(FILTERS))
  if (name !== "status" && name !== "change") addSelect("filters", name, label);
addSelect("comparison", "from", "From");
addSelect("comparison", "to", "To");
addSelect("comparison", "change", FILTERS.change.label);
search.oninput = () => {
  // A search is one step back, however many keys it took.
  history[view().q ? "replaceState" : "pushState"](null, "", addressWith({ q: search.value }));
  draw();
};
byId("filters").onsubmit = (event) => event.preventDefault();
byId("more").onclick = () => {
  limit += PAGE_ROWS;
  drawList(JSON.parse(listed));
};
byId("close").onclick = () => byId("dialog").close();
byId("dialog").onclose = () => {
  if (view().issue && !byId("dialog").open) history.pushState(null, "", addressWith({ issue: "" }));
};
window.onhashchange = draw;
drawSummary();
draw();
