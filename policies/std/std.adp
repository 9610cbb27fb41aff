// The standard library: `import "std"`. Each function is unknown whenever it cannot tell. tests.adp has an example of each.

/// The last `n` samples are all the same, as no live analogue sensor's are.
fn stuck(x: any, n: const int) -> bool = max(x, n samples) == min(x, n samples)

/// The latest sample is more than `height` from the median of the last `n`.
/// A lasting step counts too, until half of the window has followed it.
fn spike(x: any, height: any, n: const int = 5) -> bool = abs(x - median(x, n samples)) > height

/// The line through the last `n` samples rises or falls faster than `fastest`, such as `0.5 degC/min`.
fn drift(x: any, fastest: any, n: const int) -> bool = abs(slope(x, n samples)) > fastest

/// There has been no valid value for `longest`, counted from the start if there has never been one.
fn dropout(x: any, longest: const s) -> bool = since(known(x)) >= longest

/// True for an instant when a counter falls, however long the gap before it, as after a reboot.
/// A fall from above `wraps_above` is taken for the counter wrapping round.
fn counter_reset(counter: int, wraps_above: const int = 0x7FFF_FFFF_FFFF_FFFF) -> bool =
    changed(counter) and counter < before_change(counter) and before_change(counter) <= wraps_above

/// What is measured has differed from what is commanded for longer than it takes to follow.
fn disobeys(commanded: any, measured: any, settling: const s) -> bool = held(commanded != measured, settling)

/// At least `k` of the votes are true. It is unknown only if the missing votes could decide it.
fn at_least(k: const int, votes: bool[]) -> bool =
    count(known(vote) and vote for vote in votes) >= k
    or count(not known(vote) or vote for vote in votes) >= k and all(vote or not vote for vote in votes)

/// More than half of the votes are true.
fn majority(votes: bool[]) -> bool = at_least(int(len(votes) / 2) + 1, votes)

/// Page's CUSUM: the level has moved from `target`, either way. Each sample adds what lies beyond `slack`, and the sum
/// passes `threshold`. Half the shift to be found, and five deviations of the noise, are the usual choices.
fn shifted(x: any, target: any, slack: any, threshold: any) -> bool =
    cusum(x - target - slack) > threshold or cusum(target - x - slack) > threshold

/// Two warnings for any analogue sensor: `NAME.frozen` and `NAME.silent`.
template sensor_health(x: any, frozen_for: const int, silent_for: const s) {
    /// The sensor repeats one value.
    rule frozen { warning when stuck(x, frozen_for) }
    /// The sensor gives no valid samples.
    rule silent { warning when dropout(x, silent_for) }
}

/// x has left an envelope that starts as `low .. high` and widens to take in all but the last `n` to 2 `n` samples.
/// It must be outside by `margin` of the envelope's width, and by `slack` more. A lasting fault is soon taken in too.
fn escapes(x: any, low: any, high: any, n: const int, margin: const number, slack: any) -> bool =
    max(x - max(high, record_high(x, n samples)), min(low, record_low(x, n samples)) - x)
    > margin * (max(high, record_high(x, n samples)) - min(low, record_low(x, n samples))) + slack

/// How many deviations x is above the mean of the `n` samples before it. The deviation is taken to be at least `noise`.
fn normalised(x: any, n: const int, noise: any) -> number =
    (x - prev(mean(x, n samples))) / max(prev(std(x, n samples)), noise)

/// How far the mean of the last `n` samples is from that of the last `baseline`, in deviations of the `n`.
/// It sees the slow change that `normalised` follows and hides.
fn drift_score(x: any, n: const int, baseline: const int, noise: any) -> number =
    abs(mean(x, n samples) - mean(x, baseline samples)) / max(std(x, n samples), noise)
