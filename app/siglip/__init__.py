"""Answers from SigLIP 2: search by a sentence, alone or steering a picture."""
