-- The tables' part of the step from format 1 to format 2.

ALTER TABLE folders ADD COLUMN stacks TEXT NOT NULL DEFAULT '{}';
ALTER TABLE contents DROP COLUMN lat;
ALTER TABLE contents DROP COLUMN lon;

CREATE TABLE next_encodings (
    frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    patch_rows INTEGER NOT NULL,
    features BLOB NOT NULL,
    patches BLOB NOT NULL,
    keypoints BLOB NOT NULL
);

CREATE TABLE stand_ins (
    content TEXT REFERENCES contents ON DELETE CASCADE,
    model TEXT,
    PRIMARY KEY (content, model)
) WITHOUT ROWID;

CREATE TABLE text_vectors (frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE, vector BLOB NOT NULL);

CREATE TABLE new_files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER REFERENCES folders,
    path BLOB,
    size INTEGER,
    mtime_ns INTEGER,
    content TEXT,
    state TEXT NOT NULL CHECK (state IN ('present', 'missing', 'deleted', 'failed')),
    failure TEXT,
    deleted_at REAL,
    sidecars TEXT,
    annotated TEXT NOT NULL DEFAULT '{}',
    given TEXT NOT NULL DEFAULT '{}',
    corrected TEXT NOT NULL DEFAULT '{}',
    said TEXT AS (json_patch(annotated, given)),
    label TEXT AS (json_extract(iif(json_type(corrected, '$.label') IS NULL, said, corrected), '$.label')) STORED,
    external_id TEXT AS (
        json_extract(iif(json_type(corrected, '$.external_id') IS NULL, said, corrected), '$.external_id')
    ) STORED,
    metadata TEXT AS (json_patch(
        coalesce(json_extract(iif(json_type(corrected, '$.metadata') IS NULL, said, corrected), '$.metadata'), '{}'),
        coalesce(json_extract(corrected, '$.metadata_patch'), '{}')
    )),
    lat REAL AS (json_extract(iif(json_type(corrected, '$.lat') IS NULL, said, corrected), '$.lat')) STORED,
    lon REAL AS (json_extract(iif(json_type(corrected, '$.lon') IS NULL, said, corrected), '$.lon')) STORED,
    taken_at TEXT AS (json_extract(iif(json_type(corrected, '$.taken_at') IS NULL, said, corrected), '$.taken_at')) STORED,
    tags TEXT AS (json_extract(iif(json_type(corrected, '$.tags') IS NULL, said, corrected), '$.tags')),
    UNIQUE (path, folder)
);
INSERT INTO sqlite_sequence SELECT 'new_files', seq FROM sqlite_sequence WHERE name = 'files';
INSERT INTO new_files (id, folder, path, size, mtime_ns, content, state, failure, annotated, given, corrected)
SELECT id, folder, path, size, mtime_ns, content, state, failure,
    iif(gps_lat IS NULL, '{}', json_object('lat', gps_lat, 'lon', gps_lon)), given, corrected
FROM files;
DROP TABLE files;
ALTER TABLE new_files RENAME TO files;
DROP TABLE facts;

-- More kinds of file can be read now. With no time recorded, each is tried again by the next `index`.
UPDATE files SET mtime_ns = NULL WHERE state = 'failed';

CREATE TABLE copy_choices (
    file INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    content TEXT NOT NULL,
    keeper INTEGER
);

CREATE TABLE rejections (
    file INTEGER REFERENCES files ON DELETE CASCADE,
    topic TEXT,
    claim TEXT,
    content TEXT NOT NULL,
    PRIMARY KEY (file, topic, claim)
) WITHOUT ROWID;
