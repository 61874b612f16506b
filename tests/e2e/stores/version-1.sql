-- A database as the first release wrote it. It stays as it is when the schema changes.
CREATE TABLE threads (id INTEGER PRIMARY KEY, owner TEXT, name TEXT, title TEXT, agent TEXT NOT NULL, archived INTEGER NOT NULL, created INTEGER NOT NULL, updated INTEGER NOT NULL, edition INTEGER NOT NULL, next_message INTEGER NOT NULL);
CREATE UNIQUE INDEX threads_by_name ON threads (name, owner);
CREATE INDEX threads_by_update ON threads (owner, updated, name) WHERE owner > '';
CREATE TABLE messages (place INTEGER PRIMARY KEY, id TEXT NOT NULL, digests TEXT NOT NULL, json TEXT NOT NULL);
CREATE INDEX messages_by_id ON messages (place >> 24, id);
CREATE TABLE records (thread INTEGER NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (thread, name));
CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, thread INTEGER, owner TEXT, digest TEXT NOT NULL, size INTEGER NOT NULL, mentions INTEGER NOT NULL DEFAULT 0, expires INTEGER, sender TEXT);
CREATE UNIQUE INDEX files_by_thread ON files (thread, digest) WHERE thread IS NOT NULL;
CREATE UNIQUE INDEX files_by_owner ON files (owner, digest) WHERE owner IS NOT NULL;
CREATE INDEX files_by_sender ON files (sender) WHERE owner IS NOT NULL;
CREATE INDEX files_by_expiry ON files (expires) WHERE expires IS NOT NULL;
CREATE TABLE pieces (file INTEGER NOT NULL, start INTEGER NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (file, start));
INSERT INTO threads VALUES (1, 'ann', 'trip', 'What is this?', 'default', 0, 1700000000000, 1700000000000, 5, 2);
INSERT INTO messages VALUES
    (16777216, 'm1', '2cf24dba ', '{"id":"m1","role":"user","parts":["What is this?",{"name":"a.txt","media_type":"text/plain","source":{"blob":{"digest":"2cf24dba","size":5}}}]}'),
    (16777217, 'm2', '', '{"id":"m2","role":"assistant","parts":["A greeting."],"tool_calls":[{"id":"c1","name":"look","arguments":"{}"}]}');
INSERT INTO records VALUES (1, 'state', '{"step":2}');
INSERT INTO files VALUES (1, 1, NULL, '2cf24dba', 5, 1, NULL, NULL);
INSERT INTO pieces VALUES (1, 0, CAST('hello' AS BLOB));
PRAGMA user_version = 1;
