// Strings become text nodes here, so report text is never markup.

import { meanings } from "./page-data.js";

const COPIED_MILLISECONDS = 1500;

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child));
  return node;
}

export const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));

export const badge = (word) => word && element("span", { className: `badge ${word}`, title: meanings[word] }, word);

export function link(url, text) {
  return /^https?:\/\//.test(url ?? "") ? element("a", { href: url, rel: "noreferrer" }, text) : text;
}

export function definitions(pairs) {
  const given = pairs.filter(([, ...values]) => values.some((value) => value));
  return given.flatMap(([term, ...values]) => [element("dt", {}, term), element("dd", {}, ...values)]);
}

export function code(text, className = "") {
  if (!text) return null;
  const block = element("pre", { className }, text);
  const button = element("button", { type: "button" }, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(block);
    if (navigator.clipboard) await navigator.clipboard.writeText(text);
    else document.execCommand("copy");
    button.textContent = "Copied";
    setTimeout(() => button.replaceChildren("Copy"), COPIED_MILLISECONDS);
  };
  return element("div", { className: "code" }, block, button);
}
