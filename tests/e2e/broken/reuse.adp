channel x[2]: V raw u16 calibrate polynomial [0 V, 1 mV]
channel amps: A
action cut(rail: int) id 1 { cooldown 1 s cooldown 2 s }
fn forever(a: any) = forever(a)
template guard(v: V, most: const V) { limit high on v { warning > most } }
use wrong_unit = guard(amps, 1 V)
use not_constant = guard(x[0], x[1])
use misspelt = guard(x[0], mots: 1 V)
rule a { warning when x[2] > 1 V }
rule b { warning when raw(x[0]) > 1 V or x[1] > 100 counts }
rule c { warning when forever(amps) }
rule d { warning when state(e) == critical }
rule e { shadow critical when amps > 1 A }
rule f { warning when state(e) == critical }
test "nothing is expected" { at 0 s: amps = 1 A }
test "too wide for the wire" { at 0 s: x[0] = 70000 counts expect no a warning }
