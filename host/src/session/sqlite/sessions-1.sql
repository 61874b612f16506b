-- Times are milliseconds since 1970. An erased thread has no owner or name while its rows are purged.
CREATE TABLE threads (
    id INTEGER PRIMARY KEY,
    owner TEXT,
    name TEXT,
    title TEXT,
    agent TEXT NOT NULL,
    archived INTEGER NOT NULL,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    edition INTEGER NOT NULL,
    next_message INTEGER NOT NULL
);
CREATE UNIQUE INDEX threads_by_name ON threads (name, owner);
CREATE INDEX threads_by_update ON threads (owner, updated, name) WHERE owner > '';

-- `place` is the thread's id times 2^24 plus the message's number, so a thread is one run of rows.
CREATE TABLE messages (
    place INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    digests TEXT NOT NULL,
    json TEXT NOT NULL
);
CREATE INDEX messages_by_id ON messages (place >> 24, id);

CREATE TABLE records (
    thread INTEGER NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (thread, name)
);

-- A file is a thread's, or an owner's upload, or neither while it is written or purged.
-- An upload counts against the quota of its `sender`.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    thread INTEGER,
    owner TEXT,
    digest TEXT NOT NULL,
    size INTEGER NOT NULL,
    mentions INTEGER NOT NULL DEFAULT 0,
    expires INTEGER,
    sender TEXT
);
CREATE UNIQUE INDEX files_by_thread ON files (thread, digest) WHERE thread IS NOT NULL;
CREATE UNIQUE INDEX files_by_owner ON files (owner, digest) WHERE owner IS NOT NULL;
CREATE INDEX files_by_sender ON files (sender) WHERE owner IS NOT NULL;
CREATE INDEX files_by_expiry ON files (expires) WHERE expires IS NOT NULL;

CREATE TABLE pieces (
    file INTEGER NOT NULL,
    start INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (file, start)
);
