-- The catalogue: the truth about a collection. Everything under derived/ can be rebuilt from it.

CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;  -- values are JSON
INSERT INTO state VALUES ('label_edits', 0), ('location_edits', 0), ('images', 0);

-- Paths are the file system's own bytes, which need not be UTF-8.
CREATE TABLE folders (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE, options TEXT NOT NULL);

-- A content lives for as long as a present file has its hash.
CREATE TABLE contents (
    hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    size INTEGER NOT NULL,
    lat REAL,
    lon REAL
) WITHOUT ROWID;

-- Ids only ever rise, so "newer than the last segment" is a comparison.
CREATE TABLE frames (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    content TEXT NOT NULL REFERENCES contents ON DELETE CASCADE,
    position INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    time_s REAL,
    UNIQUE (content, position)
);

-- Little-endian arrays; contents.py has their layout.
CREATE TABLE encodings (
    frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    patch_rows INTEGER NOT NULL,
    features BLOB NOT NULL,
    patches BLOB NOT NULL,
    keypoints BLOB NOT NULL
);

CREATE TABLE thumbnails (frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE, jpeg BLOB NOT NULL);

-- A missing file keeps its row, so that it has its id and corrections if it returns.
-- A deleted one keeps it so that indexing does not bring it back.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER REFERENCES folders,  -- null for an upload
    path BLOB,
    size INTEGER,
    mtime_ns INTEGER,
    content TEXT,
    state TEXT NOT NULL CHECK (state IN ('present', 'missing', 'deleted', 'failed')),
    failure TEXT,
    gps_lat REAL,
    gps_lon REAL,
    given TEXT NOT NULL DEFAULT '{}',      -- what the folder and its manifest say
    corrected TEXT NOT NULL DEFAULT '{}',  -- what was said over HTTP, which wins, even where it is null
    label TEXT AS (json_extract(iif(json_type(corrected, '$.label') IS NULL, given, corrected), '$.label')) STORED,
    external_id TEXT AS (
        json_extract(iif(json_type(corrected, '$.external_id') IS NULL, given, corrected), '$.external_id')
    ) STORED,
    metadata TEXT AS (
        json_extract(iif(json_type(corrected, '$.metadata') IS NULL, given, corrected), '$.metadata')
    ),
    lat REAL AS (iif(
        json_type(corrected, '$.lat') IS NULL,
        coalesce(json_extract(given, '$.lat'), gps_lat),
        json_extract(corrected, '$.lat')
    )) STORED,
    lon REAL AS (iif(
        json_type(corrected, '$.lon') IS NULL,
        coalesce(json_extract(given, '$.lon'), gps_lon),
        json_extract(corrected, '$.lon')
    )) STORED,
    UNIQUE (path, folder)
);
CREATE INDEX files_by_content ON files (content, state);
CREATE INDEX files_that_failed ON files (id) WHERE state = 'failed';
CREATE INDEX files_by_label ON files (label) WHERE state = 'present' AND label IS NOT NULL;
CREATE INDEX files_by_place ON files (lat, lon) WHERE state = 'present' AND lat IS NOT NULL;
CREATE UNIQUE INDEX files_by_key ON files (external_id) WHERE state = 'present' AND external_id IS NOT NULL;

-- The present files' metadata once more, to be searched by value.
CREATE TABLE facts (key TEXT, value TEXT, file INTEGER, PRIMARY KEY (key, value, file)) WITHOUT ROWID;
CREATE TRIGGER facts_added AFTER INSERT ON files WHEN new.state = 'present' BEGIN
    INSERT INTO facts SELECT key, value, new.id FROM json_each(new.metadata);
END;
CREATE TRIGGER facts_changed AFTER UPDATE ON files WHEN (old.metadata, old.state) IS NOT (new.metadata, new.state) BEGIN
    DELETE FROM facts WHERE (key, value, file) IN (SELECT key, value, old.id FROM json_each(old.metadata));
    INSERT INTO facts SELECT key, value, new.id FROM json_each(new.metadata) WHERE new.state = 'present';
END;
CREATE TRIGGER facts_dropped AFTER DELETE ON files BEGIN
    DELETE FROM facts WHERE (key, value, file) IN (SELECT key, value, old.id FROM json_each(old.metadata));
END;

-- The latest change to each frame's files: readers catch up from here instead of reading everything again.
CREATE TABLE changes (revision INTEGER PRIMARY KEY AUTOINCREMENT, frame INTEGER NOT NULL UNIQUE);

-- A row put into this view notes that an image came (+1) or went (-1). An edit is one of each.
CREATE VIEW arrivals (content, count) AS SELECT NULL, NULL;
CREATE TRIGGER note_arrival INSTEAD OF INSERT ON arrivals BEGIN
    DELETE FROM changes WHERE frame IN (SELECT id FROM frames WHERE content = new.content);
    INSERT INTO changes (frame) SELECT id FROM frames WHERE content = new.content;
    UPDATE state SET value = value + new.count WHERE key = 'images';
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

CREATE TRIGGER file_dropped AFTER DELETE ON files WHEN old.state = 'present' BEGIN
    INSERT INTO arrivals VALUES (old.content, -1);
    UPDATE state SET value = value + 1
    WHERE key = 'label_edits' AND old.label IS NOT NULL OR key = 'location_edits' AND old.lat IS NOT NULL;
END;
