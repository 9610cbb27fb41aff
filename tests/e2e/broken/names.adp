enum Mode { OFF, LYSING, OFF }
enum Valve { OFF = 1, OPEN = 1 }
channel mode: Mdoe stale never
channel state: Mode stale never
channel current: mA every 1 s every 2 s
channel current: A
channel level: float
const SAFE = OFF
signal a = b + 1
signal b = a - 1
action cut_power(rail: int) id 1
action reboot() id 1
rule r {
    warning when curent > 5 mA or state == LYSNG or state == Mode.LISING
    critical when maen(current, 3 samples) > 5 mA
    on critical do cut_pwer(0)
}
rule r { warning when mode == LYSING }
