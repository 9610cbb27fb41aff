channel bus V
channel temp: degC evry 1 s
channel name: V from 'Vbat'
const HALF = .5
const FIVE = 5. + 1
enum Mode { OFF, ON STANDBY }
action reboot()
channel x: V every 1 s
rule unfinished {
    warning when x >
    persist 3 samples
}
rule habits { warning when x > 1 V && x < 2 V }
rule assigns { warning when x = 1 V }
rule chained { warning when 1 V < x < 2 V }
limit misspelt on x { critcal > 5 V }
limit range on x { warning outside 1 V - 5 V }
limit unclosed on x { critical > 5 V
# a comment from another language
model wet = autoencoder(x)
rule uses_broken_names { warning when bus > 1 V and temp > HALF and x > ON }
signal last = (x +
