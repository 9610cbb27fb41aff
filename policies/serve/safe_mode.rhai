// Commands safe mode, and tells whoever is on call.

// The action may have waited for a pass, so look again.
if values.manoeuvring != false {
    retry("a manoeuvre may be under way");
}

// If this fails the attempt ends here. The next one sends it with the same key.
post("mcs", "/mode", #{ mode: "SAFE", reason: event.why ?? "no telemetry" });

// The command has gone, so a pager that is down must not fail the action.
try {
    let volts = values.voltage ?? "unknown";
    post("pager", "/alerts", #{ summary: `${spacecraft} was put in safe mode; battery voltage: ${volts}` });
} catch (failure) {
    log(`nobody was paged: ${failure.message}`);
}
