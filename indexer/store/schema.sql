-- The catalogue: the truth about a collection. Everything under derived/ can be rebuilt from it.

CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;  -- values are JSON
INSERT INTO state VALUES ('frame_edits', 0), ('label_edits', 0), ('location_edits', 0), ('images', 0);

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

-- The present files' metadata once more, to be searched by value.
CREATE TABLE facts (key TEXT, value TEXT, file INTEGER, PRIMARY KEY (key, value, file)) WITHOUT ROWID;

-- The latest change to each frame's files: readers catch up from here instead of reading everything again.
CREATE TABLE changes (revision INTEGER PRIMARY KEY AUTOINCREMENT, frame INTEGER NOT NULL UNIQUE);
