"""Read finished runs, in whatever form users have them.

Start at `finding.read_runs`. Each file gives one or more `Part`s, and `joining` makes one `Run` of the parts that have
the same settings.
"""
