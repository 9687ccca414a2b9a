-- Times are seconds since 1970.

-- A trace expires some time after `used_at`, unless a snapshot holds it.
CREATE TABLE traces (
    id TEXT PRIMARY KEY,
    size BIGINT NOT NULL,
    used_at BIGINT NOT NULL
);
CREATE INDEX traces_by_use ON traces (used_at);

-- Apart from `traces`, as SQLite rewrites a whole row to change one column.
CREATE TABLE trace_files (
    id TEXT PRIMARY KEY REFERENCES traces (id) ON DELETE CASCADE,
    bytes BYTEA NOT NULL
);

CREATE TABLE snapshots (
    id TEXT PRIMARY KEY,
    trace TEXT NOT NULL REFERENCES traces (id),
    compare TEXT REFERENCES traces (id),
    view_json TEXT NOT NULL,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX snapshots_by_trace ON snapshots (trace);
CREATE INDEX snapshots_by_compare ON snapshots (compare);

-- One page's interest in a long run, so that any replica can report on it or cancel it.
CREATE TABLE tickets (
    id TEXT PRIMARY KEY,
    replica TEXT NOT NULL,
    status_json TEXT NOT NULL,
    told_at BIGINT NOT NULL,
    asked_at BIGINT NOT NULL
);
