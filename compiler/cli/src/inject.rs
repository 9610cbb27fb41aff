//! `adpc inject`

use std::path::Path;

use adp_eval::inject::{Fault, Recipe, Size, inject};
use adp_runtime::telemetry::{Sheet, counted};

use crate::args::Inject;
use crate::data::open;
use crate::output::destination;
use crate::{Failure, print, warn};

pub fn run(args: &Inject) -> Result<(), Failure> {
    // Both places are checked first, so that a mistake leaves no recording without its labels.
    let (output, labels) = (destination(&args.output)?, destination(&args.labels)?);
    let input = (if args.data == *"-" { Path::new("/dev/stdin") } else { &args.data }).canonicalize().ok();
    if input.is_some_and(|input| input == output || input == labels) {
        return Err(Failure::at(&args.data, "the input is never overwritten; give -o and --labels other names"));
    }
    if output == labels {
        return Err(Failure::at(&args.output, "the recording and its labels need a file each"));
    }

    let options = args.reading.options()?;
    if options.packets.is_some() {
        return Err(Failure::at(&args.data, "faults are put in CSV files; `adpc decode` makes one from packets"));
    }
    let sheet =
        Sheet::read(&open(&args.data)?, &args.columns, &options).map_err(|error| Failure::at(&args.data, error))?;
    if sheet.unusable > 0 {
        let (name, rows) = (args.data.display(), counted(sheet.unusable, "row"));
        warn(format_args!("{name}: {rows} that a replay cannot use will be copied unchanged; `adpc run` says why"));
    }
    let recipe = Recipe {
        columns: args.columns.clone(),
        faults: Fault::ALL.into_iter().filter(|it| args.faults.is_empty() || args.faults.contains(it)).collect(),
        count: args.count,
        size: args.size.map_or(Size::Sigmas(args.sigmas), Size::Absolute),
        duration: args.duration,
        after: args.after,
        seed: args.seed,
    };
    let injected = inject(&sheet, &recipe).map_err(|cause| Failure::at(&args.data, cause))?;
    let name = args.output.file_name().unwrap_or_default().to_string_lossy();
    adp_project::replace(&args.output, &injected.text)?;
    adp_project::replace(&args.labels, injected.labels(&name).as_bytes())?;
    print(&injected.table())
}
