"use strict";
// Elements and words. Text only ever becomes a text node or an attribute's value.

/** What a click on an element does, or typing in it. @type {WeakMap<Element, (element: Element) => void>} */
const handlers = new WeakMap();

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} classes @param {Child[]} children
 */
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @template {Element} E @param {E} element @param {Record<string, string | number | boolean>} attributes */
function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** An element with a key stays the same element from one refresh to the next. @template {Element} E @param {string} key @param {E} element */
function keyed(key, element) {
  return set(element, { "data-key": key });
}

/** @param {string} key @param {string} classes @param {() => void} press @param {Child[]} children Without any, the key. */
function button(key, classes, press, ...children) {
  const element = keyed(key, set(make("button", classes, ...(children.length ? children : [key])), { type: "button" }));
  handlers.set(element, press);
  return element;
}

/** @param {string} title @param {Child[]} beside @param {Child[]} children */
function card(title, beside, ...children) {
  const element = make("section", "card", make("div", "bar", make("h2", "", title), ...beside), ...children);
  return keyed(title, set(element, { "aria-label": title, tabindex: -1 }));
}

/** @param {Chip} chip */
function chip([tone, text]) {
  return make("span", `chip ${tone}`, text);
}

/** @param {number} count */
function number(count) {
  return count.toLocaleString("en");
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${Math.floor(seconds)} s`;
  if (minutes < 60) return `${minutes} min`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h ${minutes % 60} min` : `${Math.floor(minutes / 1440)} days`;
}

/** An RFC 3339 time to the second, without its date if that is today. @param {string} wall */
function moment(wall) {
  const [date, time] = [wall.slice(0, 10), wall.slice(11, 19)];
  return new Date().toISOString().startsWith(date) ? time : `${date} ${time}`;
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {string} selector */
function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}
