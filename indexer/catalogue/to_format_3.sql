-- From format 2, which release 0.2.0 wrote, to format 3.

-- The SigLIP pass fills it in.
ALTER TABLE text_vectors ADD COLUMN windows BLOB;
CREATE TRIGGER label_removed AFTER UPDATE OF corrected ON files
WHEN old.label IS NOT NULL AND json_type(new.corrected, '$.label') = 'null' AND new.content IS NOT NULL BEGIN
    REPLACE INTO rejections VALUES (new.id, 'labels', old.label, new.content);
END;
