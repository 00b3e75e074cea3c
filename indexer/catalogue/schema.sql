-- The catalogue: the truth about a collection. Everything under derived/ can be rebuilt from it.

CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;  -- values are JSON
INSERT INTO state VALUES ('frame_edits', 0), ('label_edits', 0), ('location_edits', 0), ('images', 0);

-- Paths are the file system's own bytes, which need not be UTF-8.
CREATE TABLE folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB NOT NULL UNIQUE,
    options TEXT NOT NULL,
    stacks TEXT NOT NULL DEFAULT '{}'  -- for each pair of files named alike, whether they are one shot
);

-- A content lives for as long as a present file, or one in the trash, has its hash.
CREATE TABLE contents (hash TEXT PRIMARY KEY, kind TEXT NOT NULL, size INTEGER NOT NULL) WITHOUT ROWID;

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

-- While the collection is converted to other features, the new encodings. Afterwards the old, until they are dropped.
CREATE TABLE next_encodings (
    frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    patch_rows INTEGER NOT NULL,
    features BLOB NOT NULL,
    patches BLOB NOT NULL,
    keypoints BLOB NOT NULL
);

-- Contents that were encoded for this model from their thumbnails, as their files could not be read.
CREATE TABLE thumbnail_fallbacks (
    content TEXT REFERENCES contents ON DELETE CASCADE,
    model TEXT,
    PRIMARY KEY (content, model)
) WITHOUT ROWID;

CREATE TABLE thumbnails (frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE, jpeg BLOB NOT NULL);

-- SigLIP 2's vectors, which a pass makes from the thumbnail: 768 little-endian half floats for the whole picture,
-- and its windows as models/siglip/window_codes.py packs them.
CREATE TABLE text_vectors (
    frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    vector BLOB NOT NULL,
    windows BLOB
);

-- The frames up to a pass's cursor that it has not done, as when their files were offline.
CREATE TABLE postponed_frames (
    pass TEXT,
    frame INTEGER REFERENCES frames ON DELETE CASCADE,
    PRIMARY KEY (frame, pass)
) WITHOUT ROWID;

-- The text that was read in a frame, if it has any: its lines and their outlines as JSON, and the same as
-- indexer/filters/picture_words.py spells it for searching.
CREATE TABLE words (
    frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    lines TEXT NOT NULL,
    text TEXT NOT NULL
);

-- A missing file keeps its row, so that it has its id and corrections if it returns.
-- A deleted one keeps it so that indexing does not bring it back, and is in the trash while it has a path.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER REFERENCES folders,  -- null for an upload
    path BLOB,
    size INTEGER,
    mtime_ns INTEGER,
    content TEXT,
    state TEXT NOT NULL CHECK (state IN ('present', 'missing', 'deleted', 'failed')),
    failure TEXT,
    deleted_at REAL,
    sidecars TEXT,                         -- their names, sizes and times when `annotated` was read; null till then
    annotated TEXT NOT NULL DEFAULT '{}',  -- what the file and its sidecars say
    given TEXT NOT NULL DEFAULT '{}',      -- what the folder and its manifest say, which wins over that
    corrected TEXT NOT NULL DEFAULT '{}',  -- what was said over HTTP, which wins over all, even where it is null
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

-- The latest change to each frame's files: readers catch up from here instead of reading everything again.
CREATE TABLE changes (revision INTEGER PRIMARY KEY AUTOINCREMENT, frame INTEGER NOT NULL UNIQUE);

-- What was chosen for a group of duplicates. It holds while the file has that content.
CREATE TABLE copy_choices (
    file INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    content TEXT NOT NULL,
    keeper INTEGER  -- the file to keep in its place, which may be itself; null if it is no copy
);

-- What was rejected of an audit's findings or of the proposals. It holds while the file has that content.
CREATE TABLE rejections (
    file INTEGER REFERENCES files ON DELETE CASCADE,
    topic TEXT,
    claim TEXT,  -- the label that was doubted, or the label or place that was proposed
    content TEXT NOT NULL,
    PRIMARY KEY (file, topic, claim)
) WITHOUT ROWID;

-- Read-only links. A revoked one keeps its row, with an expiry of zero, so that a restore cannot open it again.
CREATE TABLE shares (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    token_hash TEXT NOT NULL UNIQUE,
    created_at REAL NOT NULL,
    name TEXT NOT NULL,
    filters TEXT NOT NULL,  -- as they were typed, in JSON
    ids TEXT NOT NULL,      -- a JSON list of images, or null
    originals INTEGER NOT NULL,
    expires_at REAL
);
