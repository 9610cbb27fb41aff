// One policy for every channel of NASA's SMAP and MSL data, whose time is the sample's number. See README.md.
// It finds where a fault begins, and then learns it as normal.
import "std"

channel value: number every 1 s

/// How far outside its envelope a statistic must be, as a share of the envelope's width.
const MARGIN = 0.3
/// An envelope takes in a sample one or two blocks later.
const BLOCK = 32
/// Keeps rounding from alarming on a channel that has been constant.
const TINY = 1e-5
/// Joins the pieces of one event.
const HOLD = 64

model next = ridge(value, window: 33 samples, penalty: 3)
signal error = ewma(next.score, 10 samples)

model usual = range(value)
model usual_error = range(error)

/// The envelopes have seen enough of this recording, which may be scaled unlike the training data.
signal settled = since(not known(value)) >= 512 s
/// A statistic that hardly moves must still move by this much of the channel's span.
signal slack =
    0.02 * (max(usual.high, record_high(value, BLOCK samples)) - min(usual.low, record_low(value, BLOCK samples))) + TINY

template alarm(condition: bool) {
    rule raised {
        warning when settled and condition
        clear after HOLD samples
    }
}

/// Unlike both the training data and this recording so far.
template unlike_any(x: number) {
    model trained = range(x)
    use is = alarm(escapes(x, trained.low, trained.high, BLOCK, MARGIN, slack))
}

/// Unlike this recording so far, even if the training data had the like.
template unlike_recording(x: number) {
    use is = alarm(escapes(x, record_low(x, BLOCK samples), record_high(x, BLOCK samples), BLOCK, MARGIN, slack))
}

use surprise = alarm(escapes(error, 0, usual_error.high, BLOCK, MARGIN, TINY))
use troughs = unlike_any(min(value, 64 samples))
use peaks = unlike_any(max(value, 64 samples))
use level = unlike_any(mean(value, 32 samples))
use slow_level = unlike_recording(mean(value, 128 samples))
use spread = unlike_recording(std(value, 128 samples))
use activity = unlike_recording(mean(abs(delta(value)), 128 samples))

/// An envelope has learned an earlier fault, so a repeat is judged by the training data alone, after a long calm.
fn returns(x: number, low: number, high: number, least: number) -> bool =
    after_calm(max(x - high, low - x) > MARGIN * (high - low) + least)
fn after_calm(condition: bool) -> bool = condition and since(prev(condition)) >= 1000 s

use repeat = alarm(
    returns(error, 0, usual_error.high, TINY) or returns(value, usual.low, usual.high, TINY)
)
