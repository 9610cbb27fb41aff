channel bus: V every 1 s
channel heat: bool stale never
action heat() id 1
action cool() id 2
limit low on bus { warning < 3 V allow W0701 for low "the sensor filters" }
template t() { allow W0701 "here" }
use u = t()
allow E0712 "it is rare"
allow E0304 "units are a nuisance"
allow one_sample "by name"
allow W0701 " "
allow W0701
allow W0701 in "other.adp" "not imported"
allow W0701 for lov "misspelt"
allow W0701 for u "a use"
assert never coool while bus > 5 V
assert never bus > 5 V while heat
assert never heat
assert never cool(1)
assert never cool with bus
assert never cool while bus
assert cool while heat
