-- From format 2, which release 0.2.0 wrote, to format 3.

ALTER TABLE stand_ins RENAME TO thumbnail_fallbacks;

-- The SigLIP pass fills it in.
ALTER TABLE text_vectors ADD COLUMN windows BLOB;

-- The frames up to a pass's cursor that it has not done, as when their files were offline.
CREATE TABLE postponed_frames (
    pass TEXT,
    frame INTEGER REFERENCES frames ON DELETE CASCADE,
    PRIMARY KEY (frame, pass)
) WITHOUT ROWID;

-- The classifiers and the geocoder's calibration are trained again, as format 2's could lose a class.
UPDATE state SET value = json_remove(value, '$.classes', '$.joint_classes', '$.calibration') WHERE key = 'published';
REPLACE INTO state VALUES ('migrated', 'true');

-- Large collections have new forms of their indexes. This outdates the old ones, which serve until they are rebuilt.
UPDATE state SET value = value + 1 WHERE key = 'frame_edits';

-- More dates, tags and ratings are read than before, so the next `index` reads every file's annotations again.
UPDATE files SET sidecars = NULL;
DELETE FROM state WHERE key = 'settled';

CREATE TABLE words (
    frame INTEGER PRIMARY KEY REFERENCES frames ON DELETE CASCADE,
    lines TEXT NOT NULL,
    text TEXT NOT NULL
);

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
