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

/// The start of a network, and its first layer.
fn start(random: &mut Rng, first: Kernel) -> Vec<u32> {
    let (channels, window, mut words) = (random.usize(1..4), random.usize(1..14), Vec::new());
    put_head(&mut words, window, 1, &vec![0; channels], &vec![[0.0, 1.0]; channels]);
    append(random, &mut words, first);
    words
}

fn append(random: &mut Rng, words: &mut Vec<u32>, kernel: Kernel) {
    let network = Network::new(words).unwrap();
    let width = network.layers().last().map_or(network.values(), |layer| layer.outputs);
    let inputs = if random.u8(..5) == 0 { random.usize(1..=width) } else { width };
    let (outputs, data) = layer(random, kernel, inputs, network.inputs.len());
    put_layer(words, &Layer { kernel, inputs, outputs, data: &data });
}

/// Appends up to two layers that read what the last one writes.
fn grow(random: &mut Rng, words: &mut Vec<u32>) {
    for _ in 0..random.usize(..3) {
        let is_integer = Network::new(words).unwrap().layers().last().unwrap().kernel.writes_integers();
        let fitting: Vec<_> = Kernel::ALL.into_iter().filter(|it| it.reads_integers() == is_integer).collect();
        let kernel = fitting[random.usize(..fitting.len())];
        append(random, words, kernel);
    }
}

/// One of the networks that start with some words. It may not be well formed.
fn finished(random: &mut Rng, mut words: Vec<u32>) -> Vec<u32> {
    use Kernel::*;
    grow(random, &mut words);
    let endings: [&[_]; 6] =
        [&[], &[Sum], &[Dense, Relu, Sum], &[Residual, Abs, Mean], &[Residual, Square, Sum], &[ToReals, Sum]];
    endings[random.usize(..endings.len())].iter().for_each(|&kernel| append(random, &mut words, kernel));
    words
}

fn windows(random: &mut Rng, network: &Network) -> Windows {
    let (count, gap, first) = (random.usize(1..70), random.u32(1..3), network.window as u32);
    let ends: Vec<_> = std::iter::successors(Some(first), |end| Some(end + random.u32(1..=gap))).take(count).collect();
    let end = ends[count - 1];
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

/// Scores some networks together, and gives the kernels of those whose scores differ from window to window.
fn check(random: &mut Rng, all: &[Vec<u32>], weights: &[Weights]) -> Vec<usize> {
    let networks: Vec<_> = all.iter().map(|words| Network::new(words).unwrap()).collect();
    let (windows, known) = (windows(random, &networks[0]), |score: f32| (!score.is_nan()).then_some(score.to_bits()));
    let found: Vec<_> =
        instruction_sets().into_iter().map(|arch| (arch, scores(arch, &networks, weights, &windows))).collect();
    let mut met = Vec::new();
    for (index, network) in networks.iter().enumerate() {
        let shared = |&end: &u32| known(windows.score(network, end, &mut vec![0; network.scratch()])?.0);
        let expected: Vec<_> = windows.ends.iter().map(shared).collect();
        let kernels: Vec<_> = network.layers().map(|layer| layer.kernel).collect();
        for (arch, scores) in &found {
            assert_eq!(scores[index].iter().copied().map(known).collect::<Vec<_>>(), expected, "{arch:?} {kernels:?}");
        }
        // Scores that are all alike would agree whatever a kernel did.
        if expected.len() >= FEW && expected.iter().flatten().collect::<BTreeSet<_>>().len() > 1 {
            met.extend(kernels.into_iter().map(|kernel| kernel as usize));
        }
    }
    met
}

#[test]
fn every_kernel_has_the_shared_bits_with_every_instruction_set() {
    let (random, mut met, mut forks) = (&mut Rng::with_seed(1), BTreeSet::new(), 0);
    for first in Kernel::ALL.into_iter().chain([Kernel::Graph, Kernel::Int8].repeat(15)).cycle().take(2_500) {
        let mut words = start(random, first);
        grow(random, &mut words);
        let mut all: Vec<_> = (0..3).map(|_| finished(random, words.clone())).collect();
        all.retain(|words| Network::new(words).is_some_and(|network| network.is_well_formed()));
        let weights = Weights::all(all.iter().map(Vec::as_slice));
        let mut done = 0;
        for group in weights.chunk_by(|_, next| next.common > 0) {
            met.extend(check(random, &all[done..done + group.len()], group));
            (done, forks) = (done + group.len(), forks + group.len() - 1);
        }
    }
    assert_eq!(met, (0..Kernel::ALL.len()).collect());
    assert!(forks > 100, "{forks}");
}
