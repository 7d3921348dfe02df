"""The engine behind `memoryapp.recall`.

`materials` and `lexicon` say what is indexed, `indexing` stores it, and `loading` reads it into a `corpus`, which a
process keeps in `snapshots`. `ranking` scores it, and `retrieval` serves the best `bundles` and `passages`.
"""
