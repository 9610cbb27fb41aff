channel mode: int stale never
channel x: V
channel y: V every 1 s
channel z: V
action note() id 1
limit acts on x { critical > 5 V on critical do note() }
rule waits { warning when held(z > 1 V, 2 s) }
limit silent on mode { warning == 2 persist 5 s }
rule whose { warning when mode == 1 and y > 1 V persist 3 samples }
limit other on y { warning > 1 V persist 3 samples of mode }
rule bounds { critical > 5 V }
limit conditions on y { critical when y > 5 V }
limit blocks on y { otherwise { warning > 1 V } when mode == 1 { warning > 2 V } }
rule edges { warning when y > 1 V hysteresis 1 V }
rule empty { persist 1 s }
limit twice on y { critical > 5 V persist 1 s persist 2 s on warning do note() }
rule quiet { warning when stale(mode) }
