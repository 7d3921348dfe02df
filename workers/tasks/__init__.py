"""The background work. `table` lists the jobs, `upkeep` the nightly steps, and `ticks` what requests jobs when due."""
