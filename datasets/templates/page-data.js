// The data blocks of the page.

const blocks = (kind) => [...document.querySelectorAll(`script.${kind}`)];
const read = (block) => JSON.parse(block.textContent);
const detailBlocks = blocks("details");

export const [{ builds, meanings, statuses }] = blocks("header").map(read);
export const labels = new Map(builds.map((build) => [build.id, build.label]));
export const issues = blocks("issues").flatMap(read);
const bugs = new Map();

const manyRepos = new Set(issues.map((issue) => issue.repo)).size > 1;
issues.forEach((issue, index) => {
  issue.block = detailBlocks[index];
  issue.id = `${issue.repo}#${issue.number}`;
  issue.name = manyRepos ? issue.id : `#${issue.number}`;
  issue.status ??= "not validated";
  const cluster = `${issue.repo}#${issue.cluster}`;
  if (!bugs.has(cluster)) bugs.set(cluster, []);
  issue.bug = bugs.get(cluster);
  issue.bug.push(issue);
});

export const detailsOf = (issue) => read(issue.block);
