-- What happened. `time` is the engine's and `wall` the ground's, both in nanoseconds. `detail` is JSON.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    wall INTEGER NOT NULL,
    kind TEXT NOT NULL,
    folded INTEGER NOT NULL,
    time INTEGER,
    monitor TEXT,
    text TEXT NOT NULL,
    detail TEXT NOT NULL
) STRICT;
CREATE INDEX entries_by_monitor ON entries (monitor, time) WHERE monitor IS NOT NULL;

-- Where things stand: the sources' positions, the open alarms and actions, the shelves.
CREATE TABLE kept (key TEXT PRIMARY KEY, value BLOB NOT NULL) STRICT;

CREATE TABLE policies (hash TEXT PRIMARY KEY, artefact BLOB NOT NULL) STRICT;

-- The recording. The last checkpoint and the inputs after it are the engines' state.
CREATE TABLE inputs (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;
CREATE TABLE checkpoints (
    after INTEGER PRIMARY KEY,
    wall INTEGER NOT NULL,
    -- The bytes recorded before it, pruned or not.
    recorded INTEGER NOT NULL,
    next_entry INTEGER NOT NULL,
    -- Inputs before it are missing.
    is_break INTEGER NOT NULL,
    state BLOB NOT NULL
) STRICT;
