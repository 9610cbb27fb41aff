//! `adpc fit`

use crate::args::Fit;
use crate::data::{open, open_all};
use crate::input::chosen;
use crate::report::Page;
use crate::{Failure, Stderr, print_part, say};

pub fn run(args: &Fit) -> Result<(), Failure> {
    let inputs = args.data.iter().chain(&args.tags).chain(&args.labels).chain(args.reading.database());
    let page = Page::new(args.report.as_deref(), inputs.chain([&args.policy]))?;
    let (policy, reading) = chosen(&args.policy, args.spacecraft.as_deref(), &args.models, &args.reading)?;
    let job = adp_jobs::Fit {
        policy,
        data: open_all(&args.data)?,
        reading,
        between: args.between.clone(),
        tags: args.tags.as_deref().map(open).transpose()?,
        tag: args.tag.clone(),
        labels: args.labels.as_deref().map(open).transpose()?,
        label_column: args.label_column.clone(),
        filters: args.filters.clone(),
        seed: args.seed,
        limits: args.limits,
        rules: args.rules,
    };
    let fitted = job.run(&Stderr)?;
    say(format_args!("wrote {}\n", fitted.lock.display()));
    if let Some(page) = page {
        page.write(job.report(&fitted, &Stderr)?)?;
    }
    print_part(&fitted.text)
}
