-- Every statement is taken by both SQLite and Postgres. Times are milliseconds since 1970.

CREATE TABLE apps (
    id TEXT PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    search TEXT NOT NULL,
    status TEXT NOT NULL,
    version BIGINT,
    score DOUBLE PRECISION,
    thumbnail TEXT,
    shared BIGINT NOT NULL,
    active_run TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    request TEXT NOT NULL
);
CREATE INDEX apps_newest ON apps (updated_at, id);

CREATE TABLE versions (
    app TEXT NOT NULL REFERENCES apps (id) ON DELETE CASCADE,
    number BIGINT NOT NULL,
    run TEXT NOT NULL,
    -- The version's place in its run, so that a resumed run finds it again.
    slot TEXT NOT NULL,
    label TEXT NOT NULL,
    status TEXT NOT NULL,
    score DOUBLE PRECISION,
    thumbnail TEXT,
    created_at BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (app, number),
    UNIQUE (run, slot)
);

CREATE TABLE blobs (
    hash TEXT PRIMARY KEY,
    bytes BYTEA NOT NULL
);

CREATE TABLE blob_uses (
    app TEXT NOT NULL REFERENCES apps (id) ON DELETE CASCADE,
    hash TEXT NOT NULL REFERENCES blobs (hash),
    PRIMARY KEY (app, hash)
);
CREATE INDEX blob_uses_by_hash ON blob_uses (hash);

CREATE TABLE saved_storage (
    id TEXT PRIMARY KEY,
    app TEXT NOT NULL REFERENCES apps (id) ON DELETE CASCADE,
    version BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX saved_storage_by_app ON saved_storage (app, created_at);

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    app TEXT NOT NULL REFERENCES apps (id) ON DELETE CASCADE,
    state TEXT NOT NULL,
    holder TEXT NOT NULL,
    held_until BIGINT NOT NULL,
    stop_asked BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    job TEXT NOT NULL,
    outcome TEXT
);
CREATE INDEX runs_by_app ON runs (app, created_at);
CREATE INDEX runs_by_state ON runs (state, held_until);

CREATE TABLE events (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    seq BIGINT NOT NULL,
    at BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, seq)
);

-- What models and people answered, so that a resumed run does not ask again.
CREATE TABLE answers (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    slot TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, slot)
);

-- Calls outlive their app: deleting an app must not give back the day's budget.
CREATE TABLE calls (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    at BIGINT NOT NULL,
    -- The worst case until the call is settled, and then its cost.
    usd DOUBLE PRECISION NOT NULL,
    body TEXT
);
CREATE INDEX calls_by_run ON calls (run);
CREATE INDEX calls_by_time ON calls (at);

-- Small documents that change one at a time, such as notes.
CREATE TABLE documents (
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    revision BIGINT NOT NULL,
    body TEXT,
    PRIMARY KEY (kind, id)
);
CREATE INDEX documents_by_revision ON documents (kind, revision);

-- Writing this one row first makes a transaction take its turn among all processes.
CREATE TABLE turn (number BIGINT NOT NULL);
INSERT INTO turn VALUES (0);
