import "std"

channel bus: V every 1 s

action shed_loads() id 1 { cooldown 1 min }

/// The bus is about to brown out.
limit low_bus on bus {
    critical < 3.3 V
    persist 3 samples
    hysteresis 200 mV
    on critical do shed_loads()
}

rule bus_silent { warning when dropout(bus, 10 s) }

test "a sagging bus sheds loads" {
    from 0 s to 4 s: bus = 3.9 V
    from 5 s to 9 s: bus = 3.1 V
    expect low_bus critical at 7 s
    expect shed_loads() at 7 s
}

test "silence is noticed, and takes no action" {
    at 0 s: bus = 3.9 V
    until 20 s
    expect low_bus blind at 3 s
    expect bus_silent warning
}
