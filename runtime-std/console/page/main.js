// The header, the choice of page, the keys, and the refreshes.

const opened = Date.now();

function chooseView() {
  let name = state.fleet.length === 1 ? state.fleet[0].name : "";
  name ||= state.fleet.find((it) => `#${encodeURIComponent(it.name)}` === location.hash)?.name ?? "";
  if (name !== (state.view?.name ?? "")) state.view = name ? newView(name) : null;
  return state.view;
}

/** @returns {Chip[]} */
function headline() {
  if (!state.heard && !state.fault && Date.now() - opened < PATIENCE) return [["plain", "Connecting…"]];
  if (isLost()) {
    const old = state.heard ? ` for ${duration((Date.now() - state.heard) / 1000)}. All below is old` : "";
    return [["lost", `No connection to the service${old}${state.fault && ` (${state.fault})`}`]];
  }
  return state.isLocked ? [["blind", "Not signed in: nothing is shown"]] : fleetChips();
}

/** @param {boolean} isAsked The operator has just done something, and waits to see it. */
function paint(isAsked = false) {
  const chips = headline();
  const signOut = () => (keepToken("", ""), refresh(true));
  const account = state.token ? [make("b", "text", state.user), button("Sign out", "tool", signOut)] : [button("Sign in", "tool", signIn)];
  const clock = make("span", "time", `${new Date().toISOString().slice(11, 19)} UTC`);
  const standing = set(make("div", "chips", ...chips.map(chip)), { id: "headline" });
  show("header", [linkTo("", "brand", "ADP"), standing, make("div", "account", clock, ...account)]);
  document.title = `${chips[0][0] === "lost" ? "No connection" : chips[0][1]} · ADP`;
  document.body.classList.toggle("disconnected", chips[0][0] === "lost");
  if (!isAsked && isAiming()) return;
  const { view, fleet } = state;
  show("nav", view && fleet.length > 1 ? navigation() : []);
  const locked = () => card("This console needs a token", [], make("div", "tools", button("Sign in", "tool primary", signIn)));
  show("main", state.isLocked ? [locked()] : view ? spacecraftPage(view) : state.heard ? overview() : []);
}

const fleetInTurn = inTurn(readFleet);
const viewInTurn = inTurn(async () => {
  const view = chooseView();
  if (view) await readStatus(view);
});
const journalInTurn = inTurn(async () => {
  if (state.view) await readJournal(state.view);
});

/** Each part is shown as it comes, so that one which hangs holds up no other. @param {boolean} isAsked */
async function refresh(isAsked = false) {
  const shown = () => paint(isAsked);
  const view = () => viewInTurn().then(shown).then(journalInTurn).then(shown);
  await Promise.all([fleetInTurn().then(() => (chooseView()?.status === null ? view() : shown())), view()]);
}

addEventListener("hashchange", () => {
  chooseView();
  paint(true);
  scrollTo(0, 0);
  part("main").focus({ preventScroll: true });
  void refresh(true);
});
addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || (target instanceof Element && target.closest("dialog, input"))) return;
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("main .summary, main .tile")]);
  const at = rows.findIndex((row) => (row.closest("li") ?? row).contains(document.activeElement));
  const next = { "/": part("main input"), j: rows[at + 1], k: rows[at - 1] }[key];
  next?.focus();
  if (next) event.preventDefault();
});
// A browser slows the timers of a hidden tab.
document.addEventListener("visibilitychange", () => (paint(true), refresh()));
setInterval(() => (paint(), refresh()), PERIOD);
paint(true);
void refresh(true);
