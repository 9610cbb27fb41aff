//! The codes. `docs/diagnostics.md` is made from their doc comments, and a test checks that each example gives its
//! code. A number is never reused.

macro_rules! codes {
    ($($(#[doc = $doc:literal])+ $id:literal $name:ident,)*) => {
        /// The stable identity of a kind of diagnostic. Errors start with `E` and warnings with `W`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

    /// Whether it is a finding of the review, which a policy can run with.
    pub fn is_review(self) -> bool {
        self.id()[1..].starts_with("07")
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
    /// rule low { warning when mean(bus, 2_600 samples) < 3 V }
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
    /// An ONNX file cannot be read, or its graph does not suit the declaration.
    ///
    /// The path is from the folder of the file that declares the model. The message names the node or the tensor.
    /// ```adp
    /// channel power: mW every 100 ms
    /// model wet = onnx("missing.onnx", inputs: [power], window: 50 samples)
    /// rule dry { warning when wet.score > 0.5 }
    /// ```
    "E0602" BadGraph,

    /// A monitor, or one of its severities, can never be reached.
    ///
    /// Its conditions contradict each other, or its bound lies beyond what the sensor can report.
    /// ```adp
    /// channel bus: V every 1 s range 0 V .. 5 V
    /// limit high on bus { critical > 6 V }
    /// ```
    "E0701" NeverReached,
    /// A severity is reached whatever the telemetry says.
    ///
    /// Often `or` stands where `and` was meant.
    /// ```adp
    /// channel bus: V every 1 s
    /// rule odd { warning when bus > 3 V or bus < 5 V }
    /// ```
    "E0702" AlwaysReached,
    /// An alarm can never clear.
    ///
    /// Its hysteresis leaves no good value. To keep an alarm until an operator resets it, write `latch`.
    /// ```adp
    /// channel bus: V every 1 s
    /// limit rail on bus { warning outside 3.2 V .. 3.4 V hysteresis 0.2 V }
    /// ```
    "E0703" NeverClears,
    /// A range starts above its end.
    /// ```adp
    /// channel bus: V every 1 s
    /// limit rail on bus { warning outside 3.4 V .. 3.2 V }
    /// ```
    "E0704" InvertedRange,
    /// A condition cannot last as long as `persist` asks.
    ///
    /// `changed` is true for an instant, and `once` for its own duration.
    /// ```adp
    /// channel resets: int stale never
    /// rule rebooted { warning when changed(resets) persist 5 s }
    /// ```
    "E0705" CannotPersist,
    /// A rule counts the samples of a channel that its condition can do without.
    ///
    /// If that channel falls silent, the fault is never raised.
    /// ```adp
    /// channel bus: V every 1 s
    /// channel spare: V every 1 s
    /// rule low { warning when bus < 3 V or spare < 3 V persist 3 samples of spare }
    /// ```
    "E0706" CountsWrongChannel,
    /// Two actions that conflict can fire in one step, and neither has the higher priority.
    ///
    /// The order of the source would then decide which is taken.
    /// ```adp
    /// channel bus: V every 1 s
    /// action open() id 1 { conflicts with close cooldown 1 min }
    /// action close() id 2 { cooldown 1 min }
    /// limit high on bus { critical > 5 V persist 3 samples on critical do open() }
    /// limit higher on bus { critical > 6 V persist 3 samples on critical do close() }
    /// ```
    "E0707" NoPriority,
    /// An irreversible action can fire on a model's score alone.
    ///
    /// A score says that telemetry is unusual, not that it is dangerous. Ask for a physical limit too.
    /// ```adp
    /// channel bus: V every 1 s
    /// action fire() id 1 { irreversible }
    /// model usual = autoencoder(bus, window: 4 samples)
    /// rule odd { critical when usual.score > usual.threshold persist 5 s on critical do fire() }
    /// ```
    "E0708" IrreversibleOnScore,
    /// An irreversible action can fire on a saturated sensor.
    ///
    /// A broken wire or a short reads as the end of the scale. Leave the ends out with `valid when`, or have a second
    /// sensor agree.
    /// ```adp
    /// channel bus: V every 1 s raw u8 calibrate polynomial [0 V, 0.1 V]
    /// action fire() id 1 { irreversible }
    /// limit high on bus { critical > 20 V persist 3 samples on critical do fire() }
    /// ```
    "E0709" IrreversibleOnSaturation,
    /// An irreversible action can fire on one sample.
    ///
    /// That includes one followed by silence, when a rule's `persist` is shorter than the time to go stale, and one from
    /// before a change of mode.
    /// ```adp
    /// channel bus: V every 1 s
    /// action fire() id 1 { irreversible }
    /// limit high on bus { critical > 5 V on critical do fire() }
    /// ```
    "E0710" IrreversibleOnOneSample,
    /// A latch can set before its guard holds.
    ///
    /// A transient is then remembered, and acted on as soon as the guard does hold. Put the guard in the monitor too.
    /// ```adp
    /// channel bus: V every 1 s
    /// channel separated: bool stale never
    /// action shed() id 1 { requires separated }
    /// limit low on bus { critical < 3 V persist 3 samples latch on critical do shed() }
    /// ```
    "E0711" LatchBeforeGuard,
    /// An assertion does not hold.
    ///
    /// The `test` under the message is the shortest telemetry that breaks it. This finding cannot be allowed.
    /// ```adp
    /// channel bus: V every 1 s
    /// limit low on bus { warning < 3 V }
    /// assert never state(low) == nominal and bus < 3.1 V
    /// ```
    "E0712" Refuted,

    /// A service's configuration cannot be used, or does not fit its policy.
    /// ```toml
    /// [action.cut_power]
    /// webhook = "https://mcs.example.org/cut"
    /// program = ["./cut"]
    /// ```
    "E0801" BadService,
    /// An action's script has a mistake.
    /// ```rhai
    /// log(spacecarft);
    /// ```
    "E0802" BadScript,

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
    /// A unit has `M` where `m` is likely meant, or the reverse, and so is off by a thousand million.
    ///
    /// If it is meant, write it with another prefix: `5000 kA`.
    /// ```adp
    /// channel current: mA
    /// limit high on current { critical > 500 MA }
    /// ```
    "W0103" UnlikelyPrefix,

    /// An action can fire on one sample.
    ///
    /// One corrupt reading is then enough. Add `persist N samples`.
    /// ```adp
    /// channel bus: V every 1 s
    /// action cut() id 1 { cooldown 1 min }
    /// limit high on bus { critical > 5 V on critical do cut() }
    /// ```
    "W0701" OneSample,
    /// In some mode a limit has no bounds.
    ///
    /// Entering that mode clears the alarm and fires `on nominal`. Write `otherwise {}` if that is meant.
    /// ```adp
    /// enum Mode { OFF, ON }
    /// channel mode: Mode stale never
    /// channel bus: V every 1 s
    /// limit low on bus { when mode == ON { warning < 3 V } }
    /// ```
    "W0702" ModeWithoutLimits,
    /// A monitor that acts gives no protection while its guard is unknown.
    ///
    /// Add a bound that holds in every mode, or respond to `blind`.
    /// ```adp
    /// channel armed: bool every 1 s
    /// channel bus: V every 1 s
    /// action cut() id 1 { cooldown 1 min }
    /// limit high on bus {
    ///     when armed { critical > 5 V }
    ///     otherwise { critical > 1 V }
    ///     persist 3 samples
    ///     on critical do cut()
    /// }
    /// ```
    "W0703" UnknownGuard,
    /// A `when` never applies, because an earlier one is true whenever it is.
    /// ```adp
    /// channel rate: Hz every 1 s
    /// channel bus: V every 1 s
    /// limit low on bus {
    ///     when rate > 1 Hz { warning < 3 V }
    ///     when rate > 5 Hz { warning < 4 V }
    ///     otherwise {}
    /// }
    /// ```
    "W0704" ShadowedWhen,
    /// A severity is never the state, because a higher one is always raised with it.
    /// ```adp
    /// channel bus: V every 1 s
    /// limit high on bus { warning > 6 V critical > 5 V }
    /// ```
    "W0705" HiddenSeverity,
    /// A threshold is finer than the sensor can resolve.
    /// ```adp
    /// channel bus: V every 1 s raw u8 calibrate polynomial [0 V, 0.1 V]
    /// limit high on bus { warning > 5 V hysteresis 1 mV }
    /// ```
    "W0706" FinerThanResolution,
    /// A channel goes stale no later than its next sample is due.
    ///
    /// The least jitter then blinds its monitors.
    /// ```adp
    /// channel bus: V every 1 s stale after 1 s
    /// limit low on bus { warning < 3 V }
    /// ```
    "W0707" StaleTooSoon,
    /// A response can repeat without bound.
    ///
    /// A value that hovers at the limit fires it again and again. Give the action a `cooldown` or a budget, or the
    /// monitor a `latch`.
    /// ```adp
    /// channel bus: V every 1 s
    /// action reboot() id 1
    /// limit low on bus { critical < 3 V persist 3 samples on critical do reboot() }
    /// ```
    "W0708" UnboundedRepeats,
    /// Nothing uses a declaration.
    ///
    /// Only the policy's own file is looked at, and only if the policy has monitors.
    /// ```adp
    /// channel bus: V every 1 s
    /// const LOW = 3 V
    /// limit low on bus { warning < 3.1 V }
    /// ```
    "W0709" Unused,
    /// An assertion could be neither proved nor refuted.
    ///
    /// The message says how far the search went.
    /// ```adp
    /// channel bus: V every 1 s
    /// limit low on bus { warning < 3 V }
    /// assert never max(bus, 500 samples) < min(bus, 400 samples)
    /// ```
    "W0710" Undecided,
    /// An `allow` matches no finding.
    /// ```adp
    /// channel bus: V every 1 s
    /// limit low on bus { warning < 3 V allow W0701 "the sensor filters its readings" }
    /// ```
    "W0711" NeedlessAllow,

    /// A service's bindings and its policies do not name the same actions.
    ///
    /// An action without a binding is journalled and not performed. That is not reported if nothing at all is bound.
    /// A configuration that names no policy cannot be compared with one.
    /// ```toml
    /// [action.cut_pwoer]
    /// program = ["./cut"]
    /// ```
    "W0801" Unbound,
}
