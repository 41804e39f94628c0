// One issue, in the dialog.

import { addressWith } from "./page-address.js";
import { detailsOf, labels, meanings } from "./page-data.js";
import { badge, byId, code, definitions, element, link } from "./page-dom.js";

const heading = (text) => element("h3", {}, text);
const caseOf = ({ command, input }) => [code(command, "command"), code(input)];
const buildNames = (ids) => ids.map((id) => labels.get(id)).join(", ");

function verdictHistory(runs) {
  const items = runs.map(({ build, verdict, evidence, rules, outdated }) =>
    element(
      "li",
      {},
      element("b", {}, labels.get(build)),
      " ",
      badge(verdict),
      element("span", { className: "dim" }, ` ${meanings[verdict]}${outdated ? " (outdated)" : ""}`),
      element("span", { className: "evidence" }, evidence + (rules.length ? ` Ported by ${rules.join(", ")}.` : "")),
    ),
  );
  return element("ul", { className: "history" }, ...items);
}

function reproducerParts({ title, withheld, link: url, runs, forms: [first, ...others], actual, expected }) {
  const caption = ({ how, builds }) => how + (builds.length ? ` ${buildNames(builds)}` : "");
  return [
    heading(title),
    verdictHistory(runs),
    withheld && element("p", {}, "Its input is withheld, as it holds something private."),
    others.length && element("p", {}, `${caption(first)}:`),
    ...caseOf(first),
    !first.input && url && element("p", {}, link(url, url)),
    ...others.map((form) => element("details", {}, element("summary", {}, caption(form)), ...caseOf(form))),
    ...(actual ? [element("p", {}, "The output that was reported:"), code(actual)] : []),
    ...(expected ? [element("p", {}, "The output that was expected:"), code(expected)] : []),
  ];
}

function fixFact(issue, { commit, pr, state, files }) {
  const home = `https://github.com/${issue.repo}`;
  const parts = [
    commit && link(`${home}/commit/${commit}`, commit.slice(0, 12)),
    " ",
    pr && link(`${home}/pull/${pr}`, `#${pr}`),
  ];
  return ["Fix", ...parts, ` (${state})`, files.length && element("span", { className: "note" }, files.join(", "))];
}

export function showIssue(issue) {
  const details = detailsOf(issue);
  const { reduction } = details;
  const duplicates = issue.bug.filter((other) => other !== issue);
  const facts = definitions([
    ["Status", badge(issue.status), ` ${details.standing}`],
    ["State", issue.state],
    ["Failure", [issue.kind, details.message].filter(Boolean).join(": ")],
    ["Guilty pass", issue.guilty],
    ["Component", issue.component],
    ["Dialects", issue.dialects.join(", ")],
    ["Passes", issue.passes.join(", ")],
    [
      "Same bug",
      ...duplicates.flatMap((other) => [element("a", { href: addressWith({ issue: other.id }) }, other.name), " "]),
    ],
    ...details.fixes.map((fix) => fixFact(issue, fix)),
    ["No reproducer", details.reason],
  ]);
  const parts = [
    element("dl", {}, ...facts),
    ...(reduction ? [heading(`Reduced on ${labels.get(reduction.build)}`), ...caseOf(reduction)] : []),
    ...details.reproducers.flatMap(reproducerParts),
    ...(issue.trace ? [heading(`Top of the reported trace (${details.frames} frames)`), code(issue.trace)] : []),
  ];
  byId("heading").replaceChildren(link(details.url, issue.name), " ", issue.title);
  byId("details").replaceChildren(...parts.filter(Boolean));
}
