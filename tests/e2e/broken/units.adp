channel bus: mV every 1 s
channel load: mv every 1 s
channel current: A every 1 s
channel charge: % every 1 s
channel a: degC every 1 s
channel b: K every 1 s
channel rssi: dBm every 1 s
channel count: int every 1 s
const LOW = 3
limit bare on bus { warning < LOW critical > 5 hysteresis 0.1 persist 3 }
rule percent { warning when charge < 20 }
rule dimensions { warning when bus > current or bus + 5 A > 1 V or count > 3 V }
rule spaces { warning when 10 V/bus > 1 }
rule words { warning when held(bus > 3 volts, 5 sec) }
rule difference { warning when a - b > a }
rule sum { warning when a + b > 40 degC }
rule product { warning when a * current > 1 K*A }
rule ambiguous { warning when b - 20 degC > 5 degC }
rule decibels { warning when rssi < 3 dB }
