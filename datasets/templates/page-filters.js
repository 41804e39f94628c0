// The exact filters. Each gives the values that an issue has in the current view.

import { builds, issues, statuses } from "./page-data.js";
import { scorerFor } from "./page-search.js";

export const isForward = ({ from, to }) => builds.find((build) => build.id === to)?.newerThan.includes(from);

function changeOf(issue, shown) {
  const [before, after] = [issue.verdicts[shown.from], issue.verdicts[shown.to]];
  if (!before || !after || before === after) return null;
  if (isForward(shown) && issue.gone[shown.to]?.includes(shown.from)) return "fixed";
  if (isForward(shown) && issue.gone[shown.from] && ["reproduced", "other_crash"].includes(after)) return "regressed";
  return after === "stale" ? "went stale" : "other change";
}

export const FILTERS = {
  status: { label: "Status", of: (issue) => [issue.status] },
  state: { label: "State", of: (issue) => [issue.state] },
  kind: { label: "Failure", of: (issue) => [issue.kind] },
  dialect: { label: "Dialect", of: (issue) => issue.dialects },
  guilty: { label: "Guilty pass", of: (issue) => [issue.guilty] },
  component: { label: "Component", of: (issue) => [issue.component] },
  verdict: {
    label: "Verdict",
    of: (issue, { build }) => (build ? [issue.verdicts[build]] : [...new Set(Object.values(issue.verdicts))]),
  },
  build: {
    label: "Build",
    of: (issue, { verdict }) => Object.keys(issue.verdicts).filter((id) => !verdict || issue.verdicts[id] === verdict),
  },
  change: { label: "Change", of: (issue, shown) => [changeOf(issue, shown)] },
};

// The issues in view, in order, and for each filter how many each of its values would give.
export function applyFilters(shown) {
  const score = scorerFor((shown.q ?? "").trim(), issues);
  const names = Object.keys(FILTERS);
  const counts = Object.fromEntries(names.map((name) => [name, new Map()]));
  const scores = new Map();
  for (const issue of issues) {
    const points = score(issue);
    if (!points) continue;
    const values = names.map((name) => FILTERS[name].of(issue, shown).filter(Boolean));
    const failed = names.filter((name, index) =>
      shown[name]
        ? !values[index].includes(shown[name])
        : name === "change" && shown.from && shown.to && !values[index].length,
    );
    if (!failed.length) scores.set(issue, points);
    names.forEach((name, index) => {
      if (failed.every((other) => other === name))
        for (const value of values[index]) counts[name].set(value, (counts[name].get(value) ?? 0) + 1);
    });
  }
  return { matches: inOrder(scores), counts };
}

// By score, then status, then the newest first. A bug's reports follow the first of them.
function inOrder(scores) {
  const rank = (issue) => statuses.indexOf(issue.status);
  const sorted = [...scores.keys()].sort(
    (a, b) => scores.get(b) - scores.get(a) || rank(a) - rank(b) || b.number - a.number,
  );
  const together = new Map(sorted.map((issue) => [issue.bug, []]));
  for (const issue of sorted) together.get(issue.bug).push(issue);
  return [...together.values()].flat();
}
