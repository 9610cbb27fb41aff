"use strict";
// Elements, colours and numbers. Text only ever becomes a text node.

const SEVERITIES = ["watch", "warning", "distress", "critical", "severe"];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {(Node | string | false | null | undefined)[]} children
 */
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} classes @param {() => void} press @param {(Node | string | false)[]} children */
function button(classes, press, ...children) {
  const element = make("button", classes, ...children);
  element.addEventListener("click", press);
  return element;
}

/** One of the style sheet's colours. @param {string} name */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} value */
function isInfinite(value) {
  return Math.abs(value) >= Number.MAX_VALUE;
}

/** @param {number} value */
function figure(value, digits = 6) {
  if (isInfinite(value)) return value > 0 ? "inf" : "-inf";
  const short = Number(value.toPrecision(digits));
  return short !== 0 && (Math.abs(short) < 1e-4 || Math.abs(short) >= 1e9) ? short.toExponential() : String(short);
}

/** @param {Series} series @param {number | null | undefined} value */
function valueText(series, value) {
  if (value == null) return "unknown";
  const word = series.words?.find(([own]) => own === value);
  return word ? word[1] : `${figure(value, Number.isInteger(value) ? 15 : 6)} ${series.unit}`.trim();
}

/** The least of 1, 2 and 5 times a power of ten that is at least `step`. @param {number} step */
function roundStep(step) {
  const power = 10 ** Math.floor(Math.log10(step));
  return power * ([1, 2, 5].find((factor) => factor * power >= step) ?? 10);
}

/** @param {number} low @param {number} high @param {number} step */
function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  const count = Math.min(Math.floor(high / step) - first + 1, 50);
  return Array.from({ length: count }, (_, at) => (first + at) * step);
}

/** The index of the last point that starts no later than `time`, or -1. @param {Point[]} points @param {number} time */
function pointAt(points, time) {
  let [low, high] = [0, points.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (points[middle][0] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
