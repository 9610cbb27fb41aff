//! The codes. `docs/diagnostics.md` is made from their doc comments, and a test checks that each example gives its
//! code. A number is never reused.

macro_rules! codes {
    ($($(#[doc = $doc:literal])+ $id:literal $name:ident,)*) => {
        /// The stable identity of a kind of diagnostic. Errors start with `E` and warnings with `W`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code {
            $($(#[doc = $doc])+ $name,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// The code as it is printed, such as `E0101`.
            pub fn id(self) -> &'static str {
                match self {
                    $(Self::$name => $id,)*
                }
            }

            fn doc_lines(self) -> &'static [&'static str] {
                match self {
                    $(Self::$name => &[$($doc),+],)*
                }
            }
        }
    };
}

impl Code {
    /// Whether it stops a policy from being used.
    pub fn is_error(self) -> bool {
        self.id().starts_with('E')
    }

    /// One line on what it means.
    pub fn summary(self) -> &'static str {
        self.doc_lines()[0].trim()
    }

    /// Its explanation in Markdown, with an example.
    pub fn explanation(self) -> String {
        self.doc_lines().iter().flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect()
    }
}

codes! {
    /// The text does not follow the grammar.
    ///
    /// Checking goes on at the next declaration.
    /// ```adp
    /// channel bus V
    /// ```
    "E0101" Syntax,
    /// The policy is past a limit on size or nesting.
    ///
    /// The limits are listed in the language reference.
    /// ```adp
    /// channel bus: V
    /// signal smooth = mean(bus, 2_000_000 samples)
    /// ```
    "E0102" TooLarge,
    /// An import cannot be read, or leads back to the file that it stands in.
    ///
    /// A path starts from the folder of the importing file.
    /// ```adp
    /// import "missing.adp"
    /// ```
    "E0103" Import,
    /// A declaration stands where it cannot.
    ///
    /// Imports, enums, units, actions, spacecraft and tests belong at the top of a file, and a packet has only channels.
    /// ```adp
    /// for i in 0 .. 3 { action cut() id i }
    /// ```
    "E0104" Misplaced,

    /// A name is not declared.
    /// ```adp
    /// channel current: mA
    /// limit motor on curent { critical > 250 mA }
    /// ```
    "E0201" UnknownName,
    /// A name, a number or a setting is given twice.
    ///
    /// Channels, constants and signals share their names. Monitors, actions and enums each have their own.
    /// ```adp
    /// action cut_power() id 1
    /// action reboot() id 1
    /// ```
    "E0202" Duplicate,
    /// A definition depends on itself.
    /// ```adp
    /// signal a = b + 1
    /// signal b = a - 1
    /// ```
    "E0203" Cycle,
    /// A variant could belong to more than one enum.
    ///
    /// Write it as `Enum.VARIANT`.
    /// ```adp
    /// enum Heater { OFF, ON }
    /// enum Pump { OFF, ON }
    /// const SAFE = OFF
    /// ```
    "E0204" AmbiguousVariant,
    /// An array has no such element.
    ///
    /// Elements count from 0, and a range includes both of its ends.
    /// ```adp
    /// channel current[4]: mA
    /// signal last = current[4]
    /// ```
    "E0205" NoSuchElement,

    /// A value has the wrong type.
    /// ```adp
    /// channel bus: V
    /// rule low { warning when bus }
    /// ```
    "E0301" TypeMismatch,
    /// A unit does not exist.
    ///
    /// Units are case-sensitive, and have no spaces inside.
    /// ```adp
    /// channel bus: mv
    /// ```
    "E0302" UnknownUnit,
    /// Two units measure different things.
    /// ```adp
    /// channel bus: V
    /// limit high on bus { critical > 5 A }
    /// ```
    "E0303" UnitMismatch,
    /// A bare number stands against a quantity.
    ///
    /// 5 could be volts or millivolts, so the unit must be written, even for 0.
    /// ```adp
    /// channel bus: mV
    /// limit high on bus { critical > 5 }
    /// ```
    "E0304" MissingUnit,
    /// A temperature and a temperature difference are mixed up.
    ///
    /// 20 degC is 293.15 K as a temperature and 20 K as a difference. A literal is read as whichever fits; write
    /// `delta_degC` where both do. `dBm` and `dB` are told apart in the same way.
    /// ```adp
    /// channel a: degC
    /// channel b: degC
    /// rule gradient { warning when a - b > a }
    /// ```
    "E0305" PointOrDifference,
    /// A constant is needed here.
    /// ```adp
    /// channel bus: V
    /// const DOUBLE = bus * 2
    /// ```
    "E0306" NotConstant,
    /// A constant has a value that makes no sense here.
    /// ```adp
    /// channel bus: V stale after 0 s
    /// ```
    "E0307" BadValue,
    /// A function or an action has the wrong arguments.
    /// ```adp
    /// channel bus: V
    /// signal smooth = mean(bus)
    /// ```
    "E0308" Arguments,
    /// Raw and calibrated values are mixed up.
    ///
    /// A channel with a unit whose samples are raw integers needs a calibration. `raw(x)` is in `counts`.
    /// ```adp
    /// channel bus: V raw u16
    /// ```
    "E0309" RawOrCalibrated,

    /// A monitor that acts or uses a duration reads a channel that does not say when it is stale.
    ///
    /// One bad sample followed by silence would otherwise pass for a lasting fault, and one good sample for lasting
    /// health. Add `every`, `stale after` or `stale never` to the channel.
    /// ```adp
    /// channel bus: V
    /// rule low { warning when bus < 3 V persist 5 s }
    /// ```
    "E0401" StalenessUnsaid,
    /// A limit waits for samples of a subject that may never send another.
    ///
    /// A limit acts only at its subject's samples, and a `stale never` channel is sent only when it changes. A `rule`
    /// follows its condition between samples.
    /// ```adp
    /// channel valve_open: bool stale never
    /// limit valve on valve_open { warning == true persist 5 s }
    /// ```
    "E0402" LimitOnSilentSubject,
    /// It is not clear whose samples are counted.
    ///
    /// A rule that reads several channels must say `N samples of X`. A limit always counts its subject's.
    /// ```adp
    /// channel a: V
    /// channel b: V
    /// rule crossed { warning when a > b persist 3 samples }
    /// ```
    "E0403" SamplesOfWhat,
    /// `rate` is taken over channels that are not sampled together.
    ///
    /// Two samples a microsecond apart would give a huge rate. Put the channels in one `packet`, or resample with `at`.
    /// ```adp
    /// channel a: V
    /// channel b: V
    /// signal drift = rate(a - b)
    /// ```
    "E0404" SkewedRate,
    /// A line does not belong in this monitor, or one that it needs is missing.
    /// ```adp
    /// channel bus: V
    /// rule high { critical > 5 V }
    /// ```
    "E0405" MonitorShape,
    /// A response is for a severity that the monitor does not name.
    /// ```adp
    /// channel bus: V every 1 s
    /// action note() id 1
    /// limit high on bus { critical > 5 V on warning do note() }
    /// ```
    "E0406" ResponseNeverFires,
    /// An expression reads no channel, so it never has a sample.
    /// ```adp
    /// signal smooth = mean(5 V, 10 samples)
    /// ```
    "E0407" NoSamples,
    /// A monitor reads one that is not declared above it, or one that runs in shadow.
    ///
    /// Monitors are stepped in the order of their declarations. One in shadow must not change what others do.
    /// ```adp
    /// channel bus: V every 1 s
    /// rule both { warning when state(low) >= warning }
    /// limit low on bus { warning < 3 V }
    /// ```
    "E0408" MonitorOrder,
    /// A test is not complete, or mixes a recording with samples of its own.
    /// ```adp
    /// channel bus: V
    /// limit low on bus { warning < 3 V }
    /// test "nothing goes in" { expect low warning }
    /// ```
    "E0409" TestShape,

    /// A feature works only on the ground.
    ///
    /// A board has fixed memory, so a window of a duration must say how many samples it may hold.
    /// ```adp
    /// channel bus: V every 1 s
    /// rule low { warning when mean(bus, 10 s) < 3 V }
    /// ```
    "E0501" GroundOnly,
    /// The policy does not fit the target's memory.
    /// ```adp
    /// channel bus: V every 1 s
    /// rule low { warning when mean(bus, 10_000 samples) < 3 V }
    /// ```
    "E0502" DoesNotFit,
    /// The policy and the board's file disagree.
    ///
    /// With `--board`, every channel must be fed by a sensor, a logic input or the link, at the board's period and the
    /// sensor's scale, and every action must exist there with the same id. On the built-in `samd21`, a count is 1.25 mV.
    /// ```adp
    /// channel bus: V from "INA0/voltage" raw u16 calibrate polynomial [0 V, 1 mV]
    /// limit low on bus { warning < 3 V }
    /// ```
    "E0510" NotOnBoard,

    /// A model has not been fitted, or has changed since it was.
    ///
    /// `adpc fit` writes its weights and pins them in a lock file. A change to its settings, or to anything that its
    /// inputs are computed from, needs a new fit.
    /// ```adp
    /// channel power: mW every 100 ms
    /// model wet = autoencoder(power, window: 50 samples)
    /// rule dry { warning when wet.score > wet.threshold }
    /// ```
    "E0601" Unfitted,

    /// `stale` is asked of a channel that never goes stale.
    /// ```adp
    /// channel mode: int stale never
    /// rule silent { warning when stale(mode) }
    /// ```
    "W0101" NeverStale,
    /// The policy has no monitors, so it watches nothing.
    /// ```adp
    /// channel bus: V
    /// ```
    "W0102" NoMonitors,
}
