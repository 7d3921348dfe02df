"""Between stored revisions and the plain data that everything else works on."""
