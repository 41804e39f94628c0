// Finds issues by number, by words, or by a pasted crash.

const CRASH = /Assertion|LLVM ERROR|UNREACHABLE|Stack dump|error: |#\d+ 0x/;
const FRAME = /#\d+ +0x/;
const TOP_FRAMES = 6;

// Numbers, paths and spacing vary between machines.
const stable = (text) => text.replace(/0x[0-9a-f]+|\d+|(?:\/[\w.+-]+){2,}/g, "#").replace(/\s+|\.$/g, "");
const lastName = (name) => name.split("::").pop();

function crashScorer(log) {
  const plain = stable(log);
  const hasFrames = FRAME.test(log);
  const names = new Set(log.match(/\w+/g));
  const hasMessage = /Assertion|LLVM ERROR|UNREACHABLE/.test(log);
  const hasPlace = /\.(?:cpp|h|inc)\b/.test(log);
  const hasTypes = /\[(?:with )?\w+ = /.test(log);
  return (failure) => {
    const shared = failure.culprits.filter((name) => log.includes(name)).length;
    if (hasFrames && failure.culprits.length && !shared) return 0;
    if (!failure.message) return !hasMessage && shared && log.includes(failure.culprits[0]) ? shared : 0;
    failure.key ??= stable(/&& *"(.{12,})"/.exec(failure.message)?.[1] ?? failure.message);
    const isPlaced =
      !(hasPlace && failure.file) || log.includes(failure.file) || names.has(lastName(failure.function ?? ""));
    const isTyped = !hasTypes || (failure.types?.match(/\w+/g) ?? []).every((name) => names.has(name));
    return isPlaced && isTyped && plain.includes(failure.key) ? TOP_FRAMES + shared : 0;
  };
}

function textOf(issue) {
  const failures = issue.failures.flatMap((failure) => [failure.message, failure.function, ...failure.culprits]);
  const words = [issue.title, issue.guilty, issue.component, ...issue.passes, ...failures, issue.trace];
  issue.text ??= words.join("\n").toLowerCase();
  return issue.text;
}

// Gives each issue a score, which is 0 where it doesn't match.
export function scorerFor(query, issues) {
  const [, repo, mark, number] = /^(?:([\w.-]+\/[\w.-]+)(?=#))?(#?)(\d+)$/.exec(query) ?? [];
  const isNamed = (issue) =>
    issue.number === Number(number) && (!repo || repo.toLowerCase() === issue.repo.toLowerCase());
  if (mark) return (issue) => Number(isNamed(issue));
  if (CRASH.test(query)) {
    const score = crashScorer(query);
    const scores = new Map(issues.map((issue) => [issue, Math.max(0, ...issue.failures.map(score))]));
    if ([...scores.values()].some(Boolean)) return (issue) => scores.get(issue);
  }
  // The name of a dialect means that dialect, so that `cf` doesn't find `scf`.
  const dialects = new Set(issues.flatMap((issue) => issue.dialects));
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const has = (issue, word) =>
    dialects.has(word) ? issue.dialects.includes(word) : (issue.text ?? textOf(issue)).includes(word);
  return (issue) => (isNamed(issue) ? 2 : Number(words.every((word) => has(issue, word))));
}
