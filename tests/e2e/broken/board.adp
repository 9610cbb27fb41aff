channel bus: V every 100 ms
channel load: A stale after 1 s
rule low { warning when mean(bus, 10 s) < 3 V or max(load, 1 min) > 1 A }
