"""SigLIP 2: pictures and sentences as vectors of one space."""
