// Signing in, and the commands. All but the mildest are confirmed in a dialog, which no refresh touches.

/** @type {[text: string, seconds: number][]} */
const EXPIRIES = [["15 minutes", 900], ["1 hour", 3600], ["8 hours", 28800], ["1 day", 86400], ["7 days", 604800]];
const PATIENT = 60_000;

/** @param {string} text @param {string} tone */
function say(text, tone = "plain") {
  const note = make("p", tone, text);
  part("#said").replaceChildren(note);
  setTimeout(() => note.remove(), tone === "fault" ? 20_000 : 6000);
}

/** Whether it was submitted. @param {Question} question @returns {Promise<boolean>} */
function inquire({ title, verb, body, isGrave, submit }) {
  const [fault, confirm] = [set(make("p", "fault tone"), { role: "alert" }), make("button", `tool ${isGrave ? "grave" : "primary"}`, verb)];
  const cancel = button("Cancel", "tool", () => dialog.close());
  const form = make("form", "", make("h2", "", title), ...body, fault, make("div", "tools", cancel, confirm));
  const dialog = set(make("dialog", "", form), { "aria-label": title });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    // What has been sent cannot be cancelled.
    confirm.disabled = cancel.disabled = true;
    try {
      await submit();
      dialog.close("done");
    } catch (error) {
      fault.textContent = messageOf(error);
      if (!dialog.open) say(messageOf(error), "fault");
    }
    confirm.disabled = cancel.disabled = false;
  });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((done) => dialog.addEventListener("close", () => (dialog.remove(), done(dialog.returnValue === "done"))));
}

/** @param {string} label @param {HTMLElement} control */
function field(label, control) {
  return make("label", "", make("span", "faint", label), set(control, { required: "", autocomplete: "off" }));
}

function signIn() {
  const input = set(make("input", ""), { type: "password", pattern: "\\s*[!-~]+\\s*" });
  const hint = make("p", "faint", "The first token is in the file ", make("code", "", "token"), " of the service's state folder. It is kept until this tab closes.");
  const submit = async () => {
    const token = input.value.trim();
    keepToken(token, /** @type {{ name: string }} */ (await ask("user", { token })).name);
    void refresh(true);
  };
  return inquire({ title: "Sign in", verb: "Sign in", body: [field("Token", input), hint], submit });
}

/** @param {string} name @param {Command} body */
async function send(name, body) {
  try {
    const { message } = /** @type {{ message: string }} */ (await ask(`${pathOf(name)}/commands`, { body, patience: PATIENT }));
    say(`${name}: ${message}`);
  } finally {
    void refresh(true);
  }
}

/** A button for a command, which first has the operator sign in. @param {string} label @param {() => Promise<unknown>} act */
function commandButton(label, act, classes = "") {
  const press = async () => {
    try {
      if (state.token || (await signIn())) await act();
    } catch (error) {
      say(`${label}: ${messageOf(error)}`, "fault");
    }
  };
  return button(label, `tool command ${classes}`, press);
}

/** @param {string} label @param {string} name @param {Command} command */
function atOnce(label, name, command) {
  return commandButton(label, () => send(name, command));
}

/** @param {string} verb @param {string} name @param {string} what @param {Child[]} body @param {Command} command */
function confirmed(verb, name, what, body, command, isGrave = false) {
  const question = { title: `${verb} ${what} on ${name}?`, verb, body, isGrave, submit: () => send(name, command) };
  return commandButton(`${verb}…`, () => inquire(question));
}

const MEANINGS = {
  Shelve: "Its alarms are out of the way until then. It still detects and acts.",
  Reset: "Its latch is released, and it may act again.",
  Disable: "It neither detects nor acts until someone enables it. This does not expire.",
  Enable: "It detects again, and may act at once.",
};

/** Without a monitor, the dialog asks for one. @param {keyof typeof MEANINGS} verb @param {string} name @param {string} [monitor] */
function monitorButton(verb, name, monitor) {
  return commandButton(`${verb}…`, () => {
    const [which, reason, isShelf] = [make("input", ""), set(make("input", ""), { maxlength: 500, pattern: ".*\\S.*" }), verb === "Shelve"];
    const expiry = make("select", "", ...EXPIRIES.map(([text, seconds]) => new Option(text, String(seconds), seconds === 3600, seconds === 3600)));
    const fields = [!monitor && field("Monitor", which), isShelf && field("Reason", reason), isShelf && field("For", expiry)];
    const submit = () => {
      const command = { command: verb.toLowerCase(), monitor: monitor ?? which.value.trim() };
      return send(name, isShelf ? { ...command, seconds: Number(expiry.value), reason: reason.value.trim() } : command);
    };
    const body = [...fields, make("p", "faint", MEANINGS[verb])];
    return inquire({ title: `${verb} ${monitor ?? "a monitor"} on ${name}?`, verb, body, isGrave: verb === "Disable", submit });
  });
}
