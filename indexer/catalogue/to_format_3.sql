-- From format 2, which release 0.2.0 wrote, to format 3.

-- The SigLIP pass fills it in.
ALTER TABLE text_vectors ADD COLUMN windows BLOB;
