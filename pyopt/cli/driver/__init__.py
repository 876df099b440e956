"""Takes each input file through reading, the pipeline and writing."""
