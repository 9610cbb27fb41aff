// Refreshing without disturbing: elements are kept, the page waits for a moving hand, and a click on what has just moved is dropped.

/** In milliseconds: how long after it moves a pointer counts as aiming, the longest wait for it, and a reaction's time. */
const [AIMING, LONGEST_HOLD, REACTION] = [1500, 4000, 700];
const pointer = { x: -1, y: -1, moved: -Infinity, heldSince: Infinity, shifted: -Infinity };

/** @param {Node} node */
function keyOf(node) {
  return node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key") ?? ""}` : node.nodeName;
}

/** Makes an element's children like these new ones. @param {Element} parent @param {Node[]} wanted */
function morph(parent, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) spare.get(keyOf(node))?.push(node) ?? spare.set(keyOf(node), [node]);
  const nodes = wanted.map((fresh) => {
    const old = spare.get(keyOf(fresh))?.shift();
    if (old instanceof Element && fresh instanceof Element) {
      for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      const handler = handlers.get(fresh);
      if (handler) handlers.set(old, handler);
      morph(old, [...fresh.childNodes]);
    } else if (old && old.nodeValue !== fresh.nodeValue) {
      old.nodeValue = fresh.nodeValue;
    }
    return old ?? fresh;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function underPointer() {
  return document.elementFromPoint(pointer.x, pointer.y)?.closest("main button, main a");
}

/** Whether a refresh of the main part should wait. The header never does. */
function isAiming() {
  const now = performance.now();
  if (now - pointer.moved > AIMING || !underPointer()) return false;
  pointer.heldSince = Math.min(pointer.heldSince, now);
  return now - pointer.heldSince < LONGEST_HOLD;
}

/** @param {string} selector @param {Child[]} children */
function show(selector, children) {
  const [root, focused, aimed] = [part(selector), document.activeElement, underPointer()];
  // If what has the focus goes, the focus must not land on some other command.
  const havens = [focused, focused?.closest("li")?.querySelector(".summary"), focused?.closest("section"), root];
  const hadFocus = root.contains(focused);
  morph(root, [...make("div", "", ...children).childNodes]);
  if (hadFocus && document.activeElement !== focused) {
    /** @type {HTMLElement} */ (havens.find((haven) => haven?.isConnected)).focus({ preventScroll: true });
  }
  if (selector === "main") pointer.heldSince = Infinity;
  if (underPointer() !== aimed) pointer.shifted = performance.now();
}

/** @param {Event} event @param {string} selector */
function dispatch(event, selector) {
  const element = event.target instanceof Element && event.target.closest(selector);
  if (!element) return;
  const isClicked = event instanceof MouseEvent && event.detail > 0;
  if (isClicked && element.matches("main .command") && performance.now() - pointer.shifted < REACTION) {
    say("The page moved just as you clicked, so nothing was done.", "attention");
  } else {
    handlers.get(element)?.(element);
  }
}

addEventListener("click", (event) => dispatch(event, "button"));
addEventListener("input", (event) => dispatch(event, "input"));
addEventListener("pointermove", ({ clientX: x, clientY: y }) => Object.assign(pointer, { x, y, moved: performance.now() }));
