"""The courses' helper modules. This folder is last on a student's path, so their own copies come first."""
