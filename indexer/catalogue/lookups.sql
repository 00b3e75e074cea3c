-- Indexes, look-up tables and triggers. All are derived from schema.sql's tables, so a migration rebuilds them.

CREATE INDEX files_by_content ON files (content, state);
CREATE INDEX files_that_failed ON files (id) WHERE state = 'failed';
CREATE INDEX files_in_trash ON files (deleted_at) WHERE state = 'deleted';
CREATE INDEX files_by_label ON files (label) WHERE state = 'present' AND label IS NOT NULL;
CREATE INDEX files_by_place ON files (lat, lon) WHERE state = 'present' AND lat IS NOT NULL;
CREATE UNIQUE INDEX files_by_key ON files (external_id) WHERE state = 'present' AND external_id IS NOT NULL;
CREATE INDEX files_unread ON files (id) WHERE state = 'present' AND sidecars IS NULL;

-- The present files' metadata, tags, towns and keywords. lookups.py refills them for the files that are `due`.
DROP TABLE IF EXISTS due;
CREATE TABLE due (file INTEGER PRIMARY KEY);
INSERT INTO due SELECT id FROM files WHERE state = 'present';

DROP TABLE IF EXISTS facts;
CREATE TABLE facts (file INTEGER, key TEXT, value TEXT, number NUMERIC, PRIMARY KEY (file, key)) WITHOUT ROWID;
CREATE INDEX facts_by_value ON facts (key, value);
CREATE INDEX facts_by_number ON facts (key, number) WHERE number IS NOT NULL;

DROP TABLE IF EXISTS tags;
CREATE TABLE tags (file INTEGER, caseless TEXT, tag TEXT, PRIMARY KEY (file, caseless)) WITHOUT ROWID;
CREATE INDEX tags_by_name ON tags (caseless, tag);

DROP TABLE IF EXISTS places;
CREATE TABLE places (file INTEGER PRIMARY KEY, place TEXT NOT NULL);

DROP TABLE IF EXISTS keywords;
CREATE VIRTUAL TABLE keywords USING fts5 (words, tokenize = 'ascii', columnsize = 0);

CREATE TRIGGER due_when_added AFTER INSERT ON files WHEN new.state = 'present' BEGIN
    INSERT INTO due VALUES (new.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER due_when_changed AFTER UPDATE ON files
WHEN (old.state, old.path, old.annotated, old.given, old.corrected)
    IS NOT (new.state, new.path, new.annotated, new.given, new.corrected) BEGIN
    INSERT INTO due VALUES (new.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER due_when_dropped AFTER DELETE ON files WHEN old.state = 'present' BEGIN
    INSERT INTO due VALUES (old.id) ON CONFLICT DO NOTHING;
END;

-- A row put into this view notes that an image came (+1) or went (-1). An edit is one of each.
CREATE VIEW arrivals (content, count) AS SELECT NULL, NULL;
CREATE TRIGGER note_arrival INSTEAD OF INSERT ON arrivals BEGIN
    DELETE FROM changes WHERE frame IN (SELECT id FROM frames WHERE content = new.content);
    INSERT INTO changes (frame) SELECT id FROM frames WHERE content = new.content;
    UPDATE state SET value = value + new.count WHERE key = 'images';
END;

DROP TABLE IF EXISTS word_index;
CREATE VIRTUAL TABLE word_index USING fts5 (
    text, content = words, content_rowid = frame, tokenize = 'trigram case_sensitive 1', columnsize = 0
);
INSERT INTO word_index (word_index) VALUES ('rebuild');

CREATE TRIGGER words_added AFTER INSERT ON words BEGIN
    INSERT INTO word_index (rowid, text) VALUES (new.frame, new.text);
    INSERT INTO arrivals SELECT content, 0 FROM frames WHERE id = new.frame;
END;

CREATE TRIGGER words_dropped AFTER DELETE ON words BEGIN
    INSERT INTO word_index (word_index, rowid, text) VALUES ('delete', old.frame, old.text);
END;

CREATE TRIGGER file_added AFTER INSERT ON files WHEN new.state = 'present' BEGIN
    INSERT INTO arrivals VALUES (new.content, 1);
    UPDATE state SET value = value + 1
    WHERE key = 'label_edits' AND new.label IS NOT NULL OR key = 'location_edits' AND new.lat IS NOT NULL;
END;

CREATE TRIGGER file_changed AFTER UPDATE ON files BEGIN
    INSERT INTO arrivals SELECT old.content, -1 WHERE old.state = 'present';
    INSERT INTO arrivals SELECT new.content, 1 WHERE new.state = 'present';
    UPDATE state SET value = value + 1
    WHERE key = 'label_edits' AND coalesce(old.label, new.label) IS NOT NULL
        AND (old.label, old.content, old.state) IS NOT (new.label, new.content, new.state)
    OR key = 'location_edits' AND coalesce(old.lat, new.lat) IS NOT NULL
        AND (old.lat, old.lon, old.content, old.state) IS NOT (new.lat, new.lon, new.content, new.state);
END;

-- To remove a label is to reject it, so that it is not proposed again.
CREATE TRIGGER label_removed AFTER UPDATE OF corrected ON files
WHEN old.label IS NOT NULL AND json_type(new.corrected, '$.label') = 'null' AND new.content IS NOT NULL BEGIN
    REPLACE INTO rejections VALUES (new.id, 'labels', old.label, new.content);
END;

CREATE TRIGGER file_dropped AFTER DELETE ON files WHEN old.state = 'present' BEGIN
    INSERT INTO arrivals VALUES (old.content, -1);
    UPDATE state SET value = value + 1
    WHERE key = 'label_edits' AND old.label IS NOT NULL OR key = 'location_edits' AND old.lat IS NOT NULL;
END;

CREATE TRIGGER frame_added AFTER INSERT ON frames BEGIN
    UPDATE state SET value = value + 1 WHERE key = 'frame_edits';
END;

CREATE TRIGGER frame_dropped AFTER DELETE ON frames BEGIN
    UPDATE state SET value = value + 1 WHERE key = 'frame_edits';
END;
