//! R2U2 on the limits, with two formulas a channel, which `monitors.py` has compiled. It has no statistics of windows.

use r2u2_core::{get_monitor, get_output_buffer, load_float_array, monitor_step};

pub fn prepare(specification: &[u8], rows: &[f64], channels: usize) -> impl FnOnce() -> u64 {
    let mut monitor = Box::new(get_monitor(specification));
    move || {
        let (mut truths, mut changed_at, mut events) = (vec![false; 2 * channels], vec![usize::MAX; channels], 0);
        for (frame, row) in rows.chunks(channels).enumerate() {
            load_float_array(&mut monitor, 0, row);
            assert!(monitor_step(&mut monitor), "a queue has overflowed");
            // Before the third sample, "historically" holds of fewer than three.
            for output in get_output_buffer(&monitor).iter().filter(|_| frame >= 2) {
                let (formula, truth) = (output.spec_num as usize, output.verdict.truth);
                if std::mem::replace(&mut truths[formula], truth) != truth {
                    events += u64::from(std::mem::replace(&mut changed_at[formula / 2], frame) != frame);
                }
            }
        }
        events
    }
}
