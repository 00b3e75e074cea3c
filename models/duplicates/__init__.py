"""Whether one picture is a copy of another, and which came first."""
