// What calls.c runs.

channel counts: int stale after 1 s

action trim(steps: int, level: V) id 7

limit high on counts {
    critical > 9007199254740992
    on critical do trim(-3, 1.5 V)
}
