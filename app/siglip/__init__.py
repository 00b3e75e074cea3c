"""Answers from SigLIP 2: search by a sentence, alone or options a picture."""
