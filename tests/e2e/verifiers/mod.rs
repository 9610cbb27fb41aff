//! Each rule of the two verifiers, broken alone in an artefact that is otherwise sound and has the right checksum.

mod program;
mod table;

/// The channels are nodes 0 to 4, and the monitors 0 to 3, in the order in which they are written.
const POLICY: &str = "
enum Mode { OFF, ON }
channel mode: Mode stale never
channel x: V range -9 V .. 9 V stale after 1 s
channel n: int stale after 2 s
channel count: int raw u12 stale after 2 s
channel on_board: bool stale after 2 s
action open(rail: int) id 1 { requires on_board conflicts with close priority 1 }
action close() id 2 { at most 2 in 1 h }
limit watched on count { warning > 100 critical > 200 persist 2 samples }
limit guarded on n {
    when mode == ON { critical > 5 }
    otherwise { warning > 7 }
    on critical after 1 s do open(0)
}
rule noisy { warning when std(x, 4 samples) > 1 V persist 1 s on warning do close() }
rule later { watch when on_board and x > 2 V persist 2 samples of x inhibited by noisy }
";
