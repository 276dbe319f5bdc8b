"""Running a rig over a recording, into a folder."""
