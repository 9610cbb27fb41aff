//! Random networks, in lanes and by the shared kernels.

use std::collections::BTreeSet;

use adp_embedded::model::convolution::Convolution;
use adp_embedded::model::integer::{GROUP, NO_LIMIT};
use adp_embedded::model::network::{put_head, put_layer};
use adp_embedded::model::{forest, network};
use fastrand::Rng;

use super::*;

const HELD: usize = 80;

fn reals(random: &mut Rng, count: usize) -> Vec<u32> {
    (0..count).map(|_| if random.u8(..20) == 0 { -0.0 } else { random.f32() - 0.4 }.to_bits()).collect()
}

/// The outputs and the data of a layer that may fit a window of some channels.
fn layer(random: &mut Rng, kernel: Kernel, inputs: usize, channels: usize) -> (usize, Vec<u32>) {
    use Kernel::*;
    let any = random.usize(1..40);
    match kernel {
        Dense | Distances => (any, reals(random, kernel.data_words(inputs, any, &[]))),
        Affine => (inputs, reals(random, 2 * inputs)),
        Int8 | Int8Relu => {
            let head = [random.i32(-3..12) as u32, if random.bool() { NO_LIMIT } else { random.u32(..40_000) }];
            let weights = (0..(1 + inputs.div_ceil(GROUP)) * any).map(|_| random.u32(..));
            (any, head.into_iter().chain(weights).collect())
        }
        Convolution => {
            let (channels, [positions, filters, taps]) = (random.u32(1..3), [(); 3].map(|()| random.u32(1..7)));
            let [stride, dilation, padding] = [1..3, 1..3, 0..4].map(|range| random.u32(range));
            let steps = inputs as u32 / channels;
            let it = self::Convolution { steps, channels, positions, filters, taps, stride, dilation, padding };
            let weights = reals(random, ((1 + taps * channels) * filters) as usize);
            ((positions * filters) as usize, it.head().chain(weights).collect())
        }
        Forest => {
            let ([a, b, c, d], [e, f]) = (forest::head(6, 1, 0, 1), forest::branch(0, 0.1, 4));
            (1, vec![11, a, b, c, d, e, f, forest::LEAF, 1f32.to_bits(), forest::LEAF, 2f32.to_bits()])
        }
        Statistics => (4 * channels, Vec::new()),
        Pick => (any, (0..any).map(|_| random.u32(..inputs as u32)).collect()),
        Add | Multiply | Divide | Greatest | Exceeds => (inputs.div_ceil(random.usize(2..4)), Vec::new()),
        Mean | Sum | Max | SoftMin | ArgMax | Blamed => (1, Vec::new()),
        Least => (1, vec![random.u32(1..=inputs as u32)]),
        MeanError | SquaredError | SquaredLength => (1, vec![0.01f32.to_bits()]),
        Graph => (inputs, vec![HELD as u32]),
        Hold => (inputs, vec![random.u32(..8)]),
        Recall => (inputs + any, vec![random.u32(..8)]),
        _ => (inputs, Vec::new()),
    }
}

/// A network that starts with a kernel, and may not be well formed.
fn words(random: &mut Rng, first: Kernel) -> Vec<u32> {
    use Kernel::*;
    let (channels, window, mut words) = (random.usize(1..4), random.usize(1..14), Vec::new());
    put_head(&mut words, window, 1, &vec![0; channels], &vec![[0.0, 1.0]; channels]);
    let mut kernels = vec![first];
    for _ in 0..random.usize(..4) {
        let is_integer = kernels[kernels.len() - 1].writes_integers();
        kernels.extend(
            random.choice(Kernel::ALL.iter().filter(|it| it.reads_integers() == is_integer).collect::<Vec<_>>()),
        );
    }
    let endings: [&[_]; 6] =
        [&[], &[Sum], &[Dense, Relu, Sum], &[Residual, Abs, Mean], &[Residual, Square, Sum], &[ToReals, Sum]];
    kernels.extend(endings[random.usize(..endings.len())]);
    let mut width = window * channels;
    for kernel in kernels {
        let inputs = if random.u8(..5) == 0 { random.usize(1..=width) } else { width };
        let (outputs, data) = layer(random, kernel, inputs, channels);
        put_layer(&mut words, &Layer { kernel, inputs, outputs, data: &data });
        width = outputs;
    }
    words
}

fn windows(random: &mut Rng, network: &Network) -> Windows {
    let (count, gap, mut end) = (random.usize(1..70), random.u32(1..3), network.window as u32);
    let ends: Vec<_> = (0..count).map(|_| (end += random.u32(1..=gap), end).1).collect();
    let mut sample = |_| match random.usize(..150) {
        odd @ ..6 => [0.0, -0.0, 1e-42, 5e3, f64::from(-network::MAX_DEVIATIONS), f64::INFINITY][odd],
        _ => 4.0 * random.f64() - 1.5,
    };
    let mut series = |_| (0..end).map(&mut sample).map(|x| network.sample(x, [0.0, 1.0])).collect();
    Windows { series: network.inputs.iter().map(&mut series).collect(), ends }
}

fn instruction_sets() -> Vec<Arch> {
    let mut all = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    all.extend(pulp::x86::V3::try_new().map(Arch::V3));
    all.dedup_by_key(|arch| std::mem::discriminant(arch));
    all
}

#[test]
fn every_kernel_has_the_shared_bits_with_every_instruction_set() {
    let (random, mut met) = (&mut Rng::with_seed(1), BTreeSet::new());
    let known = |score: f32| (!score.is_nan()).then_some(score.to_bits());
    for first in Kernel::ALL.into_iter().chain([Kernel::Graph, Kernel::Int8].repeat(15)).cycle().take(5_000) {
        let words = words(random, first);
        let Some(network) = Network::new(&words).filter(Network::is_well_formed) else { continue };
        let (windows, mut scratch) = (windows(random, &network), vec![0; network.scratch()]);
        let shared = |&end: &u32| known(windows.score(&network, end, &mut scratch)?.0);
        let expected: Vec<_> = windows.ends.iter().map(shared).collect();
        let kernels: Vec<_> = network.layers().map(|layer| layer.kernel).collect();
        for arch in instruction_sets() {
            let found: Vec<_> =
                scores(arch, &network, &Weights::new(&words), &windows).into_iter().map(known).collect();
            assert_eq!(found, expected, "{arch:?} {kernels:?}");
        }
        // Scores that are all alike would agree whatever a kernel did.
        if expected.len() >= FEW && expected.iter().flatten().collect::<BTreeSet<_>>().len() > 1 {
            met.extend(kernels.into_iter().map(|kernel| kernel as usize));
        }
    }
    assert_eq!(met, (0..Kernel::ALL.len()).collect());
}
