//! Code for these policies alone, compiled for this processor. It knows nothing of time or of unknown values.

const WINDOW: usize = 64;

pub fn limits(columns: &[f64], frames: usize) -> u64 {
    let mut events = 0;
    for (channel, column) in columns.chunks(frames).enumerate() {
        let (centre, mut runs, mut state) = (20.0 + channel as f64, [0u32; 2], 0);
        let is_outside = |x: f64, width: f64| (x < centre - width) | (x > centre + width);
        for block in column.chunks(64) {
            if runs[0] == 0 && block.iter().fold(0, |any, &x| any | u64::from(is_outside(x, 5.0))) == 0 {
                continue;
            }
            for &x in block {
                runs = [0, 1].map(|level| u32::from(is_outside(x, [5.0, 8.0][level])) * (runs[level] + 1));
                let now = u8::from(runs[0] >= 3) + u8::from(runs[1] >= 3);
                events += u64::from(std::mem::replace(&mut state, now) != now);
            }
        }
    }
    events
}

/// Running sums, which drift, with a channel in each lane.
pub fn windows(rows: &[f64], channels: usize) -> u64 {
    let zeros = vec![0.0; channels];
    let (mut sums, mut squares, mut others) = (zeros.clone(), zeros.clone(), zeros.clone());
    let (mut runs, mut states, mut events) = (vec![0u64; channels], vec![0u64; channels], 0);
    let row = |frame: usize| &rows[frame * channels..][..channels];
    for frame in 0..rows.len() / channels {
        let (now, before) = (row(frame), row(frame.saturating_sub(1)));
        let (old, is_full) = (frame.checked_sub(WINDOW).map_or(&zeros[..], row), frame + 1 >= WINDOW);
        let (old, sums, squares) = (&old[..channels], &mut sums[..channels], &mut squares[..channels]);
        let (runs, states, others) = (&mut runs[..channels], &mut states[..channels], &mut others[..channels]);
        others.iter_mut().zip(&now[1..]).for_each(|(other, next)| *other = next - 1.0);
        others[channels - 1] = now[0] + (channels - 1) as f64;
        for c in 0..channels {
            let x = now[c];
            sums[c] += x - old[c];
            squares[c] += x * x - old[c] * old[c];
            let mean = sums[c] * (1.0 / WINDOW as f64);
            let is_outlier = (x - mean) * (x - mean) > 16.0 / (WINDOW - 1) as f64 * (squares[c] - sums[c] * mean);
            runs[c] = if (x - others[c]).abs() > 3.0 { runs[c] + 1 } else { 0 };
            let state = u64::from(is_outlier & is_full)
                | u64::from((x - before[c]).abs() > 4.0) << 1
                | u64::from(runs[c] >= 10) << 2;
            let changed = std::mem::replace(&mut states[c], state) ^ state;
            events += (changed & 1) + (changed >> 1 & 1) + (changed >> 2);
        }
    }
    events
}
