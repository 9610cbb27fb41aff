// How each spacecraft stands, in a few words; and the overview of them all.

const SEVERITIES = ["severe", "critical", "distress", "warning", "watch"];
/** From the most pressing. A spacecraft that is not protected comes before a mere warning. */
const TONES = ["severe", "critical", "fault", "distress", "warning", "attention", "blind", "watch", "plain", "nominal"];

/** @param {{ contact: Contact, silent_for: number | null }} it @param {SourceState | undefined} source @returns {Chip | null} */
function contactChip({ contact, silent_for }, source) {
  const since = silent_for === null ? "" : ` for ${duration(silent_for)}`;
  if (source === "standby") return ["blind", "On standby"];
  if (contact === "never") return ["fault", "No telemetry yet"];
  if (contact === "lost") return ["fault", `Signal lost${since}`];
  if (source === "down") return ["fault", "Source down"];
  if (source === "catching_up") return ["blind", "Catching up"];
  return contact === "between" ? ["blind", `Between passes${since}`] : null;
}

/** All that keeps a spacecraft from being nominal, the most pressing first. @param {Summary} it @returns {Chip[]} */
function chipsOf(it) {
  if (!it.answers) return [["fault", "Does not answer"]];
  const contact = contactChip(it, it.source);
  /** @type {[tone: string, count: number, word: string][]} */
  const counts = [
    ["attention", it.held, "to approve"],
    ["attention", it.past, "past"],
    ["attention", it.over, "over, unacknowledged"],
    ["blind", contact ? 0 : it.blind, "blind"],
    ["plain", it.waiting, "waiting"],
    ["plain", it.shelved, "shelved"],
    ["plain", it.disabled, "disabled"],
  ];
  for (const severity of SEVERITIES) counts.push([severity, it.active[severity], severity]);
  /** @type {Chip[]} */
  const chips = counts.filter(([, count]) => count > 0).map(([tone, count, word]) => [tone, `${number(count)} ${word}`]);
  if (contact) chips.push(contact);
  if (it.reasons.length > (contact?.[0] === "fault" || it.source === "standby" ? 1 : 0)) chips.push(["fault", "Service fault"]);
  else if (it.problems > it.reasons.length) chips.push(["attention", counted(it.problems, "problem")]);
  if (!it.monitors) chips.push(["plain", "No monitors"]);
  return chips.length ? chips.sort(byTone) : [["nominal", "Nominal"]];
}

/** @param {Chip} a @param {Chip} b */
function byTone(a, b) {
  return TONES.indexOf(a[0]) - TONES.indexOf(b[0]);
}

/** The fleet in a few words. @returns {Chip[]} */
function fleetChips() {
  const { fleet } = state;
  if (fleet.length === 1) return chipsOf(fleet[0]);
  const known = fleet.filter((it) => it.answers);
  /** @param {(it: Counts) => number | boolean} read */
  const sum = (read) => known.reduce((total, it) => total + Number(read(it)), 0);
  /** @type {[tone: string, count: number, word: string][]} */
  const counts = [
    ["fault", fleet.filter((it) => it.reasons.length && !(it.answers && it.source === "standby")).length, "unprotected"],
    ["blind", sum((it) => it.source === "standby"), "on standby"],
    ["attention", sum((it) => it.held), "to approve"],
    ["attention", sum((it) => it.unacknowledged), "unacknowledged"],
    ["blind", sum((it) => it.contact === "between"), "between passes"],
    ["blind", sum((it) => it.contact === "yes" && it.blind), "blind"],
  ];
  for (const severity of SEVERITIES) counts.push([severity, sum((it) => it.active[severity]), severity]);
  /** @type {Chip[]} */
  const chips = counts.filter(([, count]) => count > 0).map(([tone, count, word]) => [tone, `${number(count)} ${word}`]);
  const nominal = fleet.filter((it) => chipsOf(it)[0][0] === "nominal").length;
  return [...chips.sort(byTone), [nominal === fleet.length && nominal ? "nominal" : "plain", `${nominal} of ${fleet.length} nominal`]];
}

/** @param {string} name @param {string} classes @param {Child[]} children */
function linkTo(name, classes, ...children) {
  return keyed(name, set(make("a", classes, ...children), { href: `#${encodeURIComponent(name)}` }));
}

/** The list at the side. Its order never changes. */
function navigation() {
  const links = state.fleet.map((it) => {
    const [tone, text] = chipsOf(it)[0];
    const link = linkTo(it.name, tone, make("b", "text", it.name), make("span", "tone text", text));
    return set(link, { "aria-current": it.name === state.view?.name });
  });
  return [linkTo("", "all", "← Fleet"), ...links];
}

function overview() {
  const all = state.fleet.map((it) => ({ it, chips: chipsOf(it) }));
  const tiles = all.map(({ it, chips: [[tone, text], ...more] }) => {
    const rest = more.length > 0 && make("span", "faint", ` +${more.length}`);
    const brief = make("span", "tone", text.split(" for ")[0]);
    return set(linkTo(it.name, `tile ${tone}`, make("b", "text", it.name), make("span", "text", brief, rest)), { title: `${it.name}: ${text}` });
  });
  const pressing = all.filter(({ it, chips }) => chips.some(([tone]) => !["nominal", "plain", "blind"].includes(tone)) || (it.answers && it.contact === "yes" && it.blind));
  const rows = pressing.sort((a, b) => byTone(a.chips[0], b.chips[0])).map(({ it, chips }) => {
    const about = [it.answers && it.worst, ...it.reasons].filter(Boolean).join(" · ");
    return linkTo(it.name, `pressing ${chips[0][0]}`, make("b", "text", it.name), make("span", "chips", ...chips.map(chip)), make("span", "faint text", about));
  });
  return [
    card("Fleet", [make("span", "faint", `${number(all.length)} spacecraft`)], make("div", "tiles", ...tiles)),
    rows.length > 0 && card("Needs attention", [], ...rows),
  ];
}
