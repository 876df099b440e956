"""The flags that watch a run, each as an observer of the pipeline's runner."""
